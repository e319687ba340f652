/* Mirrors SelectVictimsOnNode and filterPodsWithPDBViolation in
 * pkg/scheduler/framework/plugins/defaultpreemption/default_preemption.go. */
#include "plugins/preemption/victims.h"

#include "model/features.h"

struct covering_budgets {
    LIST(size_t) indexes;
};

void victim_search_free(struct victim_search *search)
{
    vec_free(&search->victims);
    vec_free(&search->evictable);
    vec_free(&search->violating);
    vec_free(&search->spent);
    vec_free(&search->charged);
    vec_free(&search->by_spec);
}

static const struct covering_budgets *budgets_of(struct victim_search *search, struct cluster *cluster,
                                                 const struct pod_spec *spec)
{
    if (search->budgets_version != cluster->budgets_version)
        vec_free(&search->by_spec);
    search->budgets_version = cluster->budgets_version;
    vec_cover(&search->by_spec, spec->index);
    struct covering_budgets **known = &search->by_spec.items[spec->index];
    if (!*known) {
        VEC(size_t) found = {0};
        FOR_EACH (budget, cluster->budgets)
            if (budget->namespace == spec->namespace && spec->labels.count && budget->selector.requirements.count &&
                selector_matches(&budget->selector, spec->labels))
                vec_push(&found, (size_t)(budget - cluster->budgets.items));
        *known = arena_new(&cluster->arena, struct covering_budgets, 1);
        arena_keep(&cluster->arena, &(*known)->indexes, &found);
    }
    return *known;
}

bool victim_has_budget(struct victim_search *search, struct cluster *cluster, const struct pod_spec *spec)
{
    return budgets_of(search, cluster, spec)->indexes.count;
}

/* Marks the pods whose eviction would violate a budget, and returns whether there are any. Every possible victim uses
 * up budget, even one that is reprieved later. */
static bool mark_violating(struct victim_search *search, struct cluster *cluster, const struct placed_pod *lower,
                           size_t count)
{
    bool any = false;
    vec_reserve(&search->violating, count);
    vec_reserve(&search->spent, cluster->budgets.count);
    for (size_t i = 0; i < count; i++) {
        search->violating.items[i] = false;
        FOR_EACH (index, budgets_of(search, cluster, lower[i].spec)->indexes) {
            const struct budget *budget = &cluster->budgets.items[*index];
            if (budget->disrupted_pods.count &&
                symbols_contain(budget->disrupted_pods, catalog_find(cluster->catalog, lower[i].pod->name)))
                continue;
            vec_push(&search->charged, *index);
            any |= search->violating.items[i] |= ++search->spent.items[*index] > budget->disruptions_allowed;
        }
    }
    while (search->charged.count)
        search->spent.items[search->charged.items[--search->charged.count]] = 0;
    return any;
}

void victim_cost_add_victim(struct victim_cost *victim_cost, int32_t priority, int64_t start_s)
{
    if (priority > victim_cost->highest_priority ||
        (priority == victim_cost->highest_priority && -start_s > victim_cost->negated_start_s)) {
        victim_cost->highest_priority = priority;
        victim_cost->negated_start_s = -start_s;
    }
    victim_cost->priority_sum += (int64_t)priority - INT32_MIN;
    victim_cost->victims++;
}

struct victim_cost victim_cost_of(const pod_array *victims, int64_t violations)
{
    struct victim_cost victim_cost = {violations, INT64_MIN};
    FOR_EACH (victim, *victims)
        victim_cost_add_victim(&victim_cost, (*victim)->priority, (*victim)->start_s);
    return victim_cost;
}

static void add_remove_pod(const struct victim_search *search, struct cycle *cycle, const struct placed_pod *placed,
                           int sign)
{
    cycle_change_what_if(cycle, placed, sign);
    if (search->rules && search->rules->add_remove_pod)
        search->rules->add_remove_pod(search->rules->context, placed->pod, sign);
}

static bool rules_allow(const struct victim_rules *rules, bool with_nominees)
{
    return !rules || !rules->allows || rules->allows(rules->context, with_nominees);
}

