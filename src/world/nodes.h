/* The world's API for nodes: order, taint, cordon, fail and remove. */
#pragma once

#include "model/objects.h"
#include "world/machine.h"

/* Returns every machine that ever existed or was ordered, by the id of its node. The list is valid until the next node
 * is added. */
machine_list world_machines(const struct world *world);
struct machine *world_machine(const struct world *world, const struct node *node);
/* Returns the nodes that are present, in the scheduler's order. */
const node_array *world_nodes_in_order(struct world *world);
size_t world_failed_nodes(const struct world *world);
/* Counts the machines that exist or are booting. */
size_t world_paid_nodes(const struct world *world);

/* A pool's size includes the nodes that are booting or down. */
struct pool_size {
    size_t nodes;
    size_t ordered; /* In the whole run so far. */
    size_t *by_zone;
};

struct pool_size world_pool_size(struct world *world, const struct pool *pool);

/* Orders a node like this one for the pool. It joins when it has booted. */
struct machine *world_order_node(struct world *world, const struct pool *pool, const struct node_spec *like);
/* Orders exactly this node, whose name must be new. The spec must last as long as the world. */
struct machine *world_launch_node(struct world *world, const struct node_spec *spec, int64_t boot_us);
/* Whether a provisioner could launch a node that holds the pod, if it had no limits. */
bool world_could_provision(const struct world *world, const struct pod *pod);
/* Adds a node like this one at once. Its name is the stem and a suffix. */
struct machine *world_add_node_like(struct world *world, const struct node_spec *like, const char *stem);
/* Applies a trace's row about a node, as if it were due now. */
void world_apply_node_event(struct world *world, const struct trace_event *event);
void world_remove_node(struct world *world, struct machine *machine);
/* Removes a machine that is in a pool, and orders another like it. */
void world_replace_node(struct world *world, struct machine *machine);

/* Gives the node the taint with these effects, or takes it away if they are 0. Only the scheduler hears of it. */
void world_taint_node(struct world *world, const struct machine *machine, symbol key, unsigned effects);
/* Marks a failed node's pods as not Ready, and gives the node the unreachable taint with these effects. */
void world_mark_unreachable(struct world *world, struct machine *machine, unsigned effects);
/* Of cordons that overlap, the one that ends last counts. With `drains`, the drains module evicts the pods. */
void world_cordon_node(struct world *world, struct machine *machine, int64_t until_us, bool drains);
void world_uncordon_node(struct world *world, struct machine *machine);
/* Of failures that overlap, the one that ends last counts. */
void world_fail_node(struct world *world, struct machine *machine, int64_t until_us);
void world_recover_node(struct world *world, struct machine *machine);

struct lost_zone {
    symbol name;
    int64_t until_us;
};
typedef LIST(struct lost_zone) lost_zone_list;

/* No node can join in the zone until then. Passing the present time ends the loss. */
void world_lose_zone(struct world *world, symbol zone, int64_t until_us);
bool world_zone_is_lost(const struct world *world, symbol zone);
/* Includes the losses that are over. */
lost_zone_list world_lost_zones(const struct world *world);

/* A copy of a node gets copies of the node's static pods. */
struct static_pod {
    const struct listed_pod *listed;
    const struct static_pod *next;
};

/* Returns the static pods of the input's node of this name, or NULL. */
const struct static_pod *world_static_pods(const struct world *world, symbol node_name);
/* Returns the spec of a fresh node like this one. It adds nothing to the cluster. */
const struct node_spec *world_copy_node(struct world *world, const struct node_spec *like, symbol name);
