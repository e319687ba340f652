/* Proposes, runs and ranks the candidates of `podsim tune`. */
#include "study/search.h"

#include <gsl/gsl_qrng.h>
#include <math.h>

#include "base/random.h"

enum { BATCH = 4, DRAWS_PER_BATCH = 1000 };

static struct candidate unchanged(const struct search *search)
{
    struct candidate candidate = {0};
    for (size_t i = 0; i < search->parameters.count; i++)
        candidate.choices[i] = (uint16_t)search->parameters.items[i].current;
    return candidate;
}

static struct variant *load(struct search *search, const char *name, struct candidate *candidate, struct error *err)
{
    struct arena *arena = &search->runner->arena;
    struct doc *changes = doc_new(arena, DOC_MAP, search->settings->where);
    for (size_t i = 0; i < search->parameters.count; i++) {
        const struct parameter *parameter = &search->parameters.items[i];
        if (candidate->choices[i] != parameter->current)
            doc_append(changes, parameter->key, doc_copy(arena, parameter->values.items[candidate->choices[i]]));
    }
    candidate->changes = doc_count(changes);
    return experiment_runner_load(search->runner, name, search->settings, changes, err);
}

bool search_check(struct search *search, struct error *err)
{
    for (size_t i = 0; i < search->parameters.count; i++) {
        size_t count = search->parameters.items[i].values.count;
        /* A long list comes from a range, so checking its first values and its last one is enough. */
        for (size_t value = 0; value < count && !failed(err); value = value == 16 ? MAX(count - 1, 17) : value + 1) {
            struct candidate candidate = unchanged(search);
            candidate.choices[i] = (uint16_t)value;
            load(search, "", &candidate, err);
        }
    }
    return !failed(err);
}

/* Adds the candidate, unless it is already known or there are already `max` candidates or as many as the budget
 * allows. */
static void propose(struct search *search, struct candidate candidate, size_t max)
{
    FOR_EACH (known, search->candidates)
        if (memcmp(known->choices, candidate.choices, sizeof candidate.choices) == 0)
            return;
    candidate.variant = NULL;
    if (search->candidates.count < MIN(max, search->max_candidates))
        vec_push(&search->candidates, candidate);
}

bool search_penalizes_unserved(const struct search *search)
{
    FOR_EACH (requirement, search->requirements)
        if (requirement_allows_unserved(requirement))
            return false;
    return search->candidates.items[0].variant->scenario->fill.ratio == 0;
}

/* The number of pods that the candidate leaves unserved. Candidates may have different nodes, so a pod that fits
 * none of this candidate's nodes counts too if the baseline could place it. */
static double unserved_pods(const struct search *search, const struct candidate *candidate)
{
    const struct stored_variant *own = &candidate->variant->measured,
                                *baseline = &search->candidates.items[0].variant->measured;
    return variant_unserved(own) +
           MAX(variant_mean(own, METRIC_PODS_UNPLACEABLE) - variant_mean(baseline, METRIC_PODS_UNPLACEABLE), 0);
}

/* A candidate that serves every pod ranks ahead of all that do not. Among the others, times are comparable only
 * between candidates with equally many unserved pods. Any other objective is comparable as long as no more pods are
 * unserved than with the baseline. */
static double unserved_penalty(const struct search *search, const struct candidate *candidate)
{
    double unserved = unserved_pods(search, candidate), allowed = unserved_pods(search, search->candidates.items);
    for (size_t i = 0; i < search->objective_count; i++)
        allowed = metric_info(search->objectives[i].metric)->timing == NOT_A_TIMING ? allowed : 0;
    return unserved > 0 && search_penalizes_unserved(search) ? 1 + MAX(unserved - allowed, 0) : 0;
}

static void assess(const struct search *search, struct candidate *candidate)
{
    const struct stored_variant *measured = &candidate->variant->measured;
    for (size_t i = 0; i < search->objective_count; i++) {
        double mean = variant_mean(measured, search->objectives[i].metric);
        candidate->costs[i] = isnan(mean) ? INFINITY : -search->objectives[i].direction * mean;
    }
    candidate->unserved = unserved_penalty(search, candidate);
    candidate->violation = 0;
    FOR_EACH (requirement, search->requirements) {
        double mean = variant_mean(measured, requirement->metric) /
                      (1 - search->held_out_shares[metric_info(requirement->metric)->summation]);
        if (requirement_obstacle_of(requirement, measured) != OBSTACLE_NONE || isnan(mean))
            candidate->violation += 1e9 * (1 + variant_unserved(measured));
        else if (!requirement_accepts(requirement, mean))
            candidate->violation +=
                1e-9 + fabs(mean - requirement->bound) / (requirement->bound != 0 ? fabs(requirement->bound) : 1);
    }
}

/* Runs and assesses the candidates that have been proposed since the last call. */
static bool try_proposed(struct search *search, struct error *err)
{
    variant_array variants = {0};
    FOR_EACH (candidate, search->candidates) {
        size_t number = (size_t)(candidate - search->candidates.items);
        if (!candidate->variant)
            vec_push(&variants, candidate->variant = load(search, number ? FORMAT("candidate %zu", number) : "baseline",
                                                          candidate, err));
    }
    bool done = !failed(err) && experiment_runner_run(search->runner, variants.items, variants.count, search->seeds);
    for (size_t i = search->candidates.count - variants.count; done && i < search->candidates.count; i++) {
        assess(search, &search->candidates.items[i]);
        done = experiment_runner_check_answered(search->candidates.items[i].variant, err);
    }
    vec_free(&variants);
    return done;
}

