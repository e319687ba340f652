/* NodeResourcesBalancedAllocation. Mirrors pkg/scheduler/framework/plugins/noderesources/balanced_allocation.go. The
 * doubles are evaluated in the same order as there, because their rounding errors show in the truncated score. See
 * balancedResourceScorer there. */
#include <math.h>

#include "base/lanes.h"
#include "model/features.h"
#include "plugins/registry.h"
#include "plugins/resources/estimates.h"
#include "plugins/resources/scored_resources.h"
#include "sched/fast/hooks.h"

struct state {
    const scored_resources *configured;
    bool scores_change;
    size_t count; /* How many resources count for this cycle's pod. */
    struct amount requests[RESOURCE_LIMIT];
};

static const void *configure(struct read_context *in, const struct doc *arguments)
{
    const struct doc *list = doc_get(arguments, "resources");
    scored_resources resources = scored_resources_read(in, list, 1);
    uint64_t seen = 0;
    FOR_EACH (scored, resources) {
        if (seen & bit((size_t)scored->resource))
            error_at(in->err, list->where, "keep one of them", "the resource %s is listed twice",
                     in->catalog->resources[scored->resource].name);
        seen |= bit((size_t)scored->resource);
    }
    return arena_copy(&in->catalog->arena, &resources, sizeof resources);
}

static enum score_plan pre_score(void *context, struct cycle *cycle)
{
    struct state *state = context;
    bool any = false;
    state->count = 0;
    FOR_EACH (scored, *state->configured) {
        int64_t request = pod_request(cycle->pod, scored->resource).amount;
        any |= request != 0;
        if (resource_counts_for(scored->resource, request))
            state->requests[state->count++] = (struct amount){scored->resource, request};
    }
    state->scores_change = has_feature(&cycle->cluster->kubernetes, FEATURE_BALANCE_SCORES_CHANGE);
    return any || !has_feature(&cycle->cluster->kubernetes, FEATURE_BALANCE_SKIPS_BEST_EFFORT) ? SCORE_EACH_NODE
                                                                                               : SCORE_SKIP;
}

ALWAYS_INLINE double fraction(double used, double allocatable)
{
    double share = used / allocatable;
    return share < 1 ? share : 1;
}

ALWAYS_INLINE int32_t score_of_deviation(double deviation)
{
    return (int32_t)((1 - deviation) * SCORE_MAX);
}

ALWAYS_INLINE int32_t score_of_pair(double a, double b)
{
    return score_of_deviation(fabs((a - b) / 2));
}

/* A pod that leaves the balance as it was scores 75. */
ALWAYS_INLINE int32_t score_of_change(int32_t with_pod, int32_t without_pod)
{
    return SCORE_MAX / 2 + (SCORE_MAX / 2 + with_pod - without_pod) / 2;
}

static int32_t balance_of(const struct state *state, const struct node *node, bool with_pod)
{
    double fractions[RESOURCE_LIMIT], sum = 0, squares = 0;
    size_t count = 0;
    for (const struct amount *request = state->requests; request < state->requests + state->count; request++)
        if (node->allocatable[request->resource])
            sum += fractions[count++] =
                fraction((double)(node->requested.amounts[request->resource] + (with_pod ? request->value : 0)),
                         (double)node->allocatable[request->resource]);
    if (count <= 2)
        return count == 2 ? score_of_pair(fractions[0], fractions[1]) : SCORE_MAX;
    double mean = sum / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (fractions[i] - mean) * (fractions[i] - mean);
    return score_of_deviation(sqrt(squares / (double)count));
}

static int64_t score(void *context, const struct cycle *cycle, const struct node *node)
{
    const struct state *state = context;
    int32_t with_pod = balance_of(state, node, true);
    return state->scores_change ? score_of_change(with_pod, balance_of(state, node, false)) : with_pod;
}

/* Scores the balance that `count` nodes would have with these requests of the two resources. */
ALWAYS_INLINE void balance_group(struct column a, struct column b, double a_request, double b_request, size_t begin,
                                 size_t count, int32_t *restrict scores)
{
    struct usage_estimate a_estimate = {a.rough_percent_used, a.rough_percent_per_unit, (float)a_request},
                          b_estimate = {b.rough_percent_used, b.rough_percent_per_unit, (float)b_request};
    int32_t doubt = 0;
    for (size_t i = 0, at = begin; i < count; i++, at++) {
        float gap = cap_at_100(estimate_percent(a_estimate, at)) - cap_at_100(estimate_percent(b_estimate, at));
        scores[i] = truncate_estimate(SCORE_MAX - fabsf(gap) / 2, &doubt);
    }
    for (size_t i = 0, at = begin; doubt && i < count; i++, at++)
        scores[i] = score_of_pair(fraction(a.allocatable[at] - a.free[at] + a_request, a.allocatable[at]),
                                  fraction(b.allocatable[at] - b.free[at] + b_request, b.allocatable[at]));
}

ALWAYS_INLINE bool score_span(enum kernel kernel, const struct state *state, const struct columns *columns,
                              struct span span, int32_t weight, int32_t *restrict totals)
{
    struct column a = columns->resources[state->requests[0].resource],
                  b = columns->resources[state->requests[1].resource];
    if (a.nodes_without || b.nodes_without || !a.exact || !b.exact)
        return false;
    double a_request = (double)state->requests[0].value, b_request = (double)state->requests[1].value;
    for (size_t begin = span.begin; begin < span.end; begin += ESTIMATED_AT_ONCE) {
        size_t count = MIN(ESTIMATED_AT_ONCE, span.end - begin) / LANES * LANES;
        int32_t scores[ESTIMATED_AT_ONCE];
        balance_group(a, b, a_request, b_request, begin, count, scores);
        if (state->scores_change) {
            int32_t without_pod[ESTIMATED_AT_ONCE];
            balance_group(a, b, 0, 0, begin, count, without_pod);
            for (size_t i = 0; i < count; i++)
                scores[i] = score_of_change(scores[i], without_pod[i]);
        }
        for (size_t i = 0; i < count; i++)
            totals[begin + i] += weight * scores[i];
    }
    return true;
}
PER_KERNEL(bool, score_span,
           (const struct state *state, const struct columns *columns, struct span span, int32_t weight,
            int32_t *totals),
           state, columns, span, weight, totals);

static bool score_batch(void *context, const struct cycle *cycle, struct span span, int32_t weight, int32_t *totals)
{
    const struct state *state = context;
    return state->count == 2 &&
           score_span_by_kernel[cycle->kernel](state, &cycle->cluster->columns, span, weight, totals);
}

static const struct fast_hooks fast_hooks = {
    .score_batch = score_batch,
};

const struct plugin plugin_balanced_allocation = {
    .name = "NodeResourcesBalancedAllocation",
    .summary = "favours nodes whose resources would be equally full",
    .arguments = NAMES("resources"),
    .points = AT(PRE_SCORE) | AT(SCORE),
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start_with_configured,
    .pre_score = pre_score,
    .score = score,
    .scores_devices_as_resources = true,
    .fast = &fast_hooks,
};
