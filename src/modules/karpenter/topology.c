/* Keeps the counts of the topology groups, and says which domains they allow. Mirrors
 * pkg/controllers/provisioning/scheduling/topology.go and topologygroup.go. */
#include "modules/karpenter/topology.h"

static bool selects(const struct topology_group *group, const struct pod_spec *spec)
{
    if (group->term)
        return pod_term_matches(group->term, spec, spec->namespace_labels);
    return spec->namespace == group->owner->spec->namespace &&
           selector_matches(&group->constraint->selector, spec->labels);
}

static void count_in(struct topology_group *group, struct pod_rules *rules)
{
    group->only_member = group->has_members ? NULL : rules;
    group->has_members = true;
    vec_push(&rules->counted_in, group);
    if (group_is_tallied(group))
        vec_push(&rules->tallied_in, group);
}

static void link_group(struct topology_group *group, struct pod_rules *rules)
{
    if (!selects(group, rules->spec))
        return;
    if (group->type == GROUP_INVERSE)
        vec_push(&rules->repelled_by, group);
    else
        count_in(group, rules);
}

bool group_counts(const struct topology_group *group, const struct pod_rules *rules)
{
    if (group->only_member)
        return group->only_member == rules;
    FOR_EACH (own, rules->counted_in)
        if (*own == group)
            return true;
    return false;
}

bool group_covers(const struct topology_group *group, const struct node_spec *node, taint_list taints)
{
    const struct spread_constraint *constraint = group->constraint;
    return !group->skips_nodes ||
           ((!constraint->honors_affinity || node_affinity_allows(&group->owner->spec->node_affinity, node)) &&
            (!constraint->honors_taints || !taints_untolerated(taints, EFFECTS_ALL, group->owner->spec->tolerations)));
}

struct domain *group_domain(struct topology_group *group, symbol value)
{
    FOR_EACH (domain, group->domains)
        if (domain->value == value)
            return domain;
    vec_push(&group->domains, (struct domain){value});
    return &vec_last(&group->domains);
}

void group_count(struct topology_group *group, const struct tracked_node *node, bool is_terminating, int sign)
{
    if ((is_terminating && group->type != GROUP_INVERSE) ||
        !group_covers(group, node->counted_spec, node->counted_taints))
        return;
    symbol value = group->is_by_node ? NULL : labels_get(node->counted_spec->labels, group->key);
    group->pods += value || group->is_by_node ? sign : 0;
    if (value)
        group_domain(group, value)->pods += sign;
}

void topology_count(const struct tracked_node *node, const struct pod_rules *rules, bool is_terminating, int sign)
{
    FOR_EACH (group, rules->tallied_in)
        group_count(*group, node, is_terminating, sign);
}

static void offer_domains(const struct karpenter *karpenter, struct topology_group *group)
{
    FOR_EACH (domain, group->domains)
        domain->is_offered = false;
    FOR_EACH (pool, karpenter->pools) {
        if (group->is_by_node || !pool_launches_nodes(*pool) ||
            (group->constraint && group->constraint->honors_taints &&
             taints_untolerated((*pool)->spec->taints, EFFECTS_ALL, group->owner->spec->tolerations)))
            continue;
        symbol_array values = {0};
        options_list_values(&(*pool)->spec->space, &(*pool)->spec->options, group->key, SIZE_MAX, &values);
        FOR_EACH (value, values)
            group_domain(group, *value)->is_offered = true;
        vec_free(&values);
    }
}

void topology_note_pools(struct karpenter *karpenter)
{
    FOR_EACH (group, karpenter->groups)
        offer_domains(karpenter, *group);
}

/* A new inverse group counts no pod yet, since the first pod that has its term makes it. */
static struct topology_group *find_or_add(struct karpenter *karpenter, uint64_t identity, struct topology_group like)
{
    struct topology_group *group = map_get(&karpenter->groups_by_identity, identity);
    if (group)
        return group;
    like.is_by_node = like.key == world_scenario(karpenter->world)->catalog->known.hostname;
    group = arena_copy(world_arena(karpenter->world), &like, sizeof like);
    map_put(&karpenter->groups_by_identity, identity, group);
    vec_push(&karpenter->groups, group);
    offer_domains(karpenter, group);
    FOR_EACH (rules, karpenter->all_rules)
        link_group(group, *rules);
    for (size_t i = 0; group->type != GROUP_INVERSE && group_is_tallied(group) && i < karpenter->by_name.count; i++) {
        const struct tracked_node *node = karpenter->by_name.items[i];
        if (!group->is_by_node && node->counted_spec && labels_get(node->counted_spec->labels, group->key))
            group_domain(group, labels_get(node->counted_spec->labels, group->key));
        FOR_EACH (resident, node->residents)
            if (group_counts(group, resident->rules))
                group_count(group, node, resident->is_terminating, 1);
    }
    return group;
}

struct topology_group *topology_group_of_term(struct karpenter *karpenter, const struct pod_term *term,
                                              enum group_type type)
{
    return find_or_add(karpenter, hash_mix(term->identity, type),
                       (struct topology_group){type, term->topology_key, .term = term});
}

