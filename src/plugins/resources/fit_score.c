/* NodeResourcesFit's score, for one node and in batches. Mirrors least_allocated.go, most_allocated.go,
 * requested_to_capacity_ratio.go and resource_allocation.go in pkg/scheduler/framework/plugins/noderesources. */
#include "plugins/resources/fit_score.h"

#include "base/lanes.h"
#include "plugins/resources/estimates.h"

static void read_shape(struct read_context *in, const struct doc *block, int32_t *shape)
{
    const struct doc *points = field_list(doc_get(field_strict_map(block, NAMES("shape"), in->err), "shape"), in->err);
    if (!doc_first(points))
        error_at(in->err, block->where, "list points such as {utilization: 100, score: 10} under shape",
                 "the shape needs at least one point");
    int32_t last_x = -1, last_y = 0;
    DOC_EACH (point, points) {
        field_strict_map(point, NAMES("utilization", "score"), in->err);
        int32_t x = (int32_t)field_integer(doc_get(point, "utilization"), 0, 0, 100, in->err);
        int32_t y = (int32_t)field_integer(doc_get(point, "score"), 0, 0, 10, in->err) * 10;
        if (x <= last_x)
            error_at(in->err, point->where, "list each utilization once, from the lowest up",
                     "utilization values must be sorted in increasing order");
        for (int32_t use = last_x + 1; use <= SCORE_MAX; use++)
            shape[use] = use > x || last_x < 0 ? y : last_y + (y - last_y) * (use - last_x) / (x - last_x);
        last_x = x;
        last_y = y;
    }
}

struct fit_scoring fit_scoring_read(struct read_context *in, const struct doc *strategy)
{
    strategy = field_strict_map(strategy, NAMES("type", "resources", "requestedToCapacityRatio"), in->err);
    struct fit_scoring scoring = {
        .strategy = (enum fit_strategy)field_choice(
            doc_get(strategy, "type"), LEAST_ALLOCATED,
            NAMES("LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"), in->err),
        .resources = scored_resources_read(in, doc_get(strategy, "resources"), 100),
    };
    if (strategy && !*doc_text_at(strategy, "type"))
        error_at(in->err, strategy->where, "add type: LeastAllocated, MostAllocated or RequestedToCapacityRatio",
                 "scoringStrategy has no type");
    if (scoring.strategy == REQUESTED_TO_CAPACITY_RATIO)
        field_required(strategy, "requestedToCapacityRatio", in->err);
    if (doc_get(strategy, "requestedToCapacityRatio"))
        read_shape(in, doc_get(strategy, "requestedToCapacityRatio"), scoring.shape);
    return scoring;
}

/* `percent` is of what is left under LeastAllocated, and of what is used under the others. */
ALWAYS_INLINE void add_resource(const struct fit_scoring *scoring, enum fit_strategy strategy, int32_t percent,
                                int32_t weight, int32_t *sum, int32_t *weights)
{
    int32_t score = strategy == REQUESTED_TO_CAPACITY_RATIO ? scoring->shape[percent] : percent;
    *sum += score * weight;
    *weights += strategy == REQUESTED_TO_CAPACITY_RATIO && !score ? 0 : weight;
}

/* The sums are so small that the division's rounding error cannot carry the result across a whole number or a half. */
ALWAYS_INLINE int32_t weighted_mean(enum fit_strategy strategy, int32_t sum, int32_t weights)
{
    return (int32_t)((double)sum / (double)MAX(weights, 1) + (strategy == REQUESTED_TO_CAPACITY_RATIO ? 0.5 : 0));
}

int64_t fit_score(const struct fit_scoring *scoring, const struct pod *pod, const struct node *node)
{
    int32_t sum = 0, weights = 0;
    FOR_EACH (scored, scoring->resources) {
        int64_t allocatable = node->allocatable[scored->resource], request = pod_request(pod, scored->resource).scored;
        if (!allocatable || !resource_counts_for(scored->resource, request))
            continue;
        int64_t taken = scored->resource == RESOURCE_CPU      ? node->requested.placed_millicpu
                        : scored->resource == RESOURCE_MEMORY ? node->requested.placed_memory_bytes
                                                              : node->requested.amounts[scored->resource];
        int64_t used = MIN(taken + request, allocatable);
        int64_t percent = (scoring->strategy == LEAST_ALLOCATED ? allocatable - used : used) * SCORE_MAX / allocatable;
        add_resource(scoring, scoring->strategy, (int32_t)percent, scored->weight, &sum, &weights);
    }
    return weighted_mean(scoring->strategy, sum, weights);
}

struct lane_input {
    const double *allocatable, *free, *percent_per_unit;
    double request;
    int32_t weight;
    struct usage_estimate requested;
};

/* Multiplying by a reciprocal can fall short of a whole number by 2^-45.3. Adding 2^-45 makes up for that. For nodes
 * within COLUMNS_EXACT_LIMIT, it is too little to lift any other quotient to the next whole number. */
