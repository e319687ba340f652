/* The strategies that judge each pod by itself: PodLifeTime, RemovePodsViolatingNodeAffinity,
 * RemovePodsViolatingNodeTaints and RemovePodsViolatingInterPodAntiAffinity. Each mirrors Deschedule in the folder
 * of its name under the descheduler's pkg/framework/plugins. */
#include "modules/descheduler/pass.h"
#include "plugins/topology/affinity_plan.h"

typedef bool pod_test(struct pass *pass, const struct pod_instance *instance, void *context);

static void evict_each(struct pass *pass, pod_test *must_go, void *context)
{
    FOR_EACH (node, pass->nodes) {
        instance_array instances = pass_evictable(pass, *node);
        instances_sort_for_eviction(&instances);
        FOR_EACH (instance, instances)
            if (must_go(pass, *instance, context))
                pass_evict(pass, *instance);
        vec_free(&instances);
    }
}

static int compare_ages(const void *a, const void *b, void *world)
{
    return COMPARE(instance_age_us(world, *(struct pod_instance *const *)b),
                   instance_age_us(world, *(struct pod_instance *const *)a));
}

/* Only collects the pod, so that the oldest pods of the whole cluster can be evicted first. */
static bool collect_if_old(struct pass *pass, const struct pod_instance *instance, void *old)
{
    const struct strategy *strategy = pass->strategy;
    if (instance_age_us(pass->world, instance) / SECOND_US > strategy->max_lifetime_us / SECOND_US &&
        (instance->is_ready ? strategy->matches_running : strategy->matches_starting))
        vec_push((instance_array *)old, instance_of(instance_pod(instance)));
    return false;
}

void evict_for_pod_life_time(struct pass *pass)
{
    instance_array old = {0};
    evict_each(pass, collect_if_old, &old);
    if (old.count)
        g_qsort_with_data(old.items, (int)old.count, sizeof(struct pod_instance *), compare_ages, pass->world);
    FOR_EACH (instance, old)
        pass_evict(pass, *instance);
    vec_free(&old);
}

static bool has_a_better_node(struct pass *pass, const struct pod_instance *instance, void *context)
{
    const struct node_affinity *affinity = &instance_pod(instance)->spec->node_affinity;
    if (pass->strategy->enforces_hard && affinity->required.present &&
        !node_affinity_allows(affinity, instance->node->spec))
        return pass_fits_elsewhere(pass, instance, &pass->nodes);
    if (!pass->strategy->enforces_soft || !affinity->preferred.count)
        return false;
    int64_t own = node_affinity_preference(affinity, instance->node->spec);
    node_array better = {0};
    FOR_EACH (node, pass->nodes)
        if (node_affinity_preference(affinity, (*node)->spec) > own)
            vec_push(&better, *node);
    bool fits = better.count && pass_fits_elsewhere(pass, instance, &better);
    vec_free(&better);
    return fits;
}

void evict_for_node_affinity(struct pass *pass)
{
    evict_each(pass, has_a_better_node, NULL);
}

/* Whether the list names the taint. An entry is a key, or key=value. */
static bool lists_taint(symbol_list list, const struct taint *taint)
{
    FOR_EACH (entry, list)
        if (*entry == taint->key || strcmp(*entry, FORMAT("%s=%s", taint->key, taint->value)) == 0)
            return true;
    return false;
}

static bool violates_a_taint(struct pass *pass, const struct pod_instance *instance, void *context)
{
    const struct strategy *strategy = pass->strategy;
    FOR_EACH (taint, instance->node->taints)
        if (taint->effect & (EFFECT_NO_SCHEDULE | (strategy->enforces_soft ? EFFECT_PREFER_NO_SCHEDULE : 0)) &&
            !lists_taint(strategy->excluded_taints, taint) &&
            (!strategy->included_taints.count || lists_taint(strategy->included_taints, taint)) &&
            !toleration_for(instance_pod(instance)->spec->tolerations, taint))
            return true;
    return false;
}

void evict_for_taints(struct pass *pass)
{
    evict_each(pass, violates_a_taint, NULL);
}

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

static bool violates_anti_affinity(struct pass *pass, const struct pod_instance *instance, void *domains)
{
    FOR_EACH (term, instance_pod(instance)->spec->pod_affinity.forbidden) {
        const node_array *nodes = domain_of(pass, domains, term->topology_key, instance->node);
        for (size_t i = 0; nodes && i < nodes->count; i++)
            FOR_EACH (other, nodes->items[i]->pods)
                if (other->pod != instance_pod(instance) && !other->terminating &&
                    placed_term_matches(term, other->spec))
                    return true;
    }
    return false;
}

void evict_for_anti_affinity(struct pass *pass)
{
    struct map domains = {0};
    evict_each(pass, violates_anti_affinity, &domains);
    map_free_with(&domains, free_nodes);
}
