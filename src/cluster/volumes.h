/* Which PersistentVolumeClaims are bound to which PersistentVolumes during a run. */
#pragma once

#include "cluster/node.h"

struct live_claim {
    struct claim claim;
    uint64_t key;
    const struct storage_class *class;   /* NULL if the claim has no StorageClass. */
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
    struct map for_copies;                    /* By a node's name, the entry of every copy of it. */
    const struct node_volumes *for_new_pools; /* It has the commonest limits. NULL if no node has any. */
    VEC(struct live_volume *) listed;
    VEC(struct node_volumes *) nodes;
    uint64_t bindings; /* How many claims the run has bound. */
};

void volumes_init(struct volumes *volumes, const struct catalog *catalog, const struct storage *storage);
/* Follows a later state of the input's storage. What the run has bound so far stays bound. */
void volumes_update(struct volumes *volumes, const struct storage *storage);
void volumes_free(struct volumes *volumes);

static inline bool claim_is_bound(const struct live_claim *claim)
{
    return *claim->claim.volume_name && claim->claim.bind_completed;
}

/* The name of the claim behind one of a pod's volumes, which the caller frees. */
char *pod_claim_name(const struct pod *pod, const struct pod_volume *volume);

/* The claim behind one of a pod's volumes. NULL if the volume uses no claim, or the claim does not exist. */
struct live_claim *volumes_claim_of(const struct volumes *volumes, const struct pod *pod,
                                    const struct pod_volume *volume);

/* NULL if the node has neither a CSINode nor a VolumeAttachment. */
const struct node_volumes *volumes_of_node(const struct volumes *volumes, const struct node *node);

/* The disk that the pod's volume counts as. Its driver is NULL if it counts against no limit. */
struct attached_disk volumes_disk_of(const struct volumes *volumes, const struct pod *pod,
                                     const struct pod_volume *volume);

/* Whether the pod's volume is a disk that outlives the pod, and can be attached to only one node at a time. */
bool volumes_attaches_to_one_node(const struct volumes *volumes, const struct pod *pod,
                                  const struct pod_volume *volume);

/* Whether the claim could be bound to the volume, leaving node affinity aside. */
bool volume_matches_claim(const struct live_volume *volume, const struct live_claim *claim);

/* Does the volume controller's work for the claims that come with a workload's manifests. A claim whose class the input
 * lacks gets a disk in the zone of its first pod. */
void volumes_provide_named_claims(struct volumes *volumes, const struct pod_spec *spec);

/* Creates a new pod's claims from its claim templates, unless they exist. */
void volumes_create_own_claims(struct volumes *volumes, const struct pod *pod);

/* Deletes the claims of a pod's ephemeral volumes, once the pod is gone. */
void volumes_delete_ephemeral(struct volumes *volumes, const struct pod *pod);

/* Reserves a volume for the claim. If `volume` is NULL, the claim is to get a new volume on the node. */
void volumes_reserve(struct live_claim *claim, struct live_volume *volume, const struct node *node);
void volumes_unreserve(struct volumes *volumes, struct live_claim *claim);

/* Binds the claim to its reserved volume, or else to a new one, which is tied to the zone of `node` if there is one. */
void volumes_bind(struct volumes *volumes, struct live_claim *claim, const struct node *node);
