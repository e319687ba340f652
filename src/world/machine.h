/* The machine behind a Node. The user pays for it, whether or not the scheduler can use it. */
#pragma once

#include "cluster/node.h"
#include "world/fleet.h"
#include "world/pod_instance.h"

/* Anyone may read a machine. Only the functions of world/nodes.h change it, apart from `has_notice`. */
struct machine {
    struct node *node;
    const struct pool *pool; /* NULL if it is in no pool. */
    symbol pool_zone;        /* The zone in which its pool counts it. */
    bool exists, failed;
    bool has_notice;              /* The spot module has announced that it takes the machine away. */
    bool is_booting;              /* It has been ordered and is paid for, but does not exist yet. */
    unsigned unreachable_effects; /* The effects with which it has been tainted as unreachable so far. */
    uint32_t drains_asked;        /* Rises each time that a drain is asked for. */
    int64_t up_since_us, down_until_us, cordoned_until_us, has_orphans_until_us;
    int64_t joined_us, removed_us; /* The latter is set once it no longer exists. */
    struct dormant_pod *dormant;
    struct timer recovery, uncordon, removal;
};

typedef LIST(struct machine *) machine_list;

/* Returns the pods that are bound to the machine. The caller frees the array. */
instance_array machine_pods(const struct machine *machine);
