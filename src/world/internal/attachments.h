/* Attaches ReadWriteOnce disks to nodes. Such a disk is on one node at a time, and the scheduler does not know that. So
 * a pod can be bound to another node, where it cannot start until the disk has been detached. */
#pragma once

#include "world/pod_instance.h"

/* All zero is empty. */
struct attachments {
    struct map by_disk;
    VEC(struct live_attachment *) all;
};

/* Attaches a bound pod's disks to its node, or else sets its `awaits_disk` and starts it once that can be done. */
void attachments_acquire(struct world *world, struct pod_instance *instance);
/* Call this when a bound pod ceases to exist. */
void attachments_release(struct world *world, const struct pod_instance *instance);
/* The node's kubelet is back, and unmounts the disks of the pods that have gone meanwhile. */
void attachments_note_recovery(struct world *world, const struct node *node);
/* At the end of the run: warns of pods that can never start. */
void attachments_warn(struct world *world);
void attachments_free(struct attachments *attachments);
