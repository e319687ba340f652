/* Works out a spec's spread constraints, and sets up their counters. Mirrors common.go in
 * pkg/scheduler/framework/plugins/podtopologyspread, and DefaultSelector in
 * pkg/scheduler/framework/plugins/helper/spread.go. */
#include "plugins/topology/spread_plan.h"

struct counted_pods {
    symbol namespace;
    struct selector selector;
};

struct eligible_nodes {
    symbol_list keys;
    /* NULL if nodeAffinityPolicy is Ignore, or the pod requires nothing. */
    const struct node_affinity *affinity;
    const toleration_list *tolerations; /* NULL if nodeTaintsPolicy is Ignore. */
};

static int count_pod(const void *argument, const struct pod_spec *spec)
{
    const struct counted_pods *counted = argument;
    return spec->namespace == counted->namespace && !selector_is_empty(&counted->selector) &&
           selector_matches(&counted->selector, spec->labels);
}

static bool selects_node(const void *argument, const struct node *node)
{
    const struct eligible_nodes *eligible = argument;
    FOR_EACH (key, eligible->keys)
        if (!labels_get(node->spec->labels, *key))
            return false;
    return (!eligible->affinity || node_affinity_allows(eligible->affinity, node->spec)) &&
           (!eligible->tolerations ||
            !taints_untolerated(node->taints, EFFECTS_DO_NOT_SCHEDULE, *eligible->tolerations));
}

static uint64_t eligibility_hash(uint64_t hash, const struct eligible_nodes *eligible)
{
    FOR_EACH (key, eligible->keys)
        hash = hash_address(hash, *key);
    if (eligible->affinity)
        hash = node_affinity_hash(hash, eligible->affinity);
    return eligible->tolerations ? tolerations_hash(hash, *eligible->tolerations) : hash;
}

static struct spread_rule make_rule(struct cluster *cluster, const struct pod_spec *spec,
                                    struct spread_constraint constraint, symbol_list keys)
{
    bool by_host = !constraint.hard && constraint.topology_key == cluster->catalog->known.hostname;
    struct counted_pods counted = {spec->namespace, constraint.selector};
    struct eligible_nodes eligible = {
        .keys = keys,
        .affinity = constraint.honors_affinity && node_affinity_has_requirements(&spec->node_affinity)
                        ? &spec->node_affinity
                        : NULL,
        .tolerations = constraint.honors_taints ? &spec->tolerations : NULL,
    };
    struct domain_counter_rule rule = {
        .identity = selector_hash(hash_address(0, spec->namespace), &constraint.selector),
        .grouping = by_host ? GROUP_BY_NODE : GROUP_BY_LABEL,
        .key = by_host ? NULL : constraint.topology_key,
        .skips_terminating = true,
        .unlabelled_as_empty = !keys.count,
        .tracks_min = constraint.hard,
        .count_pod = count_pod,
        .pod_argument = arena_copy(&cluster->arena, &counted, sizeof counted),
    };
    if (!by_host) {
        rule.node_identity = eligibility_hash(1, &eligible);
        rule.selects_node = selects_node;
        rule.node_argument = arena_copy(&cluster->arena, &eligible, sizeof eligible);
    }
    return (struct spread_rule){
        .constraint = constraint,
        .topology = topology_counts_topology(cluster->topology_counts, GROUP_BY_LABEL, constraint.topology_key),
        .counter = topology_counts_counter(cluster->topology_counts, &rule),
        .matches_self = selector_matches(&constraint.selector, spec->labels),
        .by_host = by_host,
    };
}

/* Makes the hard or the soft rules. If `selector` is present, it replaces the constraints' own selectors. */
static spread_rules make_rules(struct cluster *cluster, const struct pod_spec *spec, spread_constraints constraints,
                               struct selector selector, bool hard, bool needs_all_keys)
{
    VEC(symbol) found_keys = {0};
    FOR_EACH (constraint, constraints)
        if (constraint->hard == hard && needs_all_keys)
            vec_push(&found_keys, constraint->topology_key);
    symbol_list keys;
    arena_keep(&cluster->arena, &keys, &found_keys);
    VEC(struct spread_rule) found = {0};
    FOR_EACH (constraint, constraints) {
        struct spread_constraint own = *constraint;
        own.selector = selector.present ? selector : own.selector;
        if (own.hard == hard)
            vec_push(&found, make_rule(cluster, spec, own, keys));
    }
    spread_rules rules;
    arena_keep(&cluster->arena, &rules, &found);
    return rules;
}

/* The selector for default constraints: the pods that the pod's Services and its controller all select. */
static struct selector default_selector(struct cluster *cluster, const struct pod_spec *spec)
{
    struct selector selector = {0};
    bool infers_owner = pod_spec_is_spread_with_owner(spec);
    FOR_EACH (group, cluster->objects->groups) {
        if (group->namespace != spec->namespace)
            continue;
        bool selects = selector_matches(&group->selector, spec->labels);
        /* A later revision keeps the name of the ReplicaSet that it was derived from. */
        bool owns =
            group->kind == spec->owner.kind && group->name == spec->owner.name && (selects || !spec->owner.exists);
        if (owns || (selects && strcmp(group->kind, "Service") == 0))
            selector = selector_and(&cluster->arena, selector, group->selector);
        infers_owner &= !owns;
    }
    return infers_owner ? selector_and(&cluster->arena, selector, pod_spec_owner_selector(&cluster->arena, spec))
                        : selector;
}

const struct spread_plan *spread_plan_create(struct cluster *cluster, const struct spread_defaults *defaults,
                                             const struct pod_spec *spec)
{
    struct spread_plan *plan = arena_new(&cluster->arena, struct spread_plan, 1);
    struct selector selector = spec->spread.count ? (struct selector){0} : default_selector(cluster, spec);
    spread_constraints constraints = selector.requirements.count ? defaults->constraints : spec->spread;
    plan->needs_all_keys = spec->spread.count || !defaults->from_system;
    plan->hard = make_rules(cluster, spec, constraints, selector, true, true);
    plan->soft = make_rules(cluster, spec, constraints, selector, false, plan->needs_all_keys);
    return plan;
}
