/* Decides which pods the strategies may evict, and evicts them within the policy's limits. Mirrors the descheduler's
 * pkg/framework/plugins/defaultevictor/defaultevictor.go, Filter and PreEvictionFilter, and
 * pkg/descheduler/evictions/evictions.go, EvictPod. */
#include "modules/descheduler/pass.h"

static int64_t count_at(const struct map *counts, uint64_t key)
{
    return (int64_t)GPOINTER_TO_SIZE(map_get(counts, key));
}

static void count_up(struct map *counts, uint64_t key)
{
    map_put(counts, key, GSIZE_TO_POINTER((size_t)count_at(counts, key) + 1));
}

/* Returns how many pods the spec's owner has. The first call in a pass counts them for all owners. */
static int64_t replicas_of(struct pass *pass, const struct pod_spec *spec)
{
    for (size_t i = 0, were_counted = map_count(&pass->replicas); !were_counted && i < world_pods(pass->world).count;
         i++)
        if (world_pods(pass->world).items[i]->conditions & CONDITION_EXISTS)
            count_up(&pass->replicas, pod_spec_family(instance_pod(world_pods(pass->world).items[i])->spec));
    return count_at(&pass->replicas, pod_spec_family(spec));
}

static bool has_claim(const struct pod_spec *spec)
{
    FOR_EACH (volume, spec->volumes)
        if (volume->claim_name || volume->claim_outlives_pod)
            return true;
    return false;
}

/* Whether the DefaultEvictor protects the pod. A trace's pod that would be submitted again counts as having an
 * owner. */
static bool is_protected(struct pass *pass, const struct pod_instance *instance)
{
    const struct evictor *evictor = pass->strategy->evictor;
    const struct pod_spec *spec = instance_pod(instance)->spec;
    bool has_owner =
        spec->owner.type != OWNER_NONE || (instance->resubmits && !world_scenario(pass->world)->workload->is_recorded);
    return !has_owner || spec->owner.type == OWNER_NODE || (evictor->obeys_no_eviction && spec->prefers_no_eviction) ||
           (spec->owner.type == OWNER_DAEMON_SET && !evictor->evicts_daemon_set_pods) ||
           (spec->has_local_volume && !evictor->evicts_local_storage_pods) ||
           (instance_pod(instance)->priority >= evictor->priority_threshold && !evictor->evicts_system_critical_pods) ||
           (evictor->ignores_pvc_pods && has_claim(spec)) ||
           (evictor->ignores_pods_with_resource_claims && spec->has_resource_claims) ||
           (evictor->ignores_pods_without_pdb && !budgets_cover(pass->descheduler->budgets, spec)) ||
           (evictor->labels.present && !selector_matches(&evictor->labels, spec->labels)) ||
           instance_time_on_node_us(pass->world, instance) < evictor->min_pod_age_us ||
           (evictor->min_replicas > 1 && replicas_of(pass, spec) < evictor->min_replicas);
}

bool strategy_selects(const struct strategy *strategy, const struct pod_spec *spec)
{
    return !symbols_contain(strategy->excluded_namespaces, spec->namespace) &&
           (!strategy->included_namespaces.count || symbols_contain(strategy->included_namespaces, spec->namespace)) &&
           (!strategy->labels.present || selector_matches(&strategy->labels, spec->labels));
}

bool pass_may_evict(struct pass *pass, const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    return instance->phase == PHASE_RUNNING && strategy_selects(pass->strategy, spec) &&
           (spec->has_evict_annotation || !is_protected(pass, instance));
}

instance_array pass_evictable(struct pass *pass, const struct node *node)
{
    instance_array instances = {0};
    FOR_EACH (placed, node->pods)
        if (pass_may_evict(pass, instance_of(placed->pod)))
            vec_push(&instances, instance_of(placed->pod));
    return instances;
}

bool pass_node_fit_allows(struct pass *pass, const struct pod_instance *instance)
{
    return !pass->strategy->evictor->checks_node_fit || pass_fits_elsewhere(pass, instance, &pass->fit_nodes);
}

bool pass_evict(struct pass *pass, struct pod_instance *instance)
{
    const struct descheduler_settings *rules = pass->descheduler->rules;
    const struct pod *pod = instance_pod(instance);
    uint64_t node = (uintptr_t)instance->node, namespace = (uintptr_t)pod->spec->namespace;
    if (instance->phase != PHASE_RUNNING || pass->all_evictions >= rules->max_total ||
        count_at(&pass->evictions, node) >= rules->max_per_node ||
        count_at(&pass->evictions, namespace) >= rules->max_per_namespace || !pass_node_fit_allows(pass, instance))
        return false;
    if (!budgets_allow_eviction(pass->descheduler->budgets, instance, pass->refused ? NULL : pass->first_refusal)) {
        pass->refused++;
        return false;
    }
    if (!pass->evicted++)
        g_string_printf(pass->first_evicted, "%s/%s", pod->spec->namespace, pod->name);
    pass->all_evictions++;
    count_up(&pass->evictions, node);
    count_up(&pass->evictions, namespace);
    world_evict_pod(pass->world, instance, rules->grace_us < 0 ? pod->spec->grace_us : rules->grace_us);
    return true;
}

void pass_evict_all(struct pass *pass, instance_array *instances)
{
    FOR_EACH (instance, *instances)
        pass_evict(pass, *instance);
    vec_free(instances);
}