struct topology_group *topology_group_of_spread(struct karpenter *karpenter, const struct pod_rules *owner,
                                                const struct spread_constraint *constraint)
{
    uint64_t identity = hash_address(
        hash_address((uint64_t)constraint->max_skew << 32 | (uint32_t)constraint->min_domains, owner->spec->namespace),
        constraint->topology_key);
    identity = selector_hash(identity, &constraint->selector);
    identity = constraint->honors_affinity ? node_affinity_hash(identity, &owner->spec->node_affinity) : identity;
    identity = constraint->honors_taints ? hash_address(identity, owner) : identity;
    return find_or_add(
        karpenter, identity,
        (struct topology_group){GROUP_SPREAD, constraint->topology_key, .constraint = constraint, .owner = owner,
                                .skips_nodes = constraint->honors_taints ||
                                               (constraint->honors_affinity &&
                                                node_affinity_has_requirements(&owner->spec->node_affinity))});
}

void topology_add_rules(struct karpenter *karpenter, struct pod_rules *rules)
{
    FOR_EACH (group, karpenter->groups)
        link_group(*group, rules);
    vec_push(&karpenter->all_rules, rules);
    FOR_EACH (term, rules->spec->pod_affinity.forbidden) {
        struct topology_group *group = topology_group_of_term(karpenter, term, GROUP_INVERSE);
        if (!group_counts(group, rules))
            count_in(group, rules);
    }
}

void topology_free(struct karpenter *karpenter)
{
    FOR_EACH (group, karpenter->groups)
        vec_free(&(*group)->domains);
    vec_free(&karpenter->groups);
    map_free(&karpenter->groups_by_identity);
}

/* Whether the pod's required node affinity allows the domain. */
static bool pod_allows(const struct attempt *attempt, symbol key, symbol value)
{
    for (size_t i = 0; i < attempt->stage->required_count; i++) {
        const struct requirement *requirement = &attempt->stage->requirements.items[i];
        if (requirement->key == key && !requirement_holds(requirement, value))
            return false;
    }
    return true;
}

/* A domain that no pool offers counts only while it has a pod of the group, or a node that the group covers. */
static bool exists(const struct topology_group *group, const struct karpenter *karpenter, const struct domain *domain)
{
    if (domain->is_offered || domain->pods)
        return true;
    FOR_EACH (node, karpenter->hosts.nodes)
        if (!(*node)->is_candidate && (*node)->is_initialized &&
            labels_get((*node)->counted_spec->labels, group->key) == domain->value &&
            group_covers(group, (*node)->counted_spec, (*node)->counted_taints))
            return true;
    return false;
}

/* Returns the count from which a spread constraint's skew is measured. */
static int32_t lowest_count(const struct topology_group *group, const struct attempt *attempt)
{
    int32_t lowest = INT32_MAX, domains = 0;
    FOR_EACH (domain, group->domains) {
        if (pod_allows(attempt, group->key, domain->value) && exists(group, attempt->karpenter, domain)) {
            lowest = MIN(lowest, domain->pods);
            domains++;
        }
    }
    return domains < group->constraint->min_domains ? 0 : lowest;
}

/* Whether the pod may be the first of a group of pods that want to be together. */
static bool is_first(const struct topology_group *group, const struct attempt *attempt)
{
    bool has_others = group->is_by_node && group->pods;
    FOR_EACH (domain, group->domains)
        has_others |= domain->pods && pod_allows(attempt, group->key, domain->value);
    return !has_others && group_counts(group, attempt->rules);
}

bool group_allows_count(const struct topology_group *group, const struct attempt *attempt, int32_t count)
{
    if (group->type == GROUP_SPREAD)
        return count + group_counts(group, attempt->rules) - (group->is_by_node ? 0 : lowest_count(group, attempt)) <=
               group->constraint->max_skew;
    return group->type == GROUP_AFFINITY ? count || is_first(group, attempt) : !count;
}

bool group_allows_domain(struct topology_group *group, const struct attempt *attempt, symbol value)
{
    return value && group_allows_count(group, attempt, group_domain(group, value)->pods);
}

/* A spread constraint pins the claim to the emptiest domain, and so does the first pod of an affinity. */
bool group_narrow(struct topology_group *group, const struct attempt *attempt, const struct option_space *space,
                  struct options *options)
{
    symbol_array values = {0};
    options_list_values(space, options, group->key, SIZE_MAX, &values);
    bool pins = group->type == GROUP_SPREAD || (group->type == GROUP_AFFINITY && is_first(group, attempt));
    size_t kept = 0;
    double best = INFINITY;
    FOR_EACH (value, values) {
        if (!group_allows_domain(group, attempt, *value))
            continue;
        double rank = group_domain(group, *value)->pods + hash_fraction(hash_text(attempt->pod->random_bits, *value));
        if (pins && rank >= best)
            continue;
        best = rank;
        kept = pins ? 0 : kept;
        values.items[kept++] = *value;
    }
    bool is_left =
        kept && options_require(space, options, &(struct requirement){group->key, MATCH_IN, {values.items, kept}});
    vec_free(&values);
    return is_left;
}
