/* Orders nodes for the pods that fit neither the existing nodes nor the upcoming ones, which are still booting.
 * Mirrors cluster-autoscaler/core/scaleup/orchestrator/orchestrator.go, ScaleUp. */

#include "modules/cluster_autoscaler/autoscaler.h"

#include <stdlib.h>

#define NEW_POD_US (2 * SECOND_US)
#define NEW_GPU_POD_US (30 * SECOND_US)

enum { MAX_NODES_PER_SCALE_UP = 1000 };

/* Forgets the pods that are no longer waiting, and returns those that the scheduler has found unschedulable. For a
 * pod that is too young or not tried yet, it asks for a later scan. */
static waiting_pods list_unschedulable(struct cluster_autoscaler *autoscaler)
{
    int64_t now_us = world_now_us(autoscaler->world);
    size_t kept = 0;
    FOR_EACH (pod, autoscaler->waiting)
        if (pod->instance->phase == PHASE_WAITING && instance_pod(pod->instance)->submission == pod->submission)
            autoscaler->waiting.items[kept++] = *pod;
    autoscaler->waiting.count = kept;
    waiting_pods pods = {0};
    FOR_EACH (pod, autoscaler->waiting) {
        const struct queued_pod *queued = &pod->instance->queued;
        int64_t shown_us = pod->instance->arrived_us + autoscaler->rules->new_pod_delay_us + 1;
        if (shown_us > now_us || (!queued->wait_reason && world_will_attempt(autoscaler->world, queued)))
            autoscaler_wake(autoscaler, MAX(shown_us, now_us + 1));
        else if (queued->wait_reason && queued->queue_state != QUEUE_STATE_NONE &&
                 queued->queue_state != QUEUE_STATE_GATED && queued->queue_state != QUEUE_STATE_PERMIT)
            vec_push(&pods, pod);
    }
    return pods;
}

static node_array add_upcoming_nodes(struct cluster_autoscaler *autoscaler, struct cluster_snapshot *snapshot)
{
    node_array nodes = {0};
    FOR_EACH (tracked, autoscaler->booting) {
        const struct node *node = (*tracked)->machine->node;
        (*tracked)->upcoming =
            world_zone_is_lost(autoscaler->world, node->zone) ? NULL : snapshot_add_node(snapshot, node->spec);
        if ((*tracked)->upcoming)
            vec_push(&nodes, (*tracked)->upcoming);
    }
    return nodes;
}

/* Returns the pod's nominated node, or else the upcoming node that was ordered for it if the pod still fits there,
 * or else NULL. */
static struct node *promised_node(struct cluster_autoscaler *autoscaler, struct cluster_snapshot *snapshot,
                                  const struct waiting_pod *pod)
{
    const struct node *nominated = pod->instance->queued.nominated;
    if (nominated && nominated->present)
        return snapshot_node(snapshot, nominated);
    struct node *awaited = pod->awaited && pod->awaited->is_booting
                               ? autoscaler->tracked_nodes.items[pod->awaited->node->id]->upcoming
                               : NULL;
    return awaited && snapshot_try(snapshot, instance_pod(pod->instance), awaited).fits ? awaited : NULL;
}

/* Adds the pods that fit an existing or upcoming node to the snapshot, and leaves the others in the list. Pods with
 * a promised node go first. Mirrors cluster-autoscaler/core/podlistprocessor/filter_out_schedulable.go. */
static void filter_out_schedulable(struct cluster_autoscaler *autoscaler, waiting_pods *pods)
{
    struct cluster_snapshot *snapshot = autoscaler_snapshot(autoscaler);
    node_array booting = add_upcoming_nodes(autoscaler, snapshot), nodes = {0};
    struct map failed_classes = {0};
    vec_append(&nodes, *snapshot_nodes(snapshot));
    vec_append(&nodes, booting);
    for (int pass = 0; pass < 2; pass++) {
        size_t kept = 0;
        FOR_EACH (pod, *pods) {
            const struct pod *wanted = instance_pod((*pod)->instance);
            struct node *node = !pass ? promised_node(autoscaler, snapshot, *pod)
                                : map_get(&failed_classes, pod_class(wanted))
                                    ? NULL
                                    : snapshot_first_fit(snapshot, wanted, &nodes, NULL);
            if (node)
                snapshot_add_pod(snapshot, node, (*pod)->instance);
            else
                pods->items[kept++] = *pod;
            if (!node && pass)
                map_put(&failed_classes, pod_class(wanted), wanted);
        }
        pods->count = kept;
    }
    FOR_EACH (node, booting)
        snapshot_exclude_node(snapshot, *node);
    map_free(&failed_classes);
    vec_free(&booting);
    vec_free(&nodes);
}

