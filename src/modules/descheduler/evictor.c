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

/* A pod that was found running has no time of creation. Its age counts from its start time, which is negative and
 * relative to that of the newest such pod. */
int64_t instance_age_us(const struct world *world, const struct pod_instance *instance)
{
    return world_now_us(world) - MIN(instance->arrived_us, instance_pod(instance)->start_s < 0
                                                               ? instance_pod(instance)->start_s * SECOND_US
                                                               : TIME_NEVER);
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
    return !has_owner || spec->owner.type == OWNER_NODE ||
           (spec->owner.type == OWNER_DAEMON_SET && !evictor->evicts_daemon_set_pods) ||
           (spec->has_local_volume && !evictor->evicts_local_storage_pods) ||
           (instance_pod(instance)->priority >= evictor->priority_threshold && !evictor->evicts_system_critical_pods) ||
           (evictor->ignores_pvc_pods && has_claim(spec)) ||
           (evictor->ignores_pods_without_pdb && !budgets_cover(pass->descheduler->budgets, spec)) ||
           (evictor->labels.present && !selector_matches(&evictor->labels, spec->labels)) ||
           instance_age_us(pass->world, instance) < evictor->min_pod_age_us ||
           (evictor->min_replicas > 1 && replicas_of(pass, spec) < evictor->min_replicas);
}

bool pass_may_evict(struct pass *pass, const struct pod_instance *instance)
{
    const struct strategy *strategy = pass->strategy;
    const struct pod_spec *spec = instance_pod(instance)->spec;
    return instance->phase == PHASE_RUNNING && !symbols_contain(strategy->excluded_namespaces, spec->namespace) &&
           (!strategy->included_namespaces.count || symbols_contain(strategy->included_namespaces, spec->namespace)) &&
           (!strategy->labels.present || selector_matches(&strategy->labels, spec->labels)) &&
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

bool pass_fits_elsewhere(struct pass *pass, const struct pod_instance *instance, const node_array *nodes)
{
    struct descheduler *descheduler = pass->descheduler;
    if (!descheduler->snapshot)
        descheduler->snapshot = snapshot_create(pass->world, descheduler->rules->fit, INT32_MIN);
    struct cluster_snapshot *snapshot = descheduler->snapshot;
    if (!pass->snapshot_is_fresh)
        snapshot_reset(snapshot);
    pass->snapshot_is_fresh = true;
    struct node *own = snapshot_node(snapshot, instance->node);
    for (size_t i = own->pods.count; i--;)
        if (snapshot_instance_of(own->pods.items[i].pod) == instance)
            snapshot_remove_pod(snapshot, own, own->pods.items[i].pod);
    node_array node_copies = {0};
    FOR_EACH (node, *nodes)
        if (*node != instance->node && !(*node)->cordoned)
            vec_push(&node_copies, snapshot_node(snapshot, *node));
    bool fits = snapshot_first_fit(snapshot, instance_pod(instance), &node_copies, NULL);
    snapshot_revert(snapshot, 0);
    vec_free(&node_copies);
    return fits;
}

/* The DefaultEvictor's nodeFit: whether the pod fits another node that its nodeSelector matches. */
static bool passes_node_fit(struct pass *pass, const struct pod_instance *instance)
{
    const struct selector *selector = &pass->strategy->evictor->nodes;
    node_array nodes = {0};
    FOR_EACH (machine, world_machines(pass->world))
        if ((*machine)->node->present &&
            (!selector->present || selector_matches(selector, (*machine)->node->spec->labels)))
            vec_push(&nodes, (*machine)->node);
    bool fits = pass_fits_elsewhere(pass, instance, &nodes);
    vec_free(&nodes);
    return fits;
}

bool pass_evict(struct pass *pass, struct pod_instance *instance)
{
    const struct descheduler_settings *rules = pass->descheduler->rules;
    const struct pod *pod = instance_pod(instance);
    uint64_t node = (uintptr_t)instance->node, namespace = (uintptr_t)pod->spec->namespace;
    if (instance->phase != PHASE_RUNNING || pass->all_evictions >= rules->max_total ||
        count_at(&pass->evictions, node) >= rules->max_per_node ||
        count_at(&pass->evictions, namespace) >= rules->max_per_namespace ||
        (pass->strategy->evictor->checks_node_fit && !passes_node_fit(pass, instance)))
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

static int compare_for_eviction(const void *a, const void *b)
{
    const struct pod *left = instance_pod(*(struct pod_instance *const *)a),
                     *right = instance_pod(*(struct pod_instance *const *)b);
    if (left->priority != right->priority)
        return COMPARE(left->priority, right->priority);
    int order = COMPARE(pod_requests_qos(&left->requests), pod_requests_qos(&right->requests));
    return order ? order : COMPARE(left->random_bits, right->random_bits);
}

void instances_sort_for_eviction(instance_array *instances)
{
    vec_sort(instances, compare_for_eviction);
}
