/* Finds a first mix that is enough, and tries all cheaper mixes if the budget allows. Otherwise it improves the mix
 * by trading nodes between pools, and then searches the rest by branch and bound. */
#include "study/capacity/mixes.h"

#include <math.h>
#include <stdlib.h>

#include "study/capacity/line_search.h"

enum { MAX_BOXES = 200000, DEPTH_ALWAYS_TRIED = 4 };

#define NEAR_FRONT 1.05

double mix_cost(const struct raw_demand *demand, struct sizes sizes)
{
    double cost = 0;
    for (size_t i = 0; i < SIZED_POOL_LIMIT; i++)
        cost += sizes.of[i] ? (double)sizes.of[i] * demand->prices[i] : 0;
    return cost;
}

/* Returns the cost that a mix must stay below to beat the best one. */
static double ceiling_of(const struct mix_search *search)
{
    return mix_cost(search->demand, search->best->sizes) * (1 - 1e-9);
}

static size_t trials_left(const struct mix_search *search)
{
    const struct planner *planner = search->planner;
    return planner->has_stopped ? 0 : search->max_trials - MIN(planner->trials.count, search->max_trials);
}

/* Makes the trial the best one if it is an improvement. Returns whether it is enough. */
static bool consider(struct mix_search *search, const struct trial *trial)
{
    if (!search->best || !search->best->is_enough ||
        (trial->is_enough && mix_cost(search->demand, trial->sizes) < ceiling_of(search)))
        search->best = trial;
    return trial->is_enough;
}

static bool is_within(struct sizes small, struct sizes large)
{
    for (size_t i = 0; i < SIZED_POOL_LIMIT; i++)
        if (small.of[i] > large.of[i])
            return false;
    return true;
}

static bool falls_short_of_demand(const struct mix_search *search, struct sizes sizes)
{
    return search->demand->is_strict && raw_demand_cost(search->demand, search->planner->pools.count, sizes, NULL) >
                                            mix_cost(search->demand, sizes) * (1 + 1e-9);
}

/* Returns 1 if the trials so far imply that these sizes are enough, -1 if they or the raw demand imply that the
 * sizes are not, and 0 if it is unknown. */
static int implied(const struct mix_search *search, struct sizes sizes)
{
    FOR_EACH (trial, search->planner->trials)
        if ((*trial)->load == search->load &&
            ((*trial)->is_enough ? is_within((*trial)->sizes, sizes) : is_within(sizes, (*trial)->sizes)))
            return (*trial)->is_enough ? 1 : -1;
    return -falls_short_of_demand(search, sizes);
}

static bool is_enough(struct mix_search *search, struct sizes sizes)
{
    int known = implied(search, sizes);
    return known ? known > 0 : consider(search, planner_trial(search->planner, sizes, search->load));
}

static struct sizes smallest_mix(const struct planner *planner)
{
    struct sizes sizes = {0};
    for (size_t i = 0; i < planner->pools.count; i++)
        sizes.of[i] = planner->pools.items[i]->min_nodes;
    return sizes;
}

/* Shrinks one pool of the best mix as far as possible. */
static void trim(struct mix_search *search, size_t pool)
{
    consider(search, line_search(&(struct line){search->planner, search->load, search->best->sizes, bit(pool)},
                                 search->best->sizes.of[pool]));
}

/* Looks for a first mix by growing each pool alone or, if the pods need several pools, all of them together. */
static void find_first(struct mix_search *search)
{
    struct planner *planner = search->planner;
    struct line line = {planner, search->load, smallest_mix(planner)};
    size_t count = planner->pools.count, max = 0;
    for (size_t i = 0; i < count; i++) {
        size_t guess = raw_demand_nodes(search->demand, search->demand->peak, i, NULL);
        line.varying = bit(i);
        max = MAX(max, guess);
        consider(search, line_search(&line, guess));
    }
    if (search->best->is_enough)
        return;
    line.varying = bits_below(count);
    consider(search, line_search(&line, max));
    for (size_t i = 0; search->best->is_enough && i < count; i++)
        trim(search, i);
}

/* Returns the largest size of the pool that keeps the mix below the ceiling. The result is less than the pool's size
 * in `sizes` if the mix already costs too much. */
static double max_affordable(const struct mix_search *search, struct sizes sizes, size_t pool)
{
    double more = ceil((ceiling_of(search) - mix_cost(search->demand, sizes)) / search->demand->prices[pool]) - 1;
    return MIN((double)sizes.of[pool] + more, (double)search->planner->pools.items[pool]->max_nodes);
}

struct priced_mix {
    struct sizes sizes;
    double cost;
};

struct mix_list {
    VEC(struct priced_mix) mixes;
    size_t visits;
};

/* Lists the mixes that are cheaper than the best, by varying `pool` and the pools after it. Returns false if there
 * are too many to try. */
static bool list_cheaper(const struct mix_search *search, struct sizes sizes, size_t pool, struct mix_list *list)
{
    if (pool == search->planner->pools.count) {
        if (!falls_short_of_demand(search, sizes) && mix_cost(search->demand, sizes) > 0)
            vec_push(&list->mixes, (struct priced_mix){sizes, mix_cost(search->demand, sizes)});
        return list->mixes.count <= trials_left(search) && ++list->visits < MAX_BOXES;
    }
    for (double max = max_affordable(search, sizes, pool); (double)sizes.of[pool] <= max; sizes.of[pool]++)
        if (!list_cheaper(search, sizes, pool + 1, list))
            return false;
    return true;
}

