/* Pushes each weight up and down from the best ones, and lets the others give way, until the recording clearly speaks
 * against it. Weights are measured against one plugin's, the anchor. */
#include <math.h>

#include "study/inference/weight_search.h"

/* A weight this many times another's outweighs any difference in the other's scores. */
#define DOMINANT_RATIO (SCORE_MAX + 1.0)

enum { DOWN, UP, SMALL_WEIGHTS = 10 };

struct explorer {
    const struct evidence *evidence;
    size_t anchor;
    double *best, *scratch;
    struct map tried;
    /* For each plugin and direction: the weights that go furthest. */
    struct weights extremes[SCORER_LIMIT][2];
    size_t moves;
};

static double ratio_in(const struct explorer *explorer, const struct weights *weights, size_t plugin)
{
    return (double)weights->of[plugin] / weights->of[explorer->anchor];
}

static bool fits_as_well(struct explorer *explorer, const struct weights *weights)
{
    evidence_weigh(explorer->evidence, weights, explorer->scratch);
    if (is_clearly_better(explorer->best, explorer->scratch, explorer->evidence->choices.count))
        return false;
    FOR_EACH_BIT (i, weights->of[explorer->anchor] ? explorer->evidence->telling : 0) {
        for (int way = DOWN; way <= UP; way++) {
            double gap = ratio_in(explorer, weights, i) - ratio_in(explorer, &explorer->extremes[i][way], i);
            if (way == UP ? gap > 0 : gap < 0) {
                explorer->extremes[i][way] = *weights;
                explorer->moves++;
            }
        }
    }
    return true;
}

static bool is_new_fit(struct explorer *explorer, struct weights weights)
{
    uint64_t hash = 0;
    FOR_EACH_BIT (i, explorer->evidence->telling)
        hash = hash_mix(hash, (uint64_t)weights.of[i]);
    size_t known = map_count(&explorer->tried);
    return map_number(&explorer->tried, hash) == known && fits_as_well(explorer, &weights);
}

/* Returns the extreme weights, scaled to this weight of the anchor, with the plugin's moved further by the factor. */
static struct weights stepped(const struct explorer *explorer, size_t plugin, int way, int32_t anchor_weight,
                              double factor)
{
    const struct weights *from = &explorer->extremes[plugin][way];
    struct weights next = *from;
    FOR_EACH_BIT (i, explorer->evidence->telling)
        next.of[i] = (int32_t)round(MIN(ratio_in(explorer, from, i), DOMINANT_RATIO) * anchor_weight);
    double weight = ratio_in(explorer, from, plugin) * anchor_weight;
    next.of[plugin] = (int32_t)(way == UP ? MIN(floor(weight * factor + 1e-9) + 1, DOMINANT_RATIO * anchor_weight)
                                          : MAX(ceil(weight / factor - 1e-9) - 1, 0));
    return next;
}

static bool fits_if_others_give_way(struct explorer *explorer, struct weights weights, size_t plugin)
{
    bool fits = is_new_fit(explorer, weights);
    FOR_EACH_BIT (other, explorer->evidence->telling & ~bit(plugin) & ~bit(explorer->anchor)) {
        for (int sign = -1; sign <= 1 && !fits; sign += 2) {
            struct weights next = weights;
            next.of[other] = MAX(next.of[other] + sign * (1 + next.of[other] / 10), 0);
            fits = is_new_fit(explorer, next);
        }
    }
    return fits;
}

static void push(struct explorer *explorer, size_t plugin, int way)
{
    static const double factors[] = {1e4, 3, 1.5, 1.2, 1.07};
    double ratio = ratio_in(explorer, &explorer->extremes[plugin][way], plugin);
    if (way == UP ? ratio >= DOMINANT_RATIO : ratio == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        if (fits_if_others_give_way(explorer, stepped(explorer, plugin, way, SCORE_MAX, factors[i]), plugin))
            return;
    for (int32_t weight = 1; weight <= SMALL_WEIGHTS; weight++)
        fits_if_others_give_way(explorer, stepped(explorer, plugin, way, weight, 1), plugin);
}

/* Returns how far the anchor's weight can go in one direction, while the others stay. */
static double move_anchor(struct explorer *explorer, const struct weights *best, int way)
{
    struct weights next = *best;
    FOR_EACH_BIT (i, explorer->evidence->telling)
        next.of[i] *= SCORE_MAX;
    double weight = next.of[explorer->anchor], reached = 1;
    double factor = 1;
    while ((factor *= factor < 2 ? 1.07 : 1.5) < DOMINANT_RATIO) {
        next.of[explorer->anchor] = (int32_t)round(way == UP ? MIN(weight * factor, INT32_MAX) : weight / factor);
        if (!fits_as_well(explorer, &next))
            return reached * best->of[explorer->anchor];
        reached = next.of[explorer->anchor] / weight;
    }
    next.of[explorer->anchor] = 0;
    return way == UP ? INFINITY : fits_as_well(explorer, &next) ? 0 : reached * best->of[explorer->anchor];
}

/* The anchor is NodeResourcesFit if that has a weight, because nearly every binding depends on it. */
static size_t choose_anchor(const struct evidence *evidence, const struct weights *best)
{
    size_t anchor = SCORER_LIMIT;
    FOR_EACH_BIT (i, evidence->telling)
        if (best->of[i] && (anchor == SCORER_LIMIT || strcmp(evidence->scorers[i], "NodeResourcesFit") == 0))
            anchor = i;
    return anchor;
}

void weights_find_ranges(const struct evidence *evidence, const struct weights *best, struct weight_range *ranges)
{
    for (size_t i = 0; i < evidence->scorer_count; i++)
        ranges[i] = (struct weight_range){0, evidence->telling & bit(i) ? 0 : INFINITY};
    struct explorer explorer = {evidence, choose_anchor(evidence, best)};
    if (explorer.anchor == SCORER_LIMIT)
        return;
    explorer.best = g_new(double, evidence->choices.count);
    explorer.scratch = g_new(double, evidence->choices.count);
    evidence_weigh(evidence, best, explorer.best);
    FOR_EACH_BIT (i, evidence->telling)
        explorer.extremes[i][DOWN] = explorer.extremes[i][UP] = *best;
    struct weight_range own = {move_anchor(&explorer, best, DOWN), move_anchor(&explorer, best, UP)};
    for (size_t before = SIZE_MAX; before != explorer.moves;) {
        before = explorer.moves;
        FOR_EACH_BIT (i, evidence->telling & ~bit(explorer.anchor))
            for (int way = DOWN; way <= UP; way++)
                push(&explorer, i, way);
    }
    FOR_EACH_BIT (i, evidence->telling) {
        double low = ratio_in(&explorer, &explorer.extremes[i][DOWN], i),
               high = ratio_in(&explorer, &explorer.extremes[i][UP], i);
        ranges[i] = (struct weight_range){low * best->of[explorer.anchor],
                                          high >= DOMINANT_RATIO ? INFINITY : high * best->of[explorer.anchor]};
    }
    ranges[explorer.anchor] = own;
    map_free(&explorer.tried);
    g_free(explorer.best);
    g_free(explorer.scratch);
}
