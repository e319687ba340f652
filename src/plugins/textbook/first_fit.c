/* FirstFit, which has no upstream file. It is an example of the smallest possible score plugin. */
#include "plugins/registry.h"

/* Ids follow the names of the nodes at time zero, and then the order of joining. */
static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    return -(int64_t)node->id;
}

const struct plugin plugin_first_fit = {
    .name = "FirstFit",
    .summary = "the first node that fits",
    .points = AT(SCORE),
    .score = score,
    .normalize = normalize_keeping_winner,
};