static int compare_mixes(const void *a, const void *b)
{
    const struct priced_mix *left = a, *right = b;
    size_t i = 0;
    while (i + 1 < SIZED_POOL_LIMIT && left->sizes.of[i] == right->sizes.of[i])
        i++;
    return left->cost != right->cost ? COMPARE(left->cost, right->cost)
                                     : COMPARE(left->sizes.of[i], right->sizes.of[i]);
}

/* Tries the cheaper mixes in order of cost until one is enough. Returns false, without trying any, if there are too
 * many. */
static bool try_all_cheaper(struct mix_search *search)
{
    struct mix_list list = {0};
    bool are_few = list_cheaper(search, smallest_mix(search->planner), 0, &list);
    vec_sort(&list.mixes, compare_mixes);
    FOR_EACH (mix, list.mixes)
        if (!are_few || consider(search, planner_trial(search->planner, mix->sizes, search->load)))
            break;
    vec_free(&list.mixes);
    return are_few;
}

/* Replaces some nodes of one pool with as many of another as still leave the mix cheaper. Returns whether that found
 * a better mix. */
static bool trade(struct mix_search *search, size_t from, size_t to)
{
    const struct trial *before = search->best;
    for (size_t step = (before->sizes.of[from] - search->planner->pools.items[from]->min_nodes + 1) / 2;
         step && trials_left(search) && search->best == before; step /= 2) {
        struct sizes sizes = before->sizes;
        sizes.of[from] -= step;
        sizes.of[to] = (size_t)max_affordable(search, sizes, to);
        is_enough(search, sizes);
    }
    if (search->best == before)
        return false;
    trim(search, from);
    trim(search, to);
    return true;
}

static void improve(struct mix_search *search)
{
    size_t count = search->planner->pools.count;
    for (size_t pair = 0, idle = 0; idle < count * count; pair++)
        idle = pair % count != pair / count % count && trade(search, pair % count, pair / count % count) ? 0 : idle + 1;
}

/* All the mixes in which each pool's size lies between `low` and `high`. */
struct box {
    struct sizes low, high;
    size_t depth;
};

/* Shrinks the box to the sizes that are affordable. Returns false if it cannot hold a better mix. */
static bool tighten(const struct mix_search *search, struct box *box)
{
    size_t count = search->planner->pools.count;
    if ((search->demand->is_strict ? raw_demand_cost(search->demand, count, box->low, NULL)
                                   : mix_cost(search->demand, box->low)) >= ceiling_of(search))
        return false;
    for (size_t i = 0; i < count; i++)
        box->high.of[i] = (size_t)MIN(max_affordable(search, box->low, i), (double)box->high.of[i]);
    return implied(search, box->high) >= 0;
}

/* Branch and bound. A box is discarded if its largest mix is not enough. Finding that out costs a trial, so it is
 * done only where it is likely. Returns false if the budget ran out. */
static bool search_boxes(struct mix_search *search)
{
    VEC(struct box) boxes = {0};
    struct box all = {smallest_mix(search->planner)};
    for (size_t i = 0; i < search->planner->pools.count; i++)
        all.high.of[i] = search->planner->pools.items[i]->max_nodes;
    vec_push(&boxes, all);
    for (size_t visits = 0; boxes.count && trials_left(search) && visits < MAX_BOXES; visits++) {
        struct box box = boxes.items[--boxes.count];
        if (!tighten(search, &box))
            continue;
        size_t widest = 0;
        for (size_t i = 1; i < search->planner->pools.count; i++)
            widest = (double)(box.high.of[i] - box.low.of[i]) * search->demand->prices[i] >
                             (double)(box.high.of[widest] - box.low.of[widest]) * search->demand->prices[widest]
                         ? i
                         : widest;
        bool is_likely =
            box.depth < DEPTH_ALWAYS_TRIED || mix_cost(search->demand, box.high) < NEAR_FRONT * ceiling_of(search);
        if ((is_likely && !is_enough(search, box.high)) || box.low.of[widest] == box.high.of[widest])
            continue;
        box.depth++;
        struct box lower = box;
        lower.high.of[widest] = (box.low.of[widest] + box.high.of[widest]) / 2;
        box.low.of[widest] = lower.high.of[widest] + 1;
        vec_push(&boxes, box);
        vec_push(&boxes, lower);
    }
    bool is_done = !boxes.count;
    vec_free(&boxes);
    return is_done;
}

enum search_coverage mixes_search(struct mix_search *search)
{
    find_first(search);
    if (!search->best->is_enough || search->planner->has_stopped)
        return SEARCHED_BY_BOUNDS;
    if (try_all_cheaper(search))
        return SEARCHED_ALL;
    improve(search);
    if (try_all_cheaper(search))
        return SEARCHED_ALL;
    return search_boxes(search) ? SEARCHED_BY_BOUNDS : SEARCHED_IN_PART;
}
