/* RemovePodsViolatingInterPodAntiAffinity evicts the pods that run next to a pod which they must avoid. Mirrors
 * Deschedule in the descheduler's pkg/framework/plugins/removepodsviolatinginterpodantiaffinity, and
 * CheckPodsWithAntiAffinityExist in pkg/utils/predicates.go. */
#include "modules/descheduler/pass.h"

struct search {
    struct pass *pass;
    struct map domains;
    struct map evicted; /* The pods that this strategy has evicted. Any other terminating pod still counts. */
};

static void free_nodes(void *nodes)
{
    vec_free((node_array *)nodes);
    g_free(nodes);
}

/* Returns the nodes that have the same value of the topology key as `own`, or NULL if `own` lacks the key. `domains`
 * is a cache, which gets all the domains of a key at once. */
static const node_array *domain_of(const struct pass *pass, struct map *domains, symbol key, const struct node *own)
{
    symbol value = labels_get(own->spec->labels, key);
    for (size_t i = 0, is_known = !value || map_get(domains, hash_address((uintptr_t)key, value));
         !is_known && i < pass->nodes.count; i++) {
        uint64_t domain = hash_address((uintptr_t)key, labels_get(pass->nodes.items[i]->spec->labels, key));
        if (!map_get(domains, domain))
            map_put(domains, domain, g_new0(node_array, 1));
        vec_push((node_array *)map_get(domains, domain), pass->nodes.items[i]);
    }
    return value ? map_get(domains, hash_address((uintptr_t)key, value)) : NULL;
}

/* The other pod counts only if the strategy selects it too. */
static bool holds_a_match(const struct search *search, const struct node *node, const struct pod_term *term,
                          const struct pod *pod)
{
    FOR_EACH (other, node->pods)
        if (instance_of(other->pod)->node && anti_affinity_matches(term, pod, other->pod) &&
            strategy_selects(search->pass->strategy, other->spec) && !map_get(&search->evicted, (uintptr_t)other->pod))
            return true;
    return false;
}

static bool is_in_violation(struct search *search, const struct pod_instance *instance)
{
    const struct pod *pod = instance_pod(instance);
    FOR_EACH (term, pod->spec->pod_affinity.forbidden) {
        const node_array *nodes = domain_of(search->pass, &search->domains, term->topology_key, instance->node);
        /* Two pods on one node are in one domain, even if the node lacks the key. */
        if (!nodes && holds_a_match(search, instance->node, term, pod))
            return true;
        for (size_t i = 0; nodes && i < nodes->count; i++)
            if (holds_a_match(search, nodes->items[i], term, pod))
                return true;
    }
    return false;
}

void evict_for_anti_affinity(struct pass *pass)
{
    struct search search = {pass};
    FOR_EACH (node, pass->nodes) {
        instance_array instances = pass_evictable(pass, *node);
        pass_sort_by_priority(pass, &instances);
        FOR_EACH (instance, instances)
            if (is_in_violation(&search, *instance) && pass_evict(pass, *instance))
                map_put(&search.evicted, (uintptr_t)instance_pod(*instance), *instance);
        vec_free(&instances);
    }
    map_free_with(&search.domains, free_nodes);
    map_free(&search.evicted);
}
