/* One entry of `cluster.pools`. */
#pragma once

#include "model/objects.h"
#include "world/fleet.h"

/* NULL-terminated. */
extern const char *const pool_keys[];

/* All but its zones and its patterns. `setting` is NULL for a pool that only the input has. */
struct pool pool_read(struct read_context *in, symbol name, const struct doc *setting, size_t nodes_found,
                      bool with_autoscaler);
/* False if the scenario switches autoscaling off, so that a pool's `max` does not make it autoscaled. */
bool pools_may_autoscale(const struct doc *settings, struct error *err);
/* What the nodes of a new pool have in common. */
const struct node_spec *pool_read_prototype(struct read_context *in, const struct doc *setting,
                                            const struct objects *objects);
/* For a pool that the input has, whose nodes are as they are. */
void pool_refuse_sizes(struct read_context *in, const struct doc *setting);

/* Of the pool's `count` nodes. Names sort by number, and stay the same when the pool is resized within their width. */
symbol pool_node_name(struct catalog *catalog, const char *pool, bool is_addition, size_t index, size_t count);
