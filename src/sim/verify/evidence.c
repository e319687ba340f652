/* Stores by how much each plugin preferred other nodes to the chosen one, and finds the chance of the choices under
 * given weights. */
#include "sim/verify/evidence.h"

#include <math.h>

enum { RUNS_PER_CHOICE = 12, FEWEST_CHOICES = 600, MOST_CHOICES = 3000, NODES_IN_ALL_CHOICES = 6000000 };

/* A gain counts as clear if it is this many standard errors, by Vuong's test, and at least this large. */
#define CLEAR_STANDARD_ERRORS 3.5
#define CLEAR_GAIN 12.0

/* One binding. It has a contest for each of some samples that the scheduler could have scored. */
struct choice {
    size_t feasible, run_length, contests;
    bool is_by_rank; /* Its one contest has all the nodes that fit, although the scheduler sampled. */
};

/* The ends of a sample's items in the two arrays. They begin at the ends of the contest before. */
struct contest {
    size_t rivals_end, trailing_end;
};

/* Nodes that beat the chosen one under some weights. */
struct rival {
    int8_t leads[SCORER_LIMIT];
    uint16_t count;
};

/* Nodes that never beat it unless a rival does too. They tie with it if none of these plugins has a weight. */
struct trailing_rivals {
    uint32_t plugins, count;
};

static void add_trailing(struct evidence *evidence, size_t begin, const struct rival *rival)
{
    uint32_t plugins = 0;
    for (size_t i = 0; i < evidence->scorer_count; i++)
        plugins |= (uint32_t)(rival->leads[i] != 0) << i;
    while (begin < evidence->trailing.count && evidence->trailing.items[begin].plugins != plugins)
        begin++;
    if (begin == evidence->trailing.count)
        vec_push(&evidence->trailing, (struct trailing_rivals){plugins});
    evidence->trailing.items[begin].count += rival->count;
}

static bool covers(const struct rival *high, const struct rival *low)
{
    bool is_at_least = true;
    for (size_t i = 0; i < SCORER_LIMIT; i++)
        is_at_least &= high->leads[i] >= low->leads[i];
    return is_at_least;
}

/* Keeps only the rivals that no other covers, unless each must be counted. */
static void add_rival(struct evidence *evidence, struct contest begin, const struct rival *rival, bool keeps_all)
{
    if (covers(&(struct rival){0}, rival)) {
        add_trailing(evidence, begin.trailing_end, rival);
        return;
    }
    for (size_t i = evidence->rivals.count; !keeps_all && i-- > begin.rivals_end;) {
        struct rival *other = &evidence->rivals.items[i];
        if (covers(other, rival) && covers(rival, other) && other->count < UINT16_MAX) {
            other->count++;
            return;
        }
        if (covers(other, rival)) {
            add_trailing(evidence, begin.trailing_end, rival);
            return;
        }
        if (covers(rival, other)) {
            add_trailing(evidence, begin.trailing_end, other);
            *other = evidence->rivals.items[--evidence->rivals.count];
        }
    }
    vec_push(&evidence->rivals, *rival);
}

static void add_contest(struct evidence *evidence, struct score_table table, const struct node *chosen)
{
    struct contest begin = {evidence->rivals.count, evidence->trailing.count};
    size_t count = table.nodes.count, own = 0;
    while (table.nodes.items[own] != chosen->position)
        own++;
    for (size_t node = 0; node < count; node++) {
        struct rival rival = {.count = 1};
        for (size_t i = 0; i < evidence->scorer_count; i++)
            rival.leads[i] = (int8_t)(table.scores[i * count + node] - table.scores[i * count + own]);
        add_rival(evidence, begin, &rival, vec_last(&evidence->choices).is_by_rank);
    }
    vec_push(&evidence->contests, (struct contest){evidence->rivals.count, evidence->trailing.count});
    vec_last(&evidence->choices).contests++;
}

static void add_choice(struct evidence *evidence, struct sampler *sampler, struct binding binding)
{
    struct node_ranking ranking =
        binding.node ? pipeline_rank_node(binding.pipeline, &binding.question, binding.node) : (struct node_ranking){0};
    bool is_sampled = ranking.sample_size < ranking.feasible.count;
    vec_push(&evidence->choices,
             (struct choice){ranking.fits ? ranking.feasible.count : MAX(sampler->cluster->order.count, 1),
                             ranking.sample_size, .is_by_rank = is_sampled && sampler->order == ORDER_UNKNOWN});
    evidence->is_by_rank |= vec_last(&evidence->choices).is_by_rank;
    if (!ranking.fits)
        return;
    sampler_load(sampler, binding.node, &ranking);
    if (!is_sampled || sampler->order == ORDER_UNKNOWN) {
        position_list all = {sampler->ring.items, sampler->ring.count};
        add_contest(evidence, pipeline_score_sample(binding.pipeline, all), binding.node);
        return;
    }
    for (size_t i = 0; i < RUNS_PER_CHOICE; i++) {
        position_list run = sampler_run(sampler, (2 * i + 1) * ranking.sample_size / (2 * (size_t)RUNS_PER_CHOICE));
        add_contest(evidence, pipeline_score_sample(binding.pipeline, run), binding.node);
    }
}

