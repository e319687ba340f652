/* An example of chance. A hash, unlike a generator, gives the same whichever nodes are looked at, in whatever order. */
#include "plugins/registry.h"
#include "sched/cycle.h"

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    return (int64_t)(hash_mix(node->name_hash, cycle->pod->random_bits) % (SCORE_MAX + 1));
}

const struct plugin plugin_random = {
    .name = "Random",
    .summary = "any node that fits, with equal chances",
    .points = AT(SCORE),
    .score = score,
};
