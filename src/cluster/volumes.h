/* Which claims are bound to which volumes, as a run changes it. */
#pragma once

#include "cluster/node.h"

struct live_claim {
    struct claim claim;
    uint64_t key;
    const struct storage_class *class;   /* NULL if it has none. */
    struct live_volume *volume;          /* NULL if it is unbound, or names a volume that does not exist. */
    struct live_volume *reserved_volume; /* Between Reserve and PreBind. */
    bool reserved;
};

struct live_volume {
    const struct persistent_volume *spec;
    uint64_t claim_key; /* 0 if no claim has it. */
    uint64_t disk;      /* The same for volumes that are one disk of a CSI driver. */
};

/* A volume, as it counts against a node's limit. */
struct attached_disk {
    struct csi_volume csi;
    uint64_t disk;
};

struct node_volumes {
    const struct csi_node *limits;
    VEC(struct attached_disk) attachments;
};

struct volumes {
    const struct catalog *catalog;
    const struct storage *storage;
    struct arena arena;
    struct map claims, by_node_name;
    VEC(struct live_volume *) listed;
    VEC(struct node_volumes *) nodes;
    uint64_t bindings; /* How many claims the run has bound. */
};

void volumes_init(struct volumes *volumes, const struct catalog *catalog, const struct storage *storage);
void volumes_free(struct volumes *volumes);

static inline bool claim_is_bound(const struct live_claim *claim)
{
    return *claim->claim.volume_name && claim->claim.bind_completed;
}

/* The name of the claim behind one of a pod's volumes, which the caller frees. */
char *pod_claim_name(const struct pod *pod, const struct pod_volume *volume);

/* NULL if the volume is no claim, or the claim does not exist. */
struct live_claim *volumes_claim_of(const struct volumes *volumes, const struct pod *pod,
                                    const struct pod_volume *volume);

/* NULL if there is neither a CSINode nor an attachment. */
const struct node_volumes *volumes_of_node(const struct volumes *volumes, const struct node *node);

/* What the pod's volume counts as; the driver is NULL if it counts against no limit. */
struct attached_disk volumes_disk_of(const struct volumes *volumes, const struct pod *pod,
                                     const struct pod_volume *volume);

bool volume_suits(const struct live_volume *volume, const struct live_claim *claim);

/* The controllers' work for the claims that a workload's manifests bring along, for those of a new pod, and for those
 * of a pod that is gone. A claim whose class the input lacks gets a disk in the zone of its first pod. */
void volumes_provide_named_claims(struct volumes *volumes, const struct pod_spec *spec);
void volumes_create_own_claims(struct volumes *volumes, const struct pod *pod);
void volumes_delete_ephemeral(struct volumes *volumes, const struct pod *pod);

/* Promises the claim a volume or, if that is NULL, a new one on the node. */
void volumes_reserve(struct live_claim *claim, struct live_volume *volume, const struct node *node);
void volumes_unreserve(struct volumes *volumes, struct live_claim *claim);

/* Binds the claim to its reserved volume, or else to a new one, which is tied to the zone of `node` if there is one. */
void volumes_bind(struct volumes *volumes, struct live_claim *claim, const struct node *node);
