/* Lists the stages in which a pod's preferences are given up. Mirrors Relax in
 * pkg/controllers/provisioning/scheduling/preferences.go, and the tests of a pod in pkg/utils/pod and pkg/utils/pdb. */
#include "modules/karpenter/pod_rules.h"

#include "modules/karpenter/topology.h"

struct pod_rules *pod_rules_of(struct karpenter *karpenter, const struct pod_spec *spec)
{
    vec_cover(&karpenter->rules_by_spec, spec->index);
    if (karpenter->rules_by_spec.items[spec->index])
        return karpenter->rules_by_spec.items[spec->index];
    struct pod_rules *rules = arena_new(world_arena(karpenter->world), struct pod_rules, 1);
    struct taint disrupted = {karpenter->settings->disrupted_taint,
                              world_scenario(karpenter->world)->catalog->known.empty, EFFECT_NO_SCHEDULE};
    rules->spec = spec;
    rules->is_evicted_by_drain = spec->owner.type != OWNER_NODE && !toleration_for(spec->tolerations, &disrupted);
    FOR_EACH (other, spec->other_requests)
        rules->has_other_resources |= other->resource >= FOOTPRINT_RESOURCES && other->amount;
    karpenter->rules_by_spec.items[spec->index] = rules;
    topology_add_rules(karpenter, rules);
    return rules;
}

void pod_rules_free(struct karpenter *karpenter)
{
    FOR_EACH (rules, karpenter->all_rules) {
        vec_free(&(*rules)->counted_in);
        vec_free(&(*rules)->tallied_in);
        vec_free(&(*rules)->repelled_by);
    }
    vec_free(&karpenter->all_rules);
    vec_free(&karpenter->rules_by_spec);
}

/* A preference is either a node term or a topology group. */
struct preference {
    int rank, weight;
    size_t number;
    const struct node_term *term;
    struct topology_group *group;
};
typedef VEC(struct preference) preferences;

enum { RANK_AFFINITY, RANK_ANTI_AFFINITY, RANK_NODE_AFFINITY, RANK_SPREAD };

static int compare_preferences(const void *a, const void *b)
{
    const struct preference *left = a, *right = b;
    return left->rank != right->rank       ? COMPARE(left->rank, right->rank)
           : left->weight != right->weight ? COMPARE(right->weight, left->weight)
                                           : COMPARE(left->number, right->number);
}

/* Returns the preferences in the order in which they are given up. */
static preferences list_preferences(struct karpenter *karpenter, const struct pod_rules *rules)
{
    preferences all = {0};
    const struct pod_spec *spec = rules->spec;
    if (karpenter->settings->ignores_preferences)
        return all;
    FOR_EACH (term, spec->pod_affinity.preferred)
        vec_push(&all, (struct preference){
                           term->weight > 0 ? RANK_AFFINITY : RANK_ANTI_AFFINITY, abs(term->weight), all.count,
                           .group = topology_group_of_term(karpenter, term,
                                                           term->weight > 0 ? GROUP_AFFINITY : GROUP_ANTI_AFFINITY)});
    FOR_EACH (term, spec->node_affinity.preferred)
        vec_push(&all, (struct preference){RANK_NODE_AFFINITY, term->weight, all.count, term});
    FOR_EACH (constraint, spec->spread)
        if (!constraint->hard)
            vec_push(&all, (struct preference){RANK_SPREAD, 0, all.count,
                                               .group = topology_group_of_spread(karpenter, rules, constraint)});
    vec_sort(&all, compare_preferences);
    return all;
}

/* Of the node terms, only the first that is required and the heaviest that is preferred count. */
static struct stage make_stage(struct karpenter *karpenter, const struct pod_rules *rules, size_t node_term,
                               const preferences *wishes, size_t given_up)
{
    const struct pod_spec *spec = rules->spec;
    struct arena *arena = world_arena(karpenter->world);
    VEC(struct requirement) requirements = {0};
    VEC(struct topology_group *) groups = {0};
    vec_append(&requirements, spec->node_affinity.selector.requirements);
    if (spec->node_affinity.required.terms.count)
        vec_append(&requirements, spec->node_affinity.required.terms.items[node_term].labels);
    struct stage stage = {.required_count = requirements.count,
                          .by_pool = arena_new(arena, const struct options *, karpenter->settings->pools_read)};
    FOR_EACH (constraint, spec->spread)
        if (constraint->hard)
            vec_push(&groups, topology_group_of_spread(karpenter, rules, constraint));
    FOR_EACH (term, spec->pod_affinity.required)
        vec_push(&groups, topology_group_of_term(karpenter, term, GROUP_AFFINITY));
    FOR_EACH (term, spec->pod_affinity.forbidden)
        vec_push(&groups, topology_group_of_term(karpenter, term, GROUP_ANTI_AFFINITY));
    for (size_t i = given_up; i < wishes->count; i++) {
        if (wishes->items[i].group)
            vec_push(&groups, wishes->items[i].group);
        else if (i == given_up || !wishes->items[i - 1].term)
            vec_append(&requirements, wishes->items[i].term->labels);
    }
    arena_keep(arena, &stage.requirements, &requirements);
    arena_keep(arena, &stage.groups, &groups);
    return stage;
}

