/* Which devices the pods hold during a run. A pod gets its devices when it is put on a node, by whatever scheduler, and
 * gives them up when it leaves. That is the work of DynamicResources' Reserve and PreBind, and of the ResourceClaim
 * controller. It takes no simulated time. */
#pragma once

#include "cluster/node.h"
#include "model/devices/allocator.h"

/* A ResourceClaim that pods name, or that the input shows as allocated. */
struct shared_claim {
    const struct allocation *allocation; /* NULL if it has none. */
    size_t pods;
    size_t other_consumers; /* Those in its status that podsim does not simulate. They never let go. */
    bool awaits_pods;       /* Its status names pods of the input, which take it over if they start on its node. */
    const struct allocation *found; /* The allocation in its status, for as long as that holds the devices itself. */
};

/* What one of a pod's claims holds. */
struct held_claim {
    uint64_t key; /* That of the shared claim, or 0 if the claim is the pod's own. */
    const struct allocation *allocation;
    bool is_extended; /* It serves the pod's extended resources. */
};

/* All that a pod holds. Equal holdings are one object, which lasts as long as the view. */
struct holding {
    LIST(struct held_claim) claims;
};

struct node_offers {
    const struct node_spec *spec; /* The spec and the inventory for which the list was made. */
    const struct device_inventory *inventory;
    offer_list offers;
};

/* An unallocated claim of a pod. */
struct wanted_claim {
    symbol entry; /* In spec.resourceClaims. */
    uint64_t key; /* As in struct held_claim. */
    const struct resource_claim *claim;
};

/* A pod's claims as they now stand. */
struct claim_plan {
    VEC(struct wanted_claim) wanted;
    VEC(struct held_claim) allocated;
    uint64_t served; /* The pod's extended resources that a DeviceClass can serve, as bits. */
    /* The last search's claims. They are those of `wanted`, and then `extended` if the node needs it. */
    VEC(const struct resource_claim *) searched;
    struct resource_claim extended;
    struct device_request extended_requests[RESOURCE_LIMIT];
    struct device_demand extended_demands[RESOURCE_LIMIT];
};

struct devices {
    const struct device_inventory *inventory; /* NULL in a cluster without dynamic resource allocation. */
    uint64_t served;                          /* The extended resources that a DeviceClass can serve, as bits. */
    struct allocator_rules rules;
    bool serves_extended_resources;
    bool is_copy; /* It follows another view, and frees no claim of the input by itself. */
    struct arena arena;
    struct map accounts, shared_claims, holdings, interned;
    VEC(uint64_t) found_keys; /* The shared claims that the input shows as allocated. */
    uint64_t found_version;   /* Rises when one of those gives up its devices. */
    bool has_idle_claims;     /* One of them is reserved for nobody, so a scheduling cycle may free it. */
    VEC(struct node_offers) by_node;
    const struct holding *next_holding; /* If set, the next pod that is added gets this, and there is no search. */
    uint64_t last_release;              /* 1 + the submission of the last pod whose leaving freed a claim. */
    struct allocator allocator;
    struct claim_plan *plan;
};

struct objects;

void devices_init(struct devices *devices, const struct objects *objects);
void devices_set_version(struct devices *devices, const struct kubernetes *kubernetes);
void devices_set_inventory(struct devices *devices, const struct device_inventory *inventory);
void devices_free(struct devices *devices);

/* The devices that the node can reach. */
offer_list devices_offers(struct devices *devices, const struct node *node);

/* Returns NULL if no pod has used the claim, and the input does not show it as allocated. */
struct shared_claim *devices_shared_claim(const struct devices *devices, uint64_t key);

/* Frees the devices that a claim has held since the start, and that no pod has taken over. */
void devices_release_found(struct devices *devices, struct shared_claim *claim);

/* Call this when the input's pods are on their nodes. It frees the claims of those that are not. */
void devices_settle(struct devices *devices);

/* For a copy of a view: frees the claims of the input that the original has freed. */
void devices_follow(struct devices *devices, const struct devices *original);

/* Returns NULL if the pod holds nothing. */
static inline const struct holding *devices_holding_of(const struct devices *devices, const struct pod *pod)
{
    return map_get(&devices->holdings, (uintptr_t)pod);
}

void devices_hold(struct devices *devices, const struct pod *pod, const struct holding *holding);
void devices_release(struct devices *devices, const struct pod *pod);

/* Returns the lasting copy of an object, such as an allocation, that has no padding which differs. */
const void *devices_intern(struct devices *devices, const void *bytes, size_t size);

/* The GPUs that the node's pods hold through claims, in thousandths. `counts` picks the pods, unless it is NULL. */
int64_t devices_gpu_milli(const struct devices *devices, const struct node *node,
                          bool (*counts)(const struct pod *pod, const void *context), const void *context);

/* The pod's extended resources that a DeviceClass can serve, as bits. */
static inline uint64_t devices_served_for(const struct devices *devices, const struct pod *pod)
{
    uint64_t served = 0;
    FOR_EACH_BIT (resource, devices->served)
        served |= pod_request(pod, (int)resource).amount ? bit(resource) : 0;
    return served;
}

/* Those of the `served` resources that come from devices on this node, because it has none of its own. */
static inline uint64_t node_delegated_resources(const struct node *node, uint64_t served)
{
    FOR_EACH_BIT (resource, served)
        served &= node->allocatable[resource] ? ~bit(resource) : UINT64_MAX;
    return served;
}

/* A node as the resource scores see it, with devices in place of the extended resources that they serve. */
struct node_with_devices {
    struct node node;
    int64_t allocatable[RESOURCE_LIMIT], requested[RESOURCE_LIMIT];
};
const struct node *devices_count_as_resources(struct devices *devices, const struct node *node,
                                              struct node_with_devices *copy);