ALWAYS_INLINE int32_t percent_at(enum fit_strategy strategy, struct lane_input input, size_t position)
{
    double left = input.free[position] - input.request;
    left = left > 0 ? left : 0;
    return (int32_t)((strategy == LEAST_ALLOCATED ? left : input.allocatable[position] - left) *
                         input.percent_per_unit[position] +
                     0x1p-45);
}

/* An overfull node scores as a full one. It is capped at 100.5 and not 100, so that its estimate is not in doubt. */
ALWAYS_INLINE int32_t estimate_at(enum fit_strategy strategy, struct lane_input input, size_t position, int32_t *doubt)
{
    float used = estimate_percent(input.requested, position);
    used = used < 100.5F ? used : 100.5F;
    return truncate_estimate(strategy == LEAST_ALLOCATED ? 100 - used : used, doubt);
}

/* The usual case: two resources of equal weight, which every node has. */
ALWAYS_INLINE void score_equal_pair(enum fit_strategy strategy, struct lane_input a, struct lane_input b,
                                    bool estimates, struct span span, int32_t weight, int32_t *restrict totals)
{
    for (size_t begin = span.begin; begin < span.end; begin += ESTIMATED_AT_ONCE) {
        size_t count = MIN(ESTIMATED_AT_ONCE, span.end - begin) / LANES * LANES;
        int32_t sums[ESTIMATED_AT_ONCE], doubt = !estimates;
        for (size_t i = 0; estimates && i < count; i++)
            sums[i] = estimate_at(strategy, a, begin + i, &doubt) + estimate_at(strategy, b, begin + i, &doubt);
        for (size_t i = 0; doubt && i < count; i++)
            sums[i] = percent_at(strategy, a, begin + i) + percent_at(strategy, b, begin + i);
        for (size_t i = 0; i < count; i++)
            totals[begin + i] += (sums[i] >> 1) * weight;
    }
}

ALWAYS_INLINE void score_any(const struct fit_scoring *scoring, enum fit_strategy strategy,
                             const struct lane_input *inputs, size_t count, struct span span, int32_t weight,
                             int32_t *restrict totals)
{
    for (size_t begin = span.begin; begin < span.end; begin += WORD_BITS) {
        int32_t sums[WORD_BITS] = {0}, weights[WORD_BITS] = {0};
        size_t length = MIN(WORD_BITS, span.end - begin);
        for (size_t r = 0; r < count; r++) {
            struct lane_input input = inputs[r];
            for (size_t i = 0; i < length; i++)
                add_resource(scoring, strategy, percent_at(strategy, input, begin + i),
                             input.allocatable[begin + i] > 0 ? input.weight : 0, &sums[i], &weights[i]);
        }
        for (size_t i = 0; i < length; i++)
            totals[begin + i] += weighted_mean(strategy, sums[i], weights[i]) * weight;
    }
}

ALWAYS_INLINE bool score_span(enum kernel kernel, const struct fit_scoring *scoring, const struct cycle *cycle,
                              struct span span, int32_t weight, int32_t *totals)
{
    struct lane_input inputs[RESOURCE_LIMIT];
    size_t count = 0, gaps = 0;
    FOR_EACH (scored, scoring->resources) {
        const struct column *column = &cycle->cluster->columns.resources[scored->resource];
        int64_t request = pod_request(cycle->pod, scored->resource).scored;
        if (!resource_counts_for(scored->resource, request))
            continue;
        if (!column->exact)
            return false;
        gaps += column->nodes_without;
        /* The two columns are usually equal, and the filter has just brought `free` into the CPU's cache. */
        const double *free = cycle->cluster->assumed_request_count ? column->scored_free : column->free;
        inputs[count++] = (struct lane_input){
            column->allocatable,      free,
            column->percent_per_unit, (double)request,
            scored->weight,           {column->rough_percent_used, column->rough_percent_per_unit, (float)request}};
    }
    bool equal_pair = count == 2 && !gaps && inputs[0].weight == inputs[1].weight;
    bool estimates = !cycle->cluster->assumed_request_count;
    if (scoring->strategy == REQUESTED_TO_CAPACITY_RATIO)
        score_any(scoring, REQUESTED_TO_CAPACITY_RATIO, inputs, count, span, weight, totals);
    else if (scoring->strategy == LEAST_ALLOCATED && equal_pair)
        score_equal_pair(LEAST_ALLOCATED, inputs[0], inputs[1], estimates, span, weight, totals);
    else if (scoring->strategy == LEAST_ALLOCATED)
        score_any(scoring, LEAST_ALLOCATED, inputs, count, span, weight, totals);
    else if (equal_pair)
        score_equal_pair(MOST_ALLOCATED, inputs[0], inputs[1], estimates, span, weight, totals);
    else
        score_any(scoring, MOST_ALLOCATED, inputs, count, span, weight, totals);
    return true;
}
PER_KERNEL(bool, score_span,
           (const struct fit_scoring *scoring, const struct cycle *cycle, struct span span, int32_t weight,
            int32_t *totals),
           scoring, cycle, span, weight, totals);

bool fit_score_batch(const struct fit_scoring *scoring, const struct cycle *cycle, struct span span, int32_t weight,
                     int32_t *totals)
{
    return score_span_by_kernel[cycle->kernel](scoring, cycle, span, weight, totals);
}
