/* RemovePodsViolatingTopologySpreadConstraint makes the fewest evictions that could bring each constraint within its
 * maxSkew. It counts only the pods that it may evict. Mirrors the descheduler's
 * pkg/framework/plugins/removepodsviolatingtopologyspreadconstraint, Balance and balanceDomains. */
#include <math.h>

#include "modules/descheduler/pass.h"

struct domain {
    node_array nodes;    /* Its eligible nodes. */
    instance_array pods; /* Once they are sorted, the pods to evict first come last. */
    size_t number;
    bool is_sorted;
};
typedef VEC(struct domain) domain_array;

/* A constraint, and a pod that has it. */
struct rule {
    const struct spread_constraint *constraint;
    const struct pod_spec *spec;
};

/* Equal for rules that upstream balances only once. */
static uint64_t rule_hash(struct rule rule)
{
    const struct spread_constraint *constraint = rule.constraint;
    uint64_t hash =
        selector_hash(hash_address((uint64_t)constraint->max_skew, constraint->topology_key), &constraint->selector);
    hash = hash_mix(hash, 2U * constraint->honors_affinity + constraint->honors_taints);
    if (constraint->honors_affinity)
        hash = node_affinity_hash(hash, &rule.spec->node_affinity);
    return constraint->honors_taints ? tolerations_hash(hash, rule.spec->tolerations) : hash;
}

/* Whether the node counts for the constraint, by its nodeAffinityPolicy and nodeTaintsPolicy. */
static bool is_eligible(const struct pass *pass, struct rule rule, const struct node *node)
{
    return (!rule.constraint->honors_affinity || node_affinity_allows(&rule.spec->node_affinity, node->spec)) &&
           (!rule.constraint->honors_taints ||
            !taints_untolerated(pass->seen[node->id].taints, EFFECTS_DO_NOT_SCHEDULE, rule.spec->tolerations));
}

static bool has_selector_or_affinity(const struct pod *pod)
{
    return node_affinity_has_requirements(&pod->spec->node_affinity) || pod->spec->node_affinity.preferred.count;
}

/* Pods without a node selector or a node affinity come last. Among equals the highest priority comes last, and so is
 * evicted first. */
static int compare_pods(const void *a, const void *b, void *pass)
{
    const struct pod *left = instance_pod(*(struct pod_instance *const *)a),
                     *right = instance_pod(*(struct pod_instance *const *)b);
    int order = COMPARE(has_selector_or_affinity(right), has_selector_or_affinity(left));
    return order ? order : COMPARE(left->priority, right->priority);
}

/* Sorts the domain's pods, and then moves those that fit one of the `destinations` to the end. */
static void sort_pods(struct pass *pass, struct domain *domain, const node_array *destinations)
{
    pass_sort(pass, &domain->pods, compare_pods);
    instance_array movable = {0};
    size_t stuck = 0;
    FOR_EACH (instance, domain->pods) {
        if (pass_fits_elsewhere(pass, *instance, destinations))
            vec_push(&movable, *instance);
        else
            domain->pods.items[stuck++] = *instance;
    }
    domain->pods.count = stuck;
    vec_append(&domain->pods, movable);
    vec_free(&movable);
    domain->is_sorted = true;
}

static int compare_domains(const void *a, const void *b)
{
    const struct domain *left = a, *right = b;
    return left->pods.count != right->pods.count ? COMPARE(left->pods.count, right->pods.count)
                                                 : COMPARE(left->number, right->number);
}

/* Returns the domain for a value of the topology key, and adds it if it is new. */
static struct domain *domain_for(domain_array *domains, struct map *numbers, symbol value)
{
    size_t number = map_number(numbers, (uintptr_t)value);
    vec_cover(domains, number);
    domains->items[number].number = number;
    return &domains->items[number];
}

/* Returns the constraint's domains, from the emptiest to the fullest. `pods` are those of the rule's namespace. A pod
 * counts even if its node is not eligible. */
