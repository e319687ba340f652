/* Works out which machines a NodePool allows. */
#pragma once

#include "modules/karpenter/node_pool.h"

/* Fills in the pool's `space`, `options` and `problem`, and warns of a problem. `class_ref` is the template's
 * nodeClassRef, and may be NULL. */
void pool_options_find(const struct module_loading *loading, const struct doc *class_ref, struct node_pool *pool);

/* Returns the first of the pool's minValues that the options fall short of, or NULL. `counts` replaces the pool's own,
 * unless it is NULL. */
const struct min_values *pool_unmet_min_values(const struct node_pool *pool, const struct options *options,
                                               const size_t *counts);
/* Counts the label's values among the options, up to the number that is wanted. */
size_t pool_count_values(const struct node_pool *pool, const struct options *options, struct min_values wanted);
