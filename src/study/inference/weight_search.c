/* The chance of a recording is a step function of the weights, with spikes where whole numbers make nodes tie. So the
 * search first finds the ratios by ever smaller steps, and then tries the small whole numbers near them. */
#include "study/inference/weight_search.h"

#include <math.h>

#include "plugins/registry.h"

enum { FINE_SCALE = 1000, SMALL_WEIGHTS = 12, STARTS_POLISHED = 4, POLISHING_ROUNDS = 4, LARGEST_WEIGHT = 100000 };

/* A step must gain this much, or the search would creep along a smooth slope. */
#define LEAST_GAIN 0.25
/* A first result that falls this far short of the rival's is not worth a second round. */
#define HOPELESS_GAP 100.0

struct search {
    const struct evidence *evidence;
    const struct weights *given;
    struct weights defaults; /* Kubernetes' own, which are the likeliest after the given ones. */
    struct map tried;        /* By the hash of a set of weights: the logarithm of the chance, on the heap. */
};

static double log_chance_of(struct search *search, const struct weights *weights)
{
    uint64_t hash = 0;
    FOR_EACH_BIT (i, search->evidence->telling)
        hash = hash_mix(hash, (uint64_t)weights->of[i]);
    double *known = map_get(&search->tried, hash);
    if (!known) {
        map_put(&search->tried, hash, known = g_new(double, 1));
        *known = evidence_weigh(search->evidence, weights, NULL);
    }
    return *known;
}

static struct weighing weigh(struct search *search, struct weights weights)
{
    double cost = 0;
    FOR_EACH_BIT (i, search->evidence->telling)
        if (weights.of[i] != search->given->of[i])
            cost += COST_OF_A_CHANGE + (weights.of[i] == search->defaults.of[i] ? 0 : log1p(weights.of[i]));
    return (struct weighing){weights, log_chance_of(search, &weights) - cost};
}

static struct weights scaled(struct weights weights, uint64_t plugins, double factor, int32_t least)
{
    FOR_EACH_BIT (i, plugins)
        weights.of[i] = (int32_t)CLAMP(round(weights.of[i] * factor), least, LARGEST_WEIGHT);
    return weights;
}

/* Multiplies or divides one or two weights at a time, for as long as that helps. */
static struct weights find_ratios(struct search *search, struct weights weights)
{
    static const double factors[] = {4, 2, 1.4, 1.15, 1.06, 1.02};
    uint64_t telling = search->evidence->telling;
    int32_t largest = 1;
    FOR_EACH_BIT (i, telling)
        largest = MAX(largest, weights.of[i]);
    weights = scaled(weights, telling, (double)FINE_SCALE / largest, FINE_SCALE / 100);
    for (size_t step = 0; step < COUNT_OF(factors);) {
        bool has_moved = false;
        FOR_EACH_BIT (i, telling) {
            FOR_EACH_BIT (j, telling & bits_below(i + 1)) {
                for (int sign = -1; sign <= 1; sign += 2) {
                    struct weights next = scaled(weights, bit(i) | bit(j), pow(factors[step], sign), 1);
                    bool helps = log_chance_of(search, &next) > log_chance_of(search, &weights) + LEAST_GAIN;
                    weights = helps ? next : weights;
                    has_moved |= helps;
                }
            }
        }
        step += !has_moved;
    }
    return weights;
}

static struct weighing polish(struct search *search, struct weighing best)
{
    double before = -INFINITY;
    for (int round = 0; round < POLISHING_ROUNDS && best.merit > before; round++) {
        before = best.merit;
        FOR_EACH_BIT (i, search->evidence->telling) {
            int32_t own = best.weights.of[i];
            const int32_t values[] = {
                search->given->of[i],        search->defaults.of[i], 0, own / 2, MAX(own - 1, 0), own + 1,
                MIN(2 * own, LARGEST_WEIGHT)};
            for (size_t j = 0; j < COUNT_OF(values); j++) {
                struct weights next = best.weights;
                next.of[i] = values[j];
                best = weigh(search, next).merit > best.merit ? weigh(search, next) : best;
            }
        }
    }
    return best;
}

static int compare_merits(const void *a, const void *b)
{
    const struct weighing *left = a, *right = b;
    return left->merit != right->merit ? COMPARE(right->merit, left->merit)
                                       : memcmp(&left->weights, &right->weights, sizeof left->weights);
}

/* Tries the ratios at each scale that gives some plugin a small whole weight, and polishes the best of those. */
static struct weighing try_scales(struct search *search, struct weights ratios, struct weighing best)
{
    uint64_t telling = search->evidence->telling;
    VEC(struct weighing) starts = {0};
    FOR_EACH_BIT (i, telling)
        for (int32_t weight = 1; ratios.of[i] && weight <= SMALL_WEIGHTS; weight++)
            vec_push(&starts, weigh(search, scaled(ratios, telling, (double)weight / ratios.of[i], 0)));
    vec_sort(&starts, compare_merits);
    for (size_t i = 0, polished = 0; i < starts.count && polished < STARTS_POLISHED; i++) {
        if (i && compare_merits(&starts.items[i - 1], &starts.items[i]) == 0)
            continue;
        struct weighing found = polish(search, starts.items[i]);
        best = found.merit > best.merit ? found : best;
        polished++;
    }
    vec_free(&starts);
    return best;
}

struct weighing weights_search(const struct evidence *evidence, const struct weights *given,
                               const struct weights *start, double rival_merit)
{
    struct search search = {evidence, given};
    for (const struct registered_plugin *entry = registered_plugins; entry->plugin; entry++)
        FOR_EACH_BIT (i, evidence->telling)
            if (strcmp(entry->plugin->name, evidence->scorers[i]) == 0)
                search.defaults.of[i] = entry->default_weight;
    struct weights from = *given;
    FOR_EACH_BIT (i, evidence->telling)
        from.of[i] = start->of[i];
    struct weighing best = try_scales(&search, find_ratios(&search, from), polish(&search, weigh(&search, *given)));
    for (double before = -INFINITY; best.merit > before + LEAST_GAIN && best.merit > rival_merit - HOPELESS_GAP;) {
        before = best.merit;
        best = try_scales(&search, find_ratios(&search, best.weights), try_scales(&search, best.weights, best));
    }
    map_free_with(&search.tried, g_free);
    return best;
}