static void sum_up(struct evidence *evidence)
{
    FOR_EACH (choice, evidence->choices)
        evidence->hash = hash_mix(hash_mix(evidence->hash, choice->feasible), choice->run_length);
    FOR_EACH (rival, evidence->rivals) {
        for (size_t i = 0; i < evidence->scorer_count; i++) {
            evidence->telling |= (uint64_t)(rival->leads[i] != 0) << i;
            evidence->hash =
                rival->leads[i] ? hash_mix(evidence->hash, i << 8 | (uint8_t)rival->leads[i]) : evidence->hash;
        }
    }
    FOR_EACH (trailing, evidence->trailing) {
        evidence->telling |= trailing->plugins;
        evidence->hash = hash_mix(evidence->hash, (uint64_t)trailing->plugins << 32 | trailing->count);
    }
}

void evidence_gather(struct evidence *evidence, const struct scenario *scenario)
{
    const struct profile *profile = scenario->config->default_profile;
    *evidence = (struct evidence){0};
    for (size_t i = 0; i < profile->points[POINT_SCORE].count; i++) {
        const struct plugin *plugin = profile->plugins[profile->points[POINT_SCORE].slots[i]].plugin;
        if (plugin->score)
            evidence->scorers[evidence->scorer_count++] = plugin->name;
    }
    struct follower follower;
    struct sampler sampler;
    follower_init(&follower, scenario);
    sampler_init(&sampler, &follower);
    size_t limit = NODES_IN_ALL_CHOICES / follower.recording->nodes.count;
    step_positions picked = follower_pick_bindings(&follower, CLAMP(limit, FEWEST_CHOICES, MOST_CHOICES));
    FOR_EACH (position, picked)
        add_choice(evidence, &sampler, follower_seek_binding(&follower, *position));
    sum_up(evidence);
    vec_free(&picked);
    sampler_free(&sampler);
    follower_free(&follower);
}

void evidence_free(struct evidence *evidence)
{
    vec_free(&evidence->choices);
    vec_free(&evidence->contests);
    vec_free(&evidence->rivals);
    vec_free(&evidence->trailing);
}

/* The weights that are not 0, of the plugins that tell. */
struct active_weights {
    size_t count, places[SCORER_LIMIT];
    int64_t weights[SCORER_LIMIT];
    uint32_t plugins;
};

static double chance_in_contest(const struct evidence *evidence, const struct choice *choice, size_t index,
                                const struct active_weights *active)
{
    struct contest begin = index ? evidence->contests.items[index - 1] : (struct contest){0},
                   end = evidence->contests.items[index];
    size_t better = 0, tied = 0;
    for (size_t at = begin.rivals_end; at < end.rivals_end; at++) {
        const struct rival *rival = &evidence->rivals.items[at];
        int64_t lead = 0;
        for (size_t i = 0; i < active->count; i++)
            lead += active->weights[i] * rival->leads[active->places[i]];
        if (lead > 0 && !choice->is_by_rank)
            return 0;
        better += lead > 0 ? rival->count : 0;
        tied += lead == 0 ? rival->count : 0;
    }
    for (size_t at = begin.trailing_end; at < end.trailing_end; at++)
        tied += evidence->trailing.items[at].plugins & active->plugins ? 0 : evidence->trailing.items[at].count;
    return choice->is_by_rank ? chance_by_rank(choice->feasible, choice->run_length, better, tied)
                              : (double)choice->run_length / (double)(choice->feasible * choice->contests * tied);
}

double evidence_weigh(const struct evidence *evidence, const struct weights *weights, double *each)
{
    struct active_weights active = {0};
    FOR_EACH_BIT (place, evidence->telling) {
        if (!weights->of[place])
            continue;
        active.plugins |= 1U << place;
        active.places[active.count] = place;
        active.weights[active.count++] = weights->of[place];
    }
    double total = 0;
    size_t contest = 0;
    FOR_EACH (choice, evidence->choices) {
        double chance = 0;
        for (size_t i = 0; i < choice->contests; i++)
            chance += chance_in_contest(evidence, choice, contest++, &active);
        double logarithm = log_chance_with_noise(chance, choice->feasible);
        total += logarithm;
        if (each)
            *each++ = logarithm;
    }
    return total;
}

bool is_clearly_better(const double *first, const double *second, size_t count)
{
    double gain = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        gain += first[i] - second[i];
        squares += (first[i] - second[i]) * (first[i] - second[i]);
    }
    return gain >= CLEAR_GAIN && gain >= CLEAR_STANDARD_ERRORS * sqrt(squares);
}
