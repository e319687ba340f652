/* Random, which has no upstream file. It is an example of a random score. It uses a hash and not a generator, so a
 * node's score does not depend on which other nodes are scored, or in what order. */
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
