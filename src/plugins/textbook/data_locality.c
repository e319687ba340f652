/* DataLocality, which has no upstream file. It puts each pod near its input, without regard to the pods behind it. */
#include "cluster/locality.h"
#include "plugins/registry.h"
#include "sched/cycle.h"

static enum score_plan pre_score(void *state, struct cycle *cycle)
{
    return cycle->pod->input ? SCORE_EACH_NODE : SCORE_SKIP;
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    return (int64_t)(SCORE_MAX *
                     (1 - locality_distance(locality_shares_of(cycle->cluster, cycle->pod->input, node)) / 2));
}

const struct plugin plugin_data_locality = {
    .name = "DataLocality",
    .summary = "the node, or else the rack, that holds most of the pod's input",
    .points = AT(PRE_SCORE) | AT(SCORE),
    .pre_score = pre_score,
    .score = score,
};
