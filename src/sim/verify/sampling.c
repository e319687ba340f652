/* Reconstructs the samples of findNodesThatPassFilters, in pkg/scheduler/schedule_one.go, and the order of
 * pkg/scheduler/backend/cache/node_tree.go. */
#include "sim/verify/sampling.h"

#include <math.h>

#define NOISE 0.03
/* Like nodes often lie together, so a sample misses all the best ones far more often than chance would have it. */
#define CLUMPED_SHARE 0.15

enum { ORDER_TEST_BINDINGS = 1000, MOST_RUNS_TRIED = 160 };

double log_chance_with_noise(double chance, size_t feasible)
{
    return log((1 - NOISE) * chance + NOISE / (double)feasible);
}

static double chance_of_missing(size_t feasible, size_t run_length, size_t nodes)
{
    double left_out = 1 - (double)run_length / (double)feasible;
    if (!nodes || nodes > feasible - run_length)
        return !nodes;
    return (1 - CLUMPED_SHARE) * pow(left_out, (double)nodes) + CLUMPED_SHARE * pow(left_out, sqrt((double)nodes));
}

double chance_by_rank(size_t feasible, size_t run_length, size_t better, size_t tied)
{
    return (chance_of_missing(feasible, run_length, better) - chance_of_missing(feasible, run_length, better + tied)) /
           (double)tied;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct node *const *)a)->name, (*(struct node *const *)b)->name);
}

static int compare_ages(const void *a, const void *b)
{
    int64_t left = (*(struct node *const *)a)->spec->created_s, right = (*(struct node *const *)b)->spec->created_s;
    return left != right ? COMPARE(left, right) : compare_names(a, b);
}

static const struct ordered_nodes *nodes_in_order(struct sampler *sampler, enum node_order order)
{
    const struct cluster *cluster = sampler->cluster;
    struct ordered_nodes *ordered = &sampler->orders[order];
    if (ordered->node_version == cluster->node_version)
        return ordered;
    ordered->node_version = cluster->node_version;
    vec_cover(&ordered->positions, cluster->order.count);
    ordered->positions.count = cluster->order.count;
    node_array sorted = {0};
    FOR_EACH (zone, cluster->zones) {
        sorted.count = 0;
        vec_append(&sorted, zone->nodes);
        if (order != ORDER_AS_SEEN)
            vec_sort(&sorted, order == ORDER_BY_AGE ? compare_ages : compare_names);
        for (size_t i = 0; i < sorted.count; i++)
            ordered->positions.items[zone->nodes.items[i]->position] = sorted.items[i]->position;
    }
    vec_free(&sorted);
    return ordered;
}

static void load_in_order(struct sampler *sampler, enum node_order order, const struct node *chosen,
                          const struct node_ranking *ranking)
{
    const struct ordered_nodes *ordered = nodes_in_order(sampler, order);
    size_t count = ordered->positions.count, start = 0;
    vec_cover(&sampler->by_position, count);
    memset(sampler->by_position.items, -1, count * sizeof *sampler->by_position.items);
    FOR_EACH (position, ranking->feasible)
        sampler->by_position.items[*position] = ranking->totals[*position];
    while (ordered->positions.items[start] != chosen->position)
        start++;
    sampler->ring.count = sampler->totals.count = 0;
    sampler->run_length = ranking->sample_size;
    for (size_t i = start; i < start + count; i++) {
        uint32_t position = ordered->positions.items[i < count ? i : i - count];
        if (sampler->by_position.items[position] < 0)
            continue;
        vec_push(&sampler->ring, position);
        vec_push(&sampler->totals, sampler->by_position.items[position]);
    }
}

void sampler_load(struct sampler *sampler, const struct node *chosen, const struct node_ranking *ranking)
{
    load_in_order(sampler, sampler->order == ORDER_UNKNOWN ? ORDER_AS_SEEN : sampler->order, chosen, ranking);
}

position_list sampler_run(struct sampler *sampler, size_t before)
{
    sampler->run.count = 0;
    for (size_t i = 0; i < sampler->run_length; i++)
        vec_push(&sampler->run, sampler->ring.items[i < before ? sampler->ring.count - before + i : i - before]);
    return (position_list){sampler->run.items, sampler->run.count};
}

struct rivals {
    size_t better, tied;
};

