/* Reads one entry of `cluster.pools`. scenario/pools joins the entries with the nodes that the input has. */
#pragma once

#include "instances/type_list.h"
#include "model/objects.h"
#include "text/keys.h"
#include "world/fleet.h"

/* The keys of one pool. */
extern const struct key pool_keys[];

extern const struct key spot_keys[];
struct spot_terms spot_terms_read(struct key_map spot);

/* The key `enabled` under `autoscaler`. It is here because it decides how the pools are read. */
extern const struct key autoscaling_switch_keys[];

/* Reads all of a pool but its zones and its patterns. `setting` is NULL for a pool that the scenario does not name.
 * `nodes_found` is how many of its nodes the input has at time zero. */
struct pool pool_read(struct read_context *in, symbol name, const struct doc *setting, size_t nodes_found,
                      bool with_autoscaler);

/* Returns false if the scenario switches autoscaling off, so that a pool's `max` does not make it autoscaled. */
bool pools_may_autoscale(const struct doc *settings, struct error *err);

/* Whether the pool's settings describe its nodes, so that it does not take them from the input. */
bool pool_describes_nodes(const struct doc *setting);

/* Returns a node with all that the nodes of a new pool have in common. */
const struct node_spec *pool_read_prototype(struct read_context *in, const struct doc *setting,
                                            const struct objects *objects, struct type_list *types);

/* Returns a copy of one of a pool's nodes that has the size, labels and price of the setting's `instanceType`. */
struct node_spec *pool_retype_node(struct read_context *in, const struct doc *setting, const struct objects *objects,
                                   struct type_list *types, const struct node_spec *model);

/* Refuses the keys that describe a node, except `instanceType`. They cannot apply to a pool whose nodes come from the
 * input. */
void pool_refuse_sizes(struct read_context *in, const struct doc *setting);

/* Returns the name of the node at `index` in a pool of `count` nodes. `is_addition` says that the input has nodes in
 * the pool too. The numbers are padded so that names sort by them. A node keeps its name when the pool is resized,
 * unless the numbers need more digits. */
symbol pool_node_name(struct catalog *catalog, const char *pool, bool is_addition, size_t index, size_t count);
