/* DefaultPreemption. Mirrors pkg/scheduler/framework/plugins/defaultpreemption/default_preemption.go. The search
 * itself is in preemptor.c and victims.c. See PostFilter and PodEligibleToPreemptOthers there. */
#include "plugins/preemption/preemptor.h"
#include "plugins/registry.h"

static const void *configure(struct read_context *in, const struct doc *doc)
{
    struct preemptor preemptor = {
        (size_t)field_integer(doc_get(doc, "minCandidateNodesPercentage"), 10, 0, 100, in->err),
        (size_t)field_integer(doc_get(doc, "minCandidateNodesAbsolute"), 100, 0, INT32_MAX, in->err),
    };
    if (!preemptor.min_candidate_percentage && !preemptor.min_candidates)
        error_at(in->err, doc->where, "make one of them positive",
                 "minCandidateNodesPercentage and minCandidateNodesAbsolute cannot be zero at the same time");
    return arena_copy(&in->catalog->arena, &preemptor, sizeof preemptor);
}

static void start(void *state, const void *configured, struct cluster *cluster)
{
    *(struct preemptor *)state = *(const struct preemptor *)configured;
}

static void stop(void *state)
{
    preemptor_free(state);
}

static enum post_filter_result post_filter(void *state, struct cycle *cycle)
{
    if (!preemptor_is_eligible(state, cycle) ||
        (cycle->takes_shortcuts && !cluster_has_pod_below(cycle->cluster, cycle->pod->priority)))
        return POST_FILTER_NO_HELP;
    return preemptor_run(state, cycle);
}

const struct plugin plugin_default_preemption = {
    .name = "DefaultPreemption",
    .summary = "makes room by deleting pods of lower priority",
    .arguments = NAMES("minCandidateNodesPercentage", "minCandidateNodesAbsolute"),
    .points = AT(PRE_ENQUEUE) | AT(POST_FILTER),
    .dependence = DEPENDS_ON_CLUSTER,
    .configure = configure,
    .state_size = sizeof(struct preemptor),
    .start = start,
    .stop = stop,
    .post_filter = post_filter,
};