static void count_rival(const struct sampler *sampler, size_t index, int sign, struct rivals *rivals)
{
    rivals->better += (size_t)(sign * (sampler->totals.items[index] > sampler->totals.items[0]));
    rivals->tied += (size_t)(sign * (sampler->totals.items[index] == sampler->totals.items[0]));
}

struct sweep {
    double chance;
    size_t likeliest; /* The middle one of the runs with the fewest better nodes. */
};

/* Goes through all the runs that hold the chosen node. It takes the totals that the nodes have among all that fit,
 * which is not exact, because some plugins scale their scores within the sample. */
static struct sweep sweep_runs(const struct sampler *sampler)
{
    struct rivals rivals = {0};
    size_t length = sampler->run_length, fewest = SIZE_MAX, first = 0, last = 0;
    double wins = 0;
    for (size_t i = 0; i < length; i++)
        count_rival(sampler, i, 1, &rivals);
    for (size_t before = 0; before < length; before++) {
        wins += rivals.better ? 0 : 1 / (double)rivals.tied;
        first = rivals.better < fewest ? before : first;
        last = rivals.better < fewest || (rivals.better == fewest && last + 1 == before) ? before : last;
        fewest = MIN(fewest, rivals.better);
        count_rival(sampler, length - 1 - before, -1, &rivals);
        count_rival(sampler, sampler->ring.count - 1 - before, 1, &rivals);
    }
    return (struct sweep){wins / (double)sampler->ring.count, (first + last) / 2};
}

static bool wins_run(struct sampler *sampler, struct pipeline *pipeline, size_t before)
{
    struct score_table table = pipeline_score_sample(pipeline, sampler_run(sampler, before));
    FOR_EACH (position, table.nodes)
        if (table.totals[*position] > table.totals[sampler->ring.items[0]])
            return false;
    return true;
}

bool sampler_allows(struct sampler *sampler, struct pipeline *pipeline, bool is_thorough)
{
    if (sampler->order == ORDER_UNKNOWN) {
        struct rivals rivals = {0};
        for (size_t i = 0; i < sampler->ring.count; i++)
            count_rival(sampler, i, 1, &rivals);
        return rivals.better <= sampler->ring.count - sampler->run_length;
    }
    if (wins_run(sampler, pipeline, sweep_runs(sampler).likeliest))
        return true;
    for (size_t before = 0; is_thorough && before < sampler->run_length;
         before += 1 + sampler->run_length / MOST_RUNS_TRIED)
        if (wins_run(sampler, pipeline, before))
            return true;
    return false;
}

void sampler_init(struct sampler *sampler, struct follower *follower)
{
    *sampler = (struct sampler){follower->playback.cluster};
    /* An extender's scores for a sample cannot be had without calling it again. */
    FOR_EACH (profile, follower->scenario->config->profiles)
        sampler->order = profile->extenders_choose ? ORDER_UNKNOWN : sampler->order;
    if (sampler->order == ORDER_UNKNOWN)
        return;
    double fits[ORDER_UNKNOWN + 1] = {0};
    step_positions picked = follower_pick_bindings(follower, ORDER_TEST_BINDINGS);
    FOR_EACH (position, picked) {
        struct binding binding = follower_seek_binding(follower, *position);
        struct node_ranking ranking = binding.node
                                          ? pipeline_rank_node(binding.pipeline, &binding.question, binding.node)
                                          : (struct node_ranking){0};
        size_t feasible = ranking.feasible.count;
        if (ranking.sample_size == feasible)
            continue;
        for (enum node_order order = 0; order < ORDER_UNKNOWN; order++) {
            load_in_order(sampler, order, binding.node, &ranking);
            fits[order] += log_chance_with_noise(sweep_runs(sampler).chance, feasible);
        }
        fits[ORDER_UNKNOWN] += log_chance_with_noise(
            chance_by_rank(feasible, ranking.sample_size, ranking.better, feasible - ranking.better - ranking.worse),
            feasible);
    }
    /* Another order must be ten times as likely, or about that, to take the place of an earlier one. */
    for (enum node_order order = 1; order <= ORDER_UNKNOWN; order++)
        sampler->order = fits[order] > fits[sampler->order] + G_LN10 ? order : sampler->order;
    vec_free(&picked);
}

void sampler_free(struct sampler *sampler)
{
    for (enum node_order order = 0; order < ORDER_UNKNOWN; order++)
        vec_free(&sampler->orders[order].positions);
    vec_free(&sampler->ring);
    vec_free(&sampler->totals);
    vec_free(&sampler->by_position);
    vec_free(&sampler->run);
}