/* Puts the pod back, and takes it away again if the preemptor no longer fits. Returns whether it is a victim. */
static bool reprieve_pod(struct victim_search *search, struct cycle *cycle, const struct placed_pod *placed,
                         bool violating)
{
    add_remove_pod(search, cycle, placed, 1);
    if (cycle_filter_what_if(cycle).status.code == STATUS_SUCCESS && rules_allow(search->rules, true))
        return false;
    add_remove_pod(search, cycle, placed, -1);
    victim_cost_add_victim(&search->victim_cost, placed->priority, placed->pod->start_s);
    search->victim_cost.violations += violating;
    vec_push(&search->victims, placed->pod);
    return true;
}

/* The what-if starts without any of the `lower` pods. This puts back as many as it can: first those whose eviction
 * would violate a budget, and within each group the most important first. */
static enum victim_result reprieve_pods(struct victim_search *search, struct cycle *cycle,
                                        const struct placed_pod *lower, size_t count, const struct victim_cost *to_beat)
{
    if (!count)
        return VICTIMS_NONE_LOWER;
    search->refusal = cycle_filter_what_if(cycle);
    if (search->refusal.status.code != STATUS_SUCCESS)
        return VICTIMS_NOT_ENOUGH;
    if (!rules_allow(search->rules, false))
        return VICTIMS_NOT_ALLOWED;
    search->victims.count = 0;
    search->victim_cost = (struct victim_cost){.highest_priority = INT64_MIN};
    bool any_violating = cycle->cluster->budgets.count && mark_violating(search, cycle->cluster, lower, count);
    for (size_t i = 0; any_violating && i < count; i++)
        if (search->violating.items[i])
            reprieve_pod(search, cycle, &lower[i], true);
    for (size_t i = 0; i < count; i++) {
        if (any_violating && search->violating.items[i])
            continue;
        /* Each further victim only adds to the cost. */
        if (reprieve_pod(search, cycle, &lower[i], false) && to_beat && !search->victim_cost.violations &&
            victim_cost_compare(&search->victim_cost, to_beat) > 0)
            return VICTIMS_WORSE;
    }
    /* kube-scheduler takes the first victim for the most important. Without a last sort, that is a violating one. */
    if (search->victims.count && !has_feature(&cycle->cluster->kubernetes, FEATURE_SORTED_VICTIMS))
        search->victim_cost.highest_priority = search->victims.items[0]->priority;
    return search->victims.count ? VICTIMS_FOUND : VICTIMS_NONE_LOWER;
}

static enum victim_result find_by_rules(struct victim_search *search, struct cycle *cycle, const struct node *node,
                                        const struct victim_cost *to_beat)
{
    const struct victim_rules *rules = search->rules;
    size_t count = 0, pod_count = node->pods.count;
    vec_cover(&search->evictable, pod_count);
    for (size_t i = pod_count; i--;) {
        if (!rules->may_evict(rules->context, node->pods.items[i].pod))
            continue;
        if (!count++)
            cycle_begin_what_if(cycle, node);
        search->evictable.items[pod_count - count] = node->pods.items[i];
        add_remove_pod(search, cycle, &node->pods.items[i], -1);
    }
    enum victim_result result =
        reprieve_pods(search, cycle, search->evictable.items + pod_count - count, count, to_beat);
    if (rules->forget)
        rules->forget(rules->context);
    return result;
}

enum victim_result victims_find(struct victim_search *search, struct cycle *cycle, const struct node *node,
                                const struct victim_cost *to_beat)
{
    if (search->rules)
        return find_by_rules(search, cycle, node, to_beat);
    size_t count = 0;
    while (count < node->pods.count && node->pods.items[node->pods.count - count - 1].priority < cycle->pod->priority)
        count++;
    if (!count)
        return VICTIMS_NONE_LOWER;
    const struct placed_pod *lower = node->pods.items + node->pods.count - count;
    cycle_begin_what_if(cycle, node);
    for (size_t i = 0; i < count; i++)
        cycle_change_what_if(cycle, &lower[i], -1);
    return reprieve_pods(search, cycle, lower, count, to_beat);
}
