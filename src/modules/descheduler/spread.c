/* RemovePodsViolatingTopologySpreadConstraint makes the fewest evictions that could bring each constraint within its
 * maxSkew. Mirrors the descheduler's pkg/framework/plugins/removepodsviolatingtopologyspreadconstraint, Balance and
 * balanceDomains. */
#include <math.h>

#include "modules/descheduler/pass.h"

struct domain {
    node_array nodes;
    instance_array pods; /* Once they are sorted, the best pods to evict come last. */
    size_t number;
};
typedef VEC(struct domain) domain_array;

/* A constraint, and a pod that has it. */
struct rule {
    const struct spread_constraint *constraint;
    const struct pod_spec *spec;
};

/* Whether the node counts for the constraint, by its nodeAffinityPolicy and nodeTaintsPolicy. */
static bool is_eligible(struct rule rule, const struct node *node)
{
    return (!rule.constraint->honors_affinity || node_affinity_allows(&rule.spec->node_affinity, node->spec)) &&
           (!rule.constraint->honors_taints ||
            !taints_untolerated(node->taints, EFFECTS_DO_NOT_SCHEDULE, rule.spec->tolerations));
}

/* Ranks a pod for eviction. A protected pod is lowest, and then comes one with a node selector or a required node
 * affinity. */
static int eviction_rank(struct pass *pass, const struct pod_instance *instance)
{
    return !pass_may_evict(pass, instance)                                                ? 0
           : node_affinity_has_requirements(&instance_pod(instance)->spec->node_affinity) ? 1
                                                                                          : 2;
}

static int compare_pods(const void *a, const void *b, void *pass)
{
    const struct pod_instance *left = *(struct pod_instance *const *)a, *right = *(struct pod_instance *const *)b;
    int order = COMPARE(eviction_rank(pass, left), eviction_rank(pass, right));
    return order ? order : COMPARE(instance_pod(right)->priority, instance_pod(left)->priority);
}

static int compare_domains(const void *a, const void *b)
{
    const struct domain *left = a, *right = b;
    return left->pods.count != right->pods.count ? COMPARE(left->pods.count, right->pods.count)
                                                 : COMPARE(left->number, right->number);
}

/* Returns the constraint's domains, from the emptiest to the fullest. `pods` are those of the rule's namespace. */
static domain_array find_domains(struct pass *pass, struct rule rule, const instance_array *pods)
{
    domain_array domains = {0};
    struct map numbers = {0};
    VEC(size_t) by_node = {0}; /* The domain's number, from 1. */
    vec_cover(&by_node, world_machines(pass->world).count);
    FOR_EACH (node, pass->nodes) {
        symbol value = labels_get((*node)->spec->labels, rule.constraint->topology_key);
        if (!value || !is_eligible(rule, *node))
            continue;
        size_t number = map_number(&numbers, (uintptr_t)value);
        vec_cover(&domains, number);
        domains.items[number].number = by_node.items[(*node)->id] = number + 1;
        vec_push(&domains.items[number].nodes, *node);
    }
    FOR_EACH (instance, *pods) {
        size_t number = by_node.items[(*instance)->node->id];
        if (number && number <= domains.count &&
            selector_matches(&rule.constraint->selector, instance_pod(*instance)->spec->labels))
            vec_push(&domains.items[number - 1].pods, *instance);
    }
    vec_sort(&domains, compare_domains);
    vec_free(&by_node);
    map_free(&numbers);
    return domains;
}

/* Moves pods on paper from the fullest domains to the emptiest, and adds the moved pods to `chosen`. */
static void balance_domains(struct pass *pass, const domain_array *domains, int32_t max_skew, instance_array *chosen)
{
    double mean = 0;
    FOR_EACH (domain, *domains) {
        mean += (double)domain->pods.count;
        if (domain->pods.count)
            g_qsort_with_data(domain->pods.items, (int)domain->pods.count, sizeof(struct pod_instance *), compare_pods,
                              pass);
    }
    mean /= (double)domains->count;
    node_array below_mean = {0};
    FOR_EACH (domain, *domains)
        if ((double)domain->pods.count < mean)
            vec_append(&below_mean, domain->nodes);
    for (struct domain *small = domains->items, *large = &vec_last(domains); small < large;) {
        double few = (double)small->pods.count, many = (double)large->pods.count;
        int64_t moved = (int64_t)fmin(fmin(ceil(many - mean), ceil(mean - few)), ceil((many - few - max_skew) / 2));
        if (many <= mean)
            large--;
        else if (moved <= 0)
            small++;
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

/* Balances each distinct constraint of the namespace's pods once, and then evicts the chosen pods. */
static void balance_namespace(struct pass *pass, const instance_array *pods)
{
    struct map seen = {0};
    instance_array chosen = {0};
    FOR_EACH (instance, *pods) {
        const struct pod_spec *spec = instance_pod(*instance)->spec;
        FOR_EACH (constraint, spec->spread) {
            uint64_t key = hash_address(node_affinity_hash((uint64_t)constraint->max_skew, &spec->node_affinity),
                                        constraint->topology_key);
            size_t known = map_count(&seen);
            if ((constraint->hard ? pass->strategy->enforces_hard : pass->strategy->enforces_soft) &&
                map_number(&seen, selector_hash(key, &constraint->selector)) == known)
                choose_for(pass, (struct rule){constraint, spec}, pods, &chosen);
        }
    }
    FOR_EACH (instance, chosen)
        if (pass_may_evict(pass, *instance))
            pass_evict(pass, *instance);
    vec_free(&chosen);
    map_free(&seen);
}

void evict_for_spread(struct pass *pass)
{
    VEC(instance_array) namespaces = {0};
    struct map numbers = {0};
    FOR_EACH (node, pass->nodes) {
        FOR_EACH (placed, (*node)->pods) {
            size_t number = map_number(&numbers, (uintptr_t)placed->spec->namespace);
            vec_cover(&namespaces, number);
            if (instance_of(placed->pod)->phase == PHASE_RUNNING)
                vec_push(&namespaces.items[number], instance_of(placed->pod));
        }
    }
    FOR_EACH (pods, namespaces) {
        balance_namespace(pass, pods);
        vec_free(pods);
    }
    vec_free(&namespaces);
    map_free(&numbers);
}
