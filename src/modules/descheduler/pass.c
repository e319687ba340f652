/* The nodes and pods that a pass sees, and their order. Mirrors ReadyNodes in the descheduler's
 * pkg/descheduler/node/node.go, and the sorting in pkg/descheduler/pod/pods.go. */
#include "modules/descheduler/pass.h"

static int compare_nodes_randomly(const void *a, const void *b, void *pass)
{
    uint64_t bits = ((const struct pass *)pass)->random_bits;
    return COMPARE(hash_mix(bits, (*(struct node *const *)a)->name_hash),
                   hash_mix(bits, (*(struct node *const *)b)->name_hash));
}

/* Replaces `selected` with the ready nodes that match. Here the null selector matches every node. */
static void select_nodes(const struct pass *pass, const struct selector *selector, node_array *selected)
{
    selected->count = 0;
    FOR_EACH (node, pass->ready_nodes)
        if (!selector->present || selector_matches(selector, (*node)->spec->labels))
            vec_push(selected, *node);
}

struct pass pass_begin(struct descheduler *descheduler, struct world *world)
{
    struct pass pass = {descheduler, world,
                        hash_mix(hash_text(world_seed(world), "descheduler"), (uint64_t)world_now_us(world)),
                        .first_evicted = g_string_new(NULL), .first_refusal = g_string_new(NULL)};
    pass.seen = arena_new(&pass.arena, struct seen_node, world_machines(world).count);
    FOR_EACH (machine, world_machines(world)) {
        struct node *node = (*machine)->node;
        if (!node->present || (*machine)->unreachable_effects)
            continue;
        vec_push(&pass.ready_nodes, node);
        pass.seen[node->id].taints = node_taints_with_cordon(&pass.arena, world_scenario(pass.world)->catalog, node);
    }
    if (pass.ready_nodes.count)
        g_qsort_with_data((void *)pass.ready_nodes.items, (int)pass.ready_nodes.count, sizeof(struct node *),
                          compare_nodes_randomly, &pass);
    select_nodes(&pass, &descheduler->rules->nodes, &pass.nodes);
    return pass;
}

void pass_begin_strategy(struct pass *pass, const struct strategy *strategy)
{
    pass->strategy = strategy;
    pass->evicted = pass->refused = 0;
    g_string_truncate(pass->first_refusal, 0);
    select_nodes(pass, &strategy->evictor->nodes, &pass->fit_nodes);
}

void pass_end(struct pass *pass)
{
    vec_free(&pass->ready_nodes);
    vec_free(&pass->nodes);
    vec_free(&pass->fit_nodes);
    arena_free(&pass->arena);
    map_free(&pass->evictions);
    map_free(&pass->replicas);
    g_string_free(pass->first_evicted, true);
    g_string_free(pass->first_refusal, true);
}

/* GLib's sort is stable. */
static void sort_stably(struct pass *pass, instance_array *instances, GCompareDataFunc compare)
{
    if (instances->count > 1)
        g_qsort_with_data((void *)instances->items, (int)instances->count, sizeof(struct pod_instance *), compare,
                          pass);
}

static int compare_pods_randomly(const void *a, const void *b, void *pass)
{
    uint64_t bits = ((const struct pass *)pass)->random_bits;
    return COMPARE(hash_mix(bits, instance_pod(*(struct pod_instance *const *)a)->random_bits),
                   hash_mix(bits, instance_pod(*(struct pod_instance *const *)b)->random_bits));
}

void pass_shuffle(struct pass *pass, instance_array *instances)
{
    sort_stably(pass, instances, compare_pods_randomly);
}

void pass_sort(struct pass *pass, instance_array *instances, GCompareDataFunc compare)
{
    pass_shuffle(pass, instances);
    sort_stably(pass, instances, compare);
}

/* The totals do not show that one of several containers has no limits, which keeps a pod from being Guaranteed. */
static enum qos qos_of(const struct pod *pod)
{
    const struct pod_resources *resources = &pod->spec->resources;
    enum qos qos = pod_requests_qos(&pod->requests);
    if (qos != QOS_GUARANTEED || resources->containers.count < 2 || resources->pod_level[SIDE_LIMITS].count)
        return qos;
    FOR_EACH (container, resources->containers)
        if (!amounts_get(container->sides[SIDE_LIMITS], RESOURCE_CPU, 0) ||
            !amounts_get(container->sides[SIDE_LIMITS], RESOURCE_MEMORY, 0))
            return QOS_BURSTABLE;
    return qos;
}

static int compare_priorities(const void *a, const void *b, void *pass)
{
    const struct pod *left = instance_pod(*(struct pod_instance *const *)a),
                     *right = instance_pod(*(struct pod_instance *const *)b);
    if (left->priority != right->priority)
        return COMPARE(left->priority, right->priority);
    int order = COMPARE(qos_of(left), qos_of(right));
    return order ? order : COMPARE(left->spec->prefers_no_eviction, right->spec->prefers_no_eviction);
}

void pass_sort_by_priority(struct pass *pass, instance_array *instances)
{
    pass_sort(pass, instances, compare_priorities);
}

/* A pod that was found running has only its start time, which is negative and relative to that of the newest such
 * pod. That time stands in for `since_us`. */
static int64_t time_since(const struct world *world, const struct pod_instance *instance, int64_t since_us)
{
    int64_t start_s = instance_pod(instance)->start_s;
    return world_now_us(world) - (start_s < 0 ? MIN(since_us, start_s * SECOND_US) : since_us);
}

int64_t instance_age_us(const struct world *world, const struct pod_instance *instance)
{
    return time_since(world, instance, instance->arrived_us);
}

int64_t instance_time_on_node_us(const struct world *world, const struct pod_instance *instance)
{
    return time_since(world, instance, instance->bound_us);
}
