/* Breaks ties as kube-scheduler does from 1.35 on. It makes a heap of the feasible nodes' scores and takes the top:
 * see newSortedNodeScores in pkg/scheduler/schedule_one.go. Making a heap moves a node up only past lower scores, and
 * prefers the left child. So the top is the first best node in a pre-order walk of the list as a binary tree. */
#include <math.h>

#include "base/check.h"
#include "sched/pipeline_parts.h"

/* The path from the root to an index, with a bit for each turn from the highest bit down. Paths sort in pre-order,
 * except that a node has the same path as its leftmost descendants. */
static uint64_t path_to(size_t index)
{
    uint64_t number = index + 1;
    return number << __builtin_clzll(number);
}

/* kube-scheduler's threads take the nodes in chunks, of up to the square root of their number, and one thread may
 * finish late. Returns how many of the first feasible nodes go to the end of the list for that reason. Without this,
 * all seeds would give one result, and a comparison would take any accident of the ties for a clear difference. */
static size_t count_late_nodes(const struct pipeline *pipeline, size_t feasible_count)
{
    enum { UNSHUFFLED_SEED = 1, CYCLES_PER_LATE_CHUNK = 4 };
    uint64_t draw = hash_mix(pipeline->cycle.tie_key, 0);
    if (!pipeline->profile->filters_in_parallel || pipeline->cycle.cluster->seed == UNSHUFFLED_SEED ||
        draw % CYCLES_PER_LATE_CHUNK)
        return 0;
    return 1 + draw / CYCLES_PER_LATE_CHUNK % (size_t)sqrt((double)feasible_count);
}

size_t pipeline_top_of_heap(const struct pipeline *pipeline, size_t start_position)
{
    position_list feasible = cycle_feasible(&pipeline->cycle);
    CHECK(feasible.count);
    /* kube-scheduler's list is in the order of its search, which begins at the start position and wraps around. */
    size_t at = 0;
    while (at < feasible.count && feasible.items[at] < start_position)
        at++;
    at = (at + count_late_nodes(pipeline, feasible.count)) % feasible.count;
    int32_t best_total = INT32_MIN;
    size_t best_index = 0, best_position = 0;
    for (size_t index = 0; index < feasible.count; index++, at++) {
        at = at < feasible.count ? at : 0;
        int32_t total = pipeline->totals.items[feasible.items[at]];
        if (total > best_total || (total == best_total && path_to(index) < path_to(best_index))) {
            best_total = total;
            best_index = index;
            best_position = feasible.items[at];
        }
    }
    return best_position;
}
