/* SelectorSpread. Mirrors pkg/scheduler/algorithm/priorities/selector_spreading.go of Kubernetes 1.11. Its score
 * from 0 to 10 is multiplied by ten, so the same nodes tie as in that version. See Score and NormalizeScore there. */
#include "plugins/registry.h"
#include "sched/cycle.h"

struct siblings {
    symbol namespace;
    LIST(const struct selector *) selectors;
};

struct state {
    const bool *reads_current_labels;
    VEC(const struct domain_counter *) counters; /* By spec. */
    const struct domain_counter *counter;        /* The counter for this cycle's pod. */
    VEC(int64_t) zone_sums;
    VEC(size_t) zone_of; /* By feasible node. */
};

static const void *configure(struct read_context *in, const struct doc *arguments)
{
    bool current = field_bool(doc_get(arguments, "currentZoneLabels"), false, in->err);
    return arena_copy(&in->catalog->arena, &current, sizeof current);
}

static void stop(void *context)
{
    struct state *state = context;
    vec_free(&state->counters);
    vec_free(&state->zone_sums);
    vec_free(&state->zone_of);
}

static int count_sibling(const void *argument, const struct pod_spec *spec)
{
    const struct siblings *siblings = argument;
    FOR_EACH (selector, siblings->selectors)
        if (spec->namespace == siblings->namespace && selector_matches(*selector, spec->labels))
            return 1;
    return 0;
}

static const struct domain_counter *make_domain_counter(struct cluster *cluster, const struct pod_spec *spec)
{
    struct siblings *siblings = arena_new(&cluster->arena, struct siblings, 1);
    struct domain_counter_rule rule = {
        .grouping = GROUP_BY_NODE, .skips_terminating = true, .count_pod = count_sibling, .pod_argument = siblings};
    VEC(const struct selector *) found = {0};
    FOR_EACH (group, cluster->objects->groups) {
        if (group->namespace == spec->namespace && group->selector.requirements.count &&
            selector_matches(&group->selector, spec->labels)) {
            vec_push(&found, &group->selector);
            rule.identity = hash_address(rule.identity, group);
        }
    }
    if (spec->labels.count && pod_spec_is_spread_with_owner(spec)) {
        struct selector own = pod_spec_owner_selector(&cluster->arena, spec);
        vec_push(&found, arena_copy(&cluster->arena, &own, sizeof own));
        rule.identity = selector_hash(hash_address(rule.identity, spec->namespace), &own);
    }
    siblings->namespace = spec->namespace;
    arena_keep(&cluster->arena, &siblings->selectors, &found);
    return topology_counts_counter(cluster->topology_counts, &rule);
}

static enum score_plan pre_score(void *context, struct cycle *cycle)
{
    struct state *state = context;
    const struct pod_spec *spec = cycle->pod->spec;
    vec_cover(&state->counters, spec->index);
    if (!state->counters.items[spec->index])
        state->counters.items[spec->index] = make_domain_counter(cycle->cluster, spec);
    state->counter = state->counters.items[spec->index];
    return state->counter->total ? SCORE_EACH_NODE : SCORE_UNIFORM;
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    return domain_counter_at(((struct state *)state)->counter, node);
}

/* 0 for a node without a zone. */
static uint64_t zone_key(const struct state *state, const struct catalog *catalog, const struct node *node)
{
    symbol zone = *state->reads_current_labels ? node->zone : labels_get(node->spec->labels, catalog->known.beta_zone);
    symbol region =
        *state->reads_current_labels ? node->region : labels_get(node->spec->labels, catalog->known.beta_region);
    return (zone && *zone) || (region && *region) ? hash_address(hash_address(0, region), zone) : 0;
}

static double out_of_ten(int64_t count, int64_t highest)
{
    return highest ? 10.0 * ((double)(highest - count) / (double)highest) : 10.0;
}

static void normalize(void *context, const struct cycle *cycle, int64_t *scores, size_t count)
{
    static const double zone_weight = 2.0 / 3.0;
    struct state *state = context;
    struct map zones = {0};
    int64_t highest = score_range_of(scores, count).highest, highest_zone = 0;
    map_number(&zones, 0);
    state->zone_of.count = state->zone_sums.count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t zone = map_number(&zones, zone_key(state, cycle->cluster->catalog,
                                                  cycle->cluster->order.items[cycle_feasible(cycle).items[i]]));
        vec_push(&state->zone_of, zone);
        while (state->zone_sums.count <= zone)
            vec_push(&state->zone_sums, 0);
        state->zone_sums.items[zone] += scores[i];
        highest_zone = zone ? MAX(highest_zone, state->zone_sums.items[zone]) : highest_zone;
    }
    for (size_t i = 0; i < count; i++) {
        size_t zone = state->zone_of.items[i];
        double result = out_of_ten(scores[i], highest);
        if (zone)
            result =
                result * (1.0 - zone_weight) + zone_weight * out_of_ten(state->zone_sums.items[zone], highest_zone);
        scores[i] = 10 * (int64_t)result;
    }
    map_free(&zones);
}

const struct plugin plugin_selector_spread = {
    .name = "SelectorSpread",
    .summary = "Kubernetes 1.11's spreading of a Service's or controller's pods",
    .arguments = NAMES("currentZoneLabels"),
    .points = AT(PRE_SCORE) | AT(SCORE),
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start_with_configured,
    .stop = stop,
    .pre_score = pre_score,
    .score = score,
    .normalize = normalize,
};
