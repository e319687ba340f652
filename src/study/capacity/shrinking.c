/* Starts from today's sizes, grows them if they are not enough, and then shrinks one pool after another. The pools
 * whose capacity costs the most go first, so that the pods which can move end up on the cheaper nodes. */
#include "study/capacity/shrinking.h"

#include "study/capacity/line_search.h"
#include "study/capacity/raw_demand.h"

struct ranked_pool {
    size_t index;
    double price_per_core; /* 0 if it is unknown. */
};

static int compare_pools(const void *a, const void *b)
{
    const struct ranked_pool *left = a, *right = b;
    return left->price_per_core != right->price_per_core ? COMPARE(right->price_per_core, left->price_per_core)
                                                         : COMPARE(left->index, right->index);
}

/* Adds the same number of nodes to every pool until that is enough, and then takes them back where they did not
 * help. */
static const struct trial *grow(struct planner *planner, struct sizes today, double load)
{
    size_t count = planner->pools.count, nodes = 0;
    for (size_t i = 0; i < count; i++)
        nodes += today.of[i];
    const struct trial *best = line_search(
        &(struct line){planner, load, today, bits_below(count), .adds_to_fixed = true}, nodes / MAX(8 * count, 1) + 1);
    for (size_t i = 0; best->is_enough && i < count; i++) {
        const struct trial *back = line_trial(&(struct line){planner, load, best->sizes, bit(i)}, today.of[i]);
        best = back->is_enough ? back : best;
    }
    return best;
}

const struct trial *shrinking_search(struct planner *planner, double load)
{
    struct sizes today = {0};
    VEC(struct ranked_pool) order = {0};
    struct raw_demand demand = raw_demand_of(planner, planner->base->scenario);
    for (size_t i = 0; i < planner->pools.count; i++) {
        const struct pool *pool = planner->pools.items[i];
        double price = demand.prices[i] / amounts_in_cores(demand.mean_node[i]);
        today.of[i] = CLAMP(pool->count, pool->min_nodes, pool->max_nodes);
        vec_push(&order, (struct ranked_pool){i, price > 0 ? price : 0});
    }
    vec_sort(&order, compare_pools);
    const struct trial *best = planner_trial(planner, today, load);
    if (!best->is_enough)
        best = grow(planner, today, load);
    FOR_EACH (pool, order) {
        if (planner->has_stopped || !best->is_enough || !best->sizes.of[pool->index])
            continue;
        demand = raw_demand_on_pool(planner, best->variant->scenario, pool->index);
        struct line line = {planner, load, best->sizes, bit(pool->index), .max = best->sizes.of[pool->index]};
        best = line_search(&line, raw_demand_nodes(&demand, demand.peak, 0, NULL) * 9 / 8);
        /* A search from below gives up where more nodes do not help for a while. One from above cannot. */
        best = best->is_enough ? best : line_search(&line, line.max);
    }
    vec_free(&order);
    return best;
}
