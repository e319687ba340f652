/* Reads the rules for random node failures, and draws each node's failures from an exponential distribution. */
#include "modules/node_lifecycle/random_failures.h"

#include <gsl/gsl_cdf.h>

#define FAILURE_LIMIT 1e7

static const struct key rule_keys[] = {
    DURATION_KEY("mtbf", struct random_failures, mean_between_us, NULL, "the mean time for which one node stays up",
                 .is_required = true, .min = 1, .choices = NAMES("30d")),
    DURATION_KEY("repair", struct random_failures, repair_us, NULL, "how long a node stays down", .is_required = true),
    INCLUDE_KEYS(node_choice_keys),
    {0},
};

const struct key random_failure_keys[] = {
    {"random", KEY_MAP, NULL, "a rule for random failures, or a list of rules", .keys = rule_keys,
     .items = EACH_IS(KEY_MAP, .keys = rule_keys)},
    {0},
};

/* The state of one rule for one node. */
struct failing_node {
    struct machine *machine;
    const struct random_failures *rule;
    uint64_t random_bits;
    bool is_running;
    struct timer timer;
};

static struct random_failures read_rule(const struct module_loading *loading, const struct doc *doc)
{
    struct random_failures rule = {node_choice_read(loading, doc, rule_keys)};
    keys_read(rule_keys, doc, &rule, loading->in->err);
    if (!scenario_sources_end_us(loading->scenario))
        warnings_add(loading->in->warnings,
                     "no node fails by chance, as the window is empty; give it a length with --until");
    return rule;
}

/* Returns about how many failures the rule causes in the window. */
static double expected_failures(const struct scenario *scenario, const struct random_failures *rule)
{
    double nodes = 0;
    FOR_EACH (node, scenario->nodes)
        nodes += node_choice_matches(&rule->nodes, scenario->catalog, *node);
    FOR_EACH (pool, scenario->fleet->pools)
        if (node_choice_matches(&rule->nodes, scenario->catalog, pool->node_templates.items[0]))
            nodes += (double)pool->traced_count;
    return nodes * (double)scenario_sources_end_us(scenario) /
           ((double)rule->mean_between_us + (double)rule->repair_us);
}

random_failure_rules random_failures_read(const struct module_loading *loading)
{
    struct read_context *in = loading->in;
    const struct doc *setting = doc_at(loading->document, "failures.random");
    VEC(struct random_failures) found = {0};
    if (setting && setting->kind != DOC_LIST && field_map(setting, in->err))
        vec_push(&found, read_rule(loading, setting));
    DOC_EACH (rule, setting && setting->kind == DOC_LIST ? setting : NULL)
        if (field_map(rule, in->err))
            vec_push(&found, read_rule(loading, rule));
    double failures = 0;
    FOR_EACH (rule, found)
        failures += expected_failures(loading->scenario, rule);
    check_run_size(in, setting, failures, FAILURE_LIMIT, "random node failures",
                   "mtbf is the mean time for which one node stays up; lengthen it, or shorten the window");
    random_failure_rules rules;
    arena_keep(&in->catalog->arena, &rules, &found);
    return rules;
}

static void on_failure(struct world *world, struct timer *timer);

/* Sets the timer for the node's next failure after `from_us`, unless that falls after the end of the window. */
static void draw_next(struct world *world, struct failing_node *node, int64_t from_us)
{
    node->random_bits = hash_mix(node->random_bits, 1);
    double gap_us = gsl_cdf_exponential_Pinv(hash_fraction(node->random_bits), (double)node->rule->mean_between_us);
    int64_t time_us = time_after(from_us, 1 + (int64_t)gap_us);
    world_set_timer(world, &node->timer,
                    time_us <= scenario_sources_end_us(world_scenario(world)) ? time_us : TIME_NEVER, EVENT_NODE_CHANGE,
                    on_failure);
}

static void on_failure(struct world *world, struct timer *timer)
{
    struct failing_node *node = TIMER_OWNER(timer, struct failing_node, timer);
    int64_t repaired_us = time_after(world_now_us(world), node->rule->repair_us);
    world_note_progress(world);
    world_fail_node(world, node->machine, repaired_us);
    draw_next(world, node, repaired_us);
}

void failure_source_note(struct failure_source *source, const struct machine *machine)
{
    struct world *world = source->world;
    const struct node *node = machine->node;
    if (!source->rules.count)
        return;
    if (node->id == source->by_node.count)
        vec_push(&source->by_node, arena_new(world_arena(world), struct failing_node, source->rules.count));
    for (size_t i = 0; i < source->rules.count; i++) {
        struct failing_node *failing = &source->by_node.items[node->id][i];
        bool runs = machine->exists &&
                    node_choice_matches(&source->rules.items[i].nodes, world_scenario(world)->catalog, node->spec);
        if (runs == failing->is_running)
            continue;
        uint64_t random_bits = hash_mix(hash_mix(hash_text(world_seed(world), "failures"), node->name_hash),
                                        (uint64_t)world_now_us(world) + i);
        *failing = (struct failing_node){world_machine(world, node), &source->rules.items[i], random_bits, runs};
        if (runs)
            draw_next(world, failing, world_now_us(world));
    }
}