/* Returns when the pods are old enough for a scale-up. The autoscaler waits a little, because more pods like them
 * may be about to follow. */
static int64_t old_enough_us(const waiting_pods *pods)
{
    int64_t oldest_us = TIME_NEVER, oldest_gpu_us = TIME_NEVER;
    FOR_EACH (pod, *pods) {
        oldest_us = MIN(oldest_us, (*pod)->instance->arrived_us);
        oldest_gpu_us = instance_pod((*pod)->instance)->requests.gpu_milli
                            ? MIN(oldest_gpu_us, (*pod)->instance->arrived_us)
                            : oldest_gpu_us;
    }
    return MAX(oldest_us + NEW_POD_US, oldest_gpu_us == TIME_NEVER ? 0 : oldest_gpu_us + NEW_GPU_POD_US);
}

static int compare_sizes(const void *a, const void *b)
{
    const struct waiting_pod *left = *(struct waiting_pod *const *)a, *right = *(struct waiting_pod *const *)b;
    return left->size != right->size ? COMPARE(right->size, left->size) : COMPARE(left->submission, right->submission);
}

static void sort_by_size(waiting_pods *pods, const struct node_spec *node_template)
{
    double millicpu = (double)MAX(node_spec_allocatable(node_template, RESOURCE_CPU), 1),
           bytes = (double)MAX(node_spec_allocatable(node_template, RESOURCE_MEMORY), 1);
    FOR_EACH (pod, *pods) {
        const struct pod_requests *requests = &instance_pod((*pod)->instance)->requests;
        (*pod)->size = (double)requests->cpu.amount / millicpu + (double)requests->memory.amount / bytes;
    }
    vec_sort(pods, compare_sizes);
}

/* The state of the bin packing for one pool. */
struct estimate {
    struct cluster_autoscaler *autoscaler;
    struct scale_option option;
    node_array nodes;
    size_t *zone_sizes;
    size_t max_nodes;
};

/* Adds a new node for the pod to the estimate. Of the zones in which the pod would fit, it takes the one with the
 * fewest nodes. Returns NULL if there is no such zone. */
static struct node *add_estimated_node(struct estimate *estimate, const struct pod *pod)
{
    struct cluster_autoscaler *autoscaler = estimate->autoscaler;
    const struct pool *pool = estimate->option.pool;
    g_autoptr(GByteArray) marks = g_byte_array_sized_new((unsigned)pool->zones.count);
    uint8_t *is_tried = memset(marks->data, false, pool->zones.count);
    for (size_t tries = 0; tries < pool->zones.count; tries++) {
        size_t zone = SIZE_MAX, mark = snapshot_fork(autoscaler->snapshot);
        for (size_t i = 0; i < pool->zones.count; i++)
            zone =
                !is_tried[i] && (zone == SIZE_MAX || estimate->zone_sizes[i] < estimate->zone_sizes[zone]) ? i : zone;
        is_tried[zone] = true;
        const struct node_spec *node_template = pool->node_templates.items[zone];
        uint64_t pair = hash_address(pod_class(pod), node_template);
        if (map_get(&autoscaler->never_fits, pair) || world_zone_is_lost(autoscaler->world, pool->zones.items[zone]))
            continue;
        struct node *node = snapshot_add_node(autoscaler->snapshot, node_template);
        struct trial_result result = snapshot_try(autoscaler->snapshot, pod, node);
        if (result.fits) {
            estimate->zone_sizes[zone]++;
            vec_push(&estimate->nodes, node);
            vec_push(&estimate->option.node_templates, node_template);
            return node;
        }
        if (result.is_final)
            map_put(&autoscaler->never_fits, pair, node_template);
        snapshot_revert(autoscaler->snapshot, mark);
    }
    return NULL;
}

/* Returns how many nodes one scale-up may add to the pool. */
static size_t max_new_nodes(const struct cluster_autoscaler *autoscaler, const struct pool *pool)
{
    size_t size = world_pool_size(autoscaler->world, pool).nodes, paid = world_paid_nodes(autoscaler->world),
           max_total = (size_t)autoscaler->rules->max_nodes;
    return pool->is_autoscaled && size < pool->max_nodes && paid < max_total
               ? MIN(MIN(pool->max_nodes - size, max_total - paid), MAX_NODES_PER_SCALE_UP)
               : 0;
}

/* Packs the pods onto new nodes of the pool, by first fit in order of decreasing size. Mirrors
 * cluster-autoscaler/estimator/binpacking_estimator.go, Estimate. */