static bool beats(const struct candidate *a, const struct candidate *b)
{
    if (a->unserved != b->unserved)
        return a->unserved < b->unserved;
    if (a->violation != b->violation)
        return a->violation < b->violation;
    for (size_t i = 0; i < OBJECTIVE_LIMIT; i++)
        if (a->costs[i] != b->costs[i])
            return a->costs[i] < b->costs[i];
    return a->changes < b->changes;
}

const struct candidate *search_best(const struct search *search)
{
    const struct candidate *best = search->candidates.items;
    FOR_EACH (candidate, search->candidates)
        best = candidate->variant && beats(candidate, best) ? candidate : best;
    return best;
}

bool search_is_on_front(const struct search *search, const struct candidate *candidate)
{
    FOR_EACH (other, search->candidates)
        if (other->variant && beats(other, candidate) &&
            (other->unserved < candidate->unserved || other->costs[1] <= candidate->costs[1]))
            return false;
    return candidate->variant && candidate->violation == 0;
}

static void propose_all(struct search *search, struct candidate candidate, size_t parameter)
{
    if (parameter == search->parameters.count)
        propose(search, candidate, SIZE_MAX);
    for (size_t value = 0;
         parameter < search->parameters.count && value < search->parameters.items[parameter].values.count; value++) {
        candidate.choices[parameter] = (uint16_t)value;
        propose_all(search, candidate, parameter + 1);
    }
}

static void propose_sample(struct search *search)
{
    /* Try each scoring strategy by itself first, since that is the change that most often matters. */
    for (size_t i = 0; i < search->parameters.count; i++) {
        struct candidate candidate = unchanged(search);
        for (candidate.choices[i] = 0;
             search->parameters.items[i].is_strategy && candidate.choices[i] < search->parameters.items[i].values.count;
             candidate.choices[i]++)
            propose(search, candidate, SIZE_MAX);
    }
    gsl_qrng *sobol = gsl_qrng_alloc(gsl_qrng_sobol, (unsigned)search->parameters.count);
    for (size_t draw = 0; draw < search->max_candidates; draw++) {
        double point[PARAMETER_LIMIT];
        struct candidate candidate = {0};
        gsl_qrng_get(sobol, point);
        for (size_t i = 0; i < search->parameters.count; i++)
            candidate.choices[i] = (uint16_t)(point[i] * (double)search->parameters.items[i].values.count);
        propose(search, candidate, search->max_candidates * 2 / 5);
    }
    gsl_qrng_free(sobol);
}

/* Returns the best candidate or, with two objectives, a random one on the Pareto front. */
static struct candidate choose_parent(const struct search *search, gsl_rng *rng)
{
    const struct candidate *parent = search_best(search);
    size_t seen = 0;
    FOR_EACH (candidate, search->candidates)
        if (search->objective_count > 1 && search_is_on_front(search, candidate) && !gsl_rng_uniform_int(rng, ++seen))
            parent = candidate;
    return *parent;
}

/* Proposes random neighbours of a parent until there are `max` candidates. The steps grow with the number of draws,
 * as the nearby candidates are used up. */
static void propose_steps(struct search *search, size_t max, gsl_rng *rng)
{
    struct candidate parent = {0};
    for (size_t draw = 0, proposed = 0; draw < DRAWS_PER_BATCH && search->candidates.count < max; draw++) {
        if (proposed != search->candidates.count)
            parent = choose_parent(search, rng);
        proposed = search->candidates.count;
        struct candidate candidate = parent;
        for (size_t mutations = 1 + gsl_rng_uniform_int(rng, 2 + draw / 100); mutations; mutations--) {
            size_t parameter = gsl_rng_uniform_int(rng, search->parameters.count),
                   count = search->parameters.items[parameter].values.count;
            long reach = (long)(count / 3 + draw / 100 + 1),
                 choice = candidate.choices[parameter] - reach + (long)gsl_rng_uniform_int(rng, 2 * (size_t)reach + 1);
            candidate.choices[parameter] = (uint16_t)CLAMP(choice, 0, (long)count - 1);
        }
        propose(search, candidate, max);
    }
}

/* Steps from the best candidates in batches. Then tries, for each parameter, to put the user's own value back. */
static bool improve(struct search *search, struct error *err)
{
    size_t max = search->max_candidates - MIN(search->parameters.count, search->max_candidates / 6), before = 0;
    gsl_rng *rng = random_stream(search->seeds.first, "search");
    bool done = true;
    while (done && before != search->candidates.count) {
        before = search->candidates.count;
        propose_steps(search, MIN(before + BATCH, max), rng);
        done = try_proposed(search, err);
    }
    gsl_rng_free(rng);
    for (size_t i = 0; done && i < search->parameters.count; i++) {
        struct candidate simpler = *search_best(search);
        simpler.choices[i] = (uint16_t)search->parameters.items[i].current;
        propose(search, simpler, SIZE_MAX);
        done = try_proposed(search, err);
    }
    return done;
}

static void refuse_unknown(const struct search *search, enum metric metric, struct error *err)
{
    if (variant_lacks_metric(&search->candidates.items[0].variant->measured, metric))
        metric_refuse_unknown(metric, err);
}

bool search_run(struct search *search, struct error *err)
{
    propose(search, unchanged(search), SIZE_MAX);
    if (!try_proposed(search, err))
        return false;
    for (size_t i = 0; i < search->objective_count; i++)
        refuse_unknown(search, search->objectives[i].metric, err);
    FOR_EACH (requirement, search->requirements)
        refuse_unknown(search, requirement->metric, err);
    double grid = 1;
    FOR_EACH (parameter, search->parameters)
        grid *= (double)parameter->values.count;
    bool fits_budget = grid <= (double)search->max_candidates;
    if (fits_budget)
        propose_all(search, unchanged(search), 0);
    else
        propose_sample(search);
    return try_proposed(search, err) && (fits_budget || improve(search, err));
}
