/* The strategies that judge each pod by itself: PodLifeTime, RemovePodsViolatingNodeAffinity and
 * RemovePodsViolatingNodeTaints. Each mirrors Deschedule in the folder of its name under the descheduler's
 * pkg/framework/plugins. */
#include "modules/descheduler/pass.h"

typedef bool pod_test(struct pass *pass, const struct pod_instance *instance);

/* Adds the node's pods that may be evicted and must go to `chosen`. */
static void choose_on(struct pass *pass, const struct node *node, pod_test *must_go, instance_array *chosen)
{
    FOR_EACH (placed, node->pods)
        if (pass_may_evict(pass, instance_of(placed->pod)) && must_go(pass, instance_of(placed->pod)))
            vec_push(chosen, instance_of(placed->pod));
}

static void evict_node_by_node(struct pass *pass, pod_test *must_go)
{
    FOR_EACH (node, pass->nodes) {
        instance_array chosen = {0};
        choose_on(pass, *node, must_go, &chosen);
        pass_shuffle(pass, &chosen);
        pass_evict_all(pass, &chosen);
    }
}

static int compare_ages(const void *a, const void *b, void *pass)
{
    const struct world *world = ((const struct pass *)pass)->world;
    return COMPARE(instance_age_us(world, *(struct pod_instance *const *)b),
                   instance_age_us(world, *(struct pod_instance *const *)a));
}

static enum pod_state state_of(const struct pod_instance *instance)
{
    if (instance->readiness == READINESS_NEVER_STARTS)
        return POD_STATE_CANNOT_START;
    if (instance->readiness == READINESS_NEVER_READY)
        return POD_STATE_CRASHING;
    return instance->is_ready ? POD_STATE_READY : POD_STATE_STARTING;
}

static bool is_too_old(struct pass *pass, const struct pod_instance *instance)
{
    return instance_age_us(pass->world, instance) / SECOND_US > pass->strategy->max_lifetime_us / SECOND_US &&
           pass->strategy->states & state_of(instance);
}

void evict_for_pod_life_time(struct pass *pass)
{
    instance_array old = {0};
    FOR_EACH (node, pass->nodes)
        choose_on(pass, *node, is_too_old, &old);
    pass_sort(pass, &old, compare_ages);
    pass_evict_all(pass, &old);
}

static bool violates_required_affinity(struct pass *pass, const struct pod_instance *instance)
{
    const struct node_affinity *affinity = &instance_pod(instance)->spec->node_affinity;
    return affinity->required.present && !node_affinity_allows(affinity, instance->node->spec) &&
           pass_fits_elsewhere(pass, instance, &pass->nodes);
}

/* The node that the pod prefers need not be one that it fits. It only has to fit some node, and its own will do. */
static bool prefers_another_node(struct pass *pass, const struct pod_instance *instance)
{
    const struct node_affinity *affinity = &instance_pod(instance)->spec->node_affinity;
    if (!affinity->preferred.count)
        return false;
    int64_t own = node_affinity_preference(affinity, instance->node->spec);
    FOR_EACH (node, pass->nodes)
        if (node_affinity_preference(affinity, (*node)->spec) > own)
            return pass_fits(pass, instance, instance->node) || pass_fits_elsewhere(pass, instance, &pass->nodes);
    return false;
}

void evict_for_node_affinity(struct pass *pass)
{
    const struct strategy *strategy = pass->strategy;
    if (strategy->enforces_soft && strategy->soft_comes_first)
        evict_node_by_node(pass, prefers_another_node);
    if (strategy->enforces_hard)
        evict_node_by_node(pass, violates_required_affinity);
    if (strategy->enforces_soft && !strategy->soft_comes_first)
        evict_node_by_node(pass, prefers_another_node);
}

/* Whether the list names the taint. An entry is a key, or key=value. */
static bool lists_taint(symbol_list list, const struct taint *taint)
{
    FOR_EACH (entry, list)
        if (*entry == taint->key || (*taint->value && strcmp(*entry, FORMAT("%s=%s", taint->key, taint->value)) == 0))
            return true;
    return false;
}

static bool violates_a_taint(struct pass *pass, const struct pod_instance *instance)
{
    const struct strategy *strategy = pass->strategy;
    FOR_EACH (taint, pass->seen[instance->node->id].taints)
        if (taint->effect & (EFFECT_NO_SCHEDULE | (strategy->enforces_soft ? EFFECT_PREFER_NO_SCHEDULE : 0)) &&
            !lists_taint(strategy->excluded_taints, taint) &&
            (!strategy->has_included_taints || lists_taint(strategy->included_taints, taint)) &&
            !toleration_for(instance_pod(instance)->spec->tolerations, taint))
            return true;
    return false;
}

void evict_for_taints(struct pass *pass)
{
    evict_node_by_node(pass, violates_a_taint);
}