void pod_rules_prepare(struct karpenter *karpenter, struct pod_rules *rules)
{
    if (rules->stages.count)
        return;
    preferences wishes = list_preferences(karpenter, rules);
    VEC(struct stage) stages = {0};
    size_t last_term = MAX(rules->spec->node_affinity.required.terms.count, 1) - 1;
    for (size_t term = 0; term < last_term; term++)
        vec_push(&stages, make_stage(karpenter, rules, term, &wishes, 0));
    for (size_t given_up = 0; given_up <= wishes.count; given_up++)
        vec_push(&stages, make_stage(karpenter, rules, last_term, &wishes, given_up));
    if (karpenter->settings->has_soft_taints) {
        vec_push(&stages, make_stage(karpenter, rules, last_term, &wishes, wishes.count));
        vec_last(&stages).tolerates_soft_taints = true;
    }
    arena_keep(world_arena(karpenter->world), &rules->stages, &stages);
    vec_free(&wishes);
}

const struct options *stage_options(struct karpenter *karpenter, const struct pod_rules *rules,
                                    const struct stage *stage, const struct node_pool *pool)
{
    static const struct options none;
    const struct options **known = &stage->by_pool[pool->number];
    if (!*known) {
        struct options options = pool->options;
        bool suits = !taints_untolerated(pool->taints, stage_taint_effects(stage), rules->spec->tolerations);
        FOR_EACH (requirement, stage->requirements)
            suits = suits && options_require(&pool->space, &options, requirement);
        *known = !suits ? &none
                 : memcmp(&options, &pool->options, sizeof options) == 0
                     ? &pool->options
                     : arena_copy(world_arena(karpenter->world), &options, sizeof options);
    }
    return *known == &none ? NULL : *known;
}

const char *pod_why_ignored(const struct karpenter *karpenter, const struct pod *pod)
{
    const struct node_terms *required = &pod->spec->node_affinity.required;
    if (pod->spec->is_node_agent || pod->pinned)
        return "it is tied to one node";
    if (pod->spec->claims.entries.count)
        return "it has resource claims, which Karpenter does not support";
    FOR_EACH (term, required->terms) {
        if (term->names.count)
            return "its node affinity has matchFields";
        FOR_EACH (requirement, term->labels)
            if (term == required->terms.items && requirement->key == karpenter->settings->node_pool_label &&
                requirement->test == MATCH_DOES_NOT_EXIST)
                return "it is configured to not run on a node of Karpenter's";
    }
    FOR_EACH (volume, pod->spec->volumes) {
        const struct live_claim *claim = volumes_claim_of(&world_cluster(karpenter->world)->volumes, pod, volume);
        if (!claim ? volume->claim_name != NULL
                   : claim->claim.lost || claim->claim.deleting ||
                         (!claim_is_bound(claim) && claim->class && !claim->class->waits_for_consumer))
            return "one of its PersistentVolumeClaims is missing, lost or not bound";
    }
    return NULL;
}

int64_t pod_protected_until_us(const struct pod_instance *instance)
{
    const struct pod *pod = instance_pod(instance);
    if (!pod->spec->do_not_disrupt_us || pod->spec->do_not_disrupt_us == TIME_NEVER)
        return pod->spec->do_not_disrupt_us;
    return MIN(pod->start_s * SECOND_US, 0) + instance->bound_us + pod->spec->do_not_disrupt_us;
}

const struct budget *pod_rules_budget(struct karpenter *karpenter, struct pod_rules *rules)
{
    uint64_t version = world_cluster(karpenter->world)->budgets_version + 1;
    if (rules->budgets_version != version) {
        rules->budget = budgets_covering_at(karpenter->budgets, rules->spec, 0);
        rules->has_several_budgets = budgets_covering_at(karpenter->budgets, rules->spec, 1);
        rules->is_budget_exhausted = budgets_exhausted_flag(karpenter->budgets, rules->spec);
    }
    rules->budgets_version = version;
    return rules->budget;
}

bool pod_is_held_by_budget(struct karpenter *karpenter, const struct resident *resident, bool for_good)
{
    struct pod_rules *rules = resident->rules;
    const struct budget *budget = pod_rules_budget(karpenter, rules);
    if (!budget || resident->is_terminating || !rules->is_evicted_by_drain)
        return false;
    if (rules->has_several_budgets)
        return true;
    bool allows_none = for_good ? budget_never_allows(budget) : !budget->disruptions_allowed;
    return allows_none && (resident->instance->is_ready || !budget->always_evicts_unhealthy);
}