static struct scale_option estimate_for(struct cluster_autoscaler *autoscaler, const struct pool *pool,
                                        waiting_pods *pods)
{
    struct cluster_snapshot *snapshot = autoscaler->snapshot;
    struct estimate estimate = {
        autoscaler,
        {pool},
        .zone_sizes = g_memdup2(world_pool_size(autoscaler->world, pool).by_zone, pool->zones.count * sizeof(size_t)),
        max_new_nodes(autoscaler, pool)};
    size_t mark = snapshot_fork(snapshot);
    struct map failed_classes = {0};
    sort_by_size(pods, pool->node_templates.items[0]);
    FOR_EACH (item, *pods) {
        const struct pod *pod = instance_pod((*item)->instance);
        if (map_get(&failed_classes, pod_class(pod)))
            continue;
        size_t after = 0;
        struct node *node = snapshot_first_fit(snapshot, pod, &estimate.nodes, &after);
        if (!node && estimate.nodes.count < estimate.max_nodes && (node = add_estimated_node(&estimate, pod)))
            after = estimate.nodes.count;
        if (!node) {
            map_put(&failed_classes, pod_class(pod), pod);
            continue;
        }
        snapshot_add_pod(snapshot, node, (*item)->instance);
        vec_push(&estimate.option.pods, (struct helped_pod){*item, after - 1});
    }
    snapshot_revert(snapshot, mark);
    map_free(&failed_classes);
    vec_free(&estimate.nodes);
    g_free(estimate.zone_sizes);
    return estimate.option;
}

static void order_nodes(struct world *world, const struct scale_option *option)
{
    const struct pod *first = instance_pod(option->pods.items[0].pod->instance);
    int64_t size = (int64_t)world_pool_size(world, option->pool).nodes;
    VEC(const struct machine *) machines = {0};
    FOR_EACH (node_template, option->node_templates)
        vec_push(&machines, world_order_node(world, option->pool, *node_template));
    FOR_EACH (helped, option->pods)
        helped->pod->awaited = machines.items ? machines.items[helped->node] : NULL;
    world_log(world, (struct logged_event){&logged_scale_up, option->pool->name, size, size + (int64_t)machines.count,
                                           FORMAT("%s/%s", first->spec->namespace, first->name)});
    vec_free(&machines);
}

/* Makes an option for each pool, and orders the nodes of the best one. Returns whether there was any. */
static bool grow(struct cluster_autoscaler *autoscaler, waiting_pods *pods)
{
    VEC(struct scale_option) options = {0};
    FOR_EACH (pool, world_scenario(autoscaler->world)->fleet->pools) {
        struct scale_option option =
            max_new_nodes(autoscaler, pool) ? estimate_for(autoscaler, pool, pods) : (struct scale_option){0};
        if (option.pods.count)
            vec_push(&options, option);
    }
    const struct scale_option *chosen = expanders_choose(autoscaler, options.items, options.count);
    if (chosen)
        order_nodes(autoscaler->world, chosen);
    FOR_EACH (option, options) {
        vec_free(&option->node_templates);
        vec_free(&option->pods);
    }
    vec_free(&options);
    return chosen;
}

/* Sets `can_grow` if any pool can, and warns of the pools that are at their limit. */
static void note_limits(struct cluster_autoscaler *autoscaler, bool *can_grow)
{
    struct world *world = autoscaler->world;
    FOR_EACH (pool, world_scenario(world)->fleet->pools) {
        *can_grow |= max_new_nodes(autoscaler, pool) > 0;
        if (pool->is_autoscaled && !max_new_nodes(autoscaler, pool) && !autoscaler->booting.count)
            warnings_add_once(world_warnings(world), FORMAT("max of %s", pool->name),
                              "at %g s pods wait while the pool %s is at its limit of %zu nodes",
                              to_seconds(world_now_us(world)), pool->name, world_pool_size(world, pool).nodes);
    }
}

bool scale_up(struct cluster_autoscaler *autoscaler)
{
    struct world *world = autoscaler->world;
    waiting_pods pods = list_unschedulable(autoscaler);
    bool can_grow = false, has_grown = false;
    if (pods.count)
        note_limits(autoscaler, &can_grow);
    /* If no pool can grow and no node has just joined, this would only repeat the scheduler's failed attempts. */
    if (can_grow || (pods.count && autoscaler->last_join_us == world_now_us(world)))
        filter_out_schedulable(autoscaler, &pods);
    if (can_grow && pods.count && old_enough_us(&pods) > world_now_us(world))
        autoscaler_wake(autoscaler, old_enough_us(&pods));
    else if (can_grow && pods.count)
        has_grown = grow(autoscaler, &pods);
    FOR_EACH (lost, world_lost_zones(world))
        if (pods.count && lost->until_us > world_now_us(world) && lost->until_us != TIME_NEVER)
            autoscaler_wake(autoscaler, lost->until_us);
    vec_free(&pods);
    return has_grown;
}