static domain_array find_domains(struct pass *pass, struct rule rule, const instance_array *pods)
{
    domain_array domains = {0};
    struct map numbers = {0};
    FOR_EACH (node, pass->nodes) {
        symbol value = labels_get((*node)->spec->labels, rule.constraint->topology_key);
        if (!value || !is_eligible(pass, rule, *node))
            continue;
        struct domain *domain = domain_for(&domains, &numbers, value);
        vec_push(&domain->nodes, *node);
    }
    FOR_EACH (instance, *pods) {
        if (!selector_matches(&rule.constraint->selector, instance_pod(*instance)->spec->labels))
            continue;
        symbol value = labels_get((*instance)->node->spec->labels, rule.constraint->topology_key);
        if (!value)
            continue;
        struct domain *domain = domain_for(&domains, &numbers, value);
        vec_push(&domain->pods, *instance);
    }
    vec_sort(&domains, compare_domains);
    map_free(&numbers);
    return domains;
}

/* Moves pods on paper from the fullest domains to the emptiest, and adds the moved pods to `chosen`. */
static void balance_domains(struct pass *pass, const domain_array *domains, int32_t max_skew, instance_array *chosen)
{
    double mean = 0;
    FOR_EACH (domain, *domains)
        mean += (double)domain->pods.count;
    mean /= (double)domains->count;
    node_array below_mean = {0};
    FOR_EACH (domain, *domains)
        if ((double)domain->pods.count < mean)
            vec_append(&below_mean, domain->nodes);
    for (struct domain *small = domains->items, *large = &vec_last(domains); small < large;) {
        if ((double)large->pods.count <= mean)
            large--;
        double few = (double)small->pods.count, many = (double)large->pods.count;
        int64_t moved = (int64_t)fmin(fmin(ceil(many - mean), ceil(mean - few)), ceil((many - few - max_skew) / 2));
        if (moved <= 0)
            small++;
        else if (!large->is_sorted)
            sort_pods(pass, large, &below_mean);
        while (moved-- > 0 && large->pods.count) {
            struct pod_instance *instance = large->pods.items[--large->pods.count];
            vec_push(&small->pods, instance);
            if (!pass->strategy->checks_fit || pass_fits_elsewhere(pass, instance, &below_mean))
                vec_push(chosen, instance);
        }
    }
    vec_free(&below_mean);
}

static void choose_for(struct pass *pass, struct rule rule, const instance_array *pods, instance_array *chosen)
{
    domain_array domains = find_domains(pass, rule, pods);
    if (domains.count &&
        vec_last(&domains).pods.count - domains.items[0].pods.count > (size_t)rule.constraint->max_skew)
        balance_domains(pass, &domains, rule.constraint->max_skew, chosen);
    FOR_EACH (domain, domains) {
        vec_free(&domain->nodes);
        vec_free(&domain->pods);
    }
    vec_free(&domains);
}

/* Balances each distinct constraint of the namespace's pods once. */
static void balance_namespace(struct pass *pass, const instance_array *pods, instance_array *chosen)
{
    struct map seen = {0};
    FOR_EACH (instance, *pods) {
        const struct pod_spec *spec = instance_pod(*instance)->spec;
        FOR_EACH (constraint, spec->spread) {
            struct rule rule = {constraint, spec};
            size_t known = map_count(&seen);
            if ((constraint->hard ? pass->strategy->enforces_hard : pass->strategy->enforces_soft) &&
                map_number(&seen, rule_hash(rule)) == known)
                choose_for(pass, rule, pods, chosen);
        }
    }
    map_free(&seen);
}

void evict_for_spread(struct pass *pass)
{
    VEC(instance_array) namespaces = {0};
    struct map numbers = {0};
    FOR_EACH (node, pass->nodes) {
        FOR_EACH (placed, (*node)->pods) {
            if (!pass_may_evict(pass, instance_of(placed->pod)))
                continue;
            size_t number = map_number(&numbers, (uintptr_t)placed->spec->namespace);
            vec_cover(&namespaces, number);
            vec_push(&namespaces.items[number], instance_of(placed->pod));
        }
    }
    instance_array chosen = {0};
    FOR_EACH (pods, namespaces) {
        balance_namespace(pass, pods, &chosen);
        vec_free(pods);
    }
    /* Two constraints can choose the same pod, which is tried only once. Shuffling puts the two next to each other. */
    pass_shuffle(pass, &chosen);
    for (size_t i = 0; i < chosen.count; i++)
        if (!i || chosen.items[i] != chosen.items[i - 1])
            pass_evict(pass, chosen.items[i]);
    vec_free(&chosen);
    vec_free(&namespaces);
    map_free(&numbers);
}
