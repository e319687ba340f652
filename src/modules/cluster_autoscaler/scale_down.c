/* Finds the nodes whose pods would fit elsewhere, and removes those that have been unneeded for long enough. Mirrors
 * cluster-autoscaler/core/scaledown/planner/planner.go, UpdateClusterState and NodesToDelete. */

#include "modules/cluster_autoscaler/autoscaler.h"

#include <stdlib.h>

/* Upstream's --unremovable-node-recheck-timeout. */
#define RECHECK_US (5 * MINUTE_US)
/* A kube-system pod without a budget blocks its node's removal until the pod is this old. */
#define YOUNG_SYSTEM_POD_US HOUR_US

typedef VEC(struct tracked_node *) tracked_node_array;

/* Returns RECHECK_US, rounded up to a whole number of scans. */
static int64_t recheck_period_us(const struct cluster_autoscaler *autoscaler)
{
    return (RECHECK_US + autoscaler->rules->scan_us - 1) / autoscaler->rules->scan_us * autoscaler->rules->scan_us;
}

/* Returns the requested share of the node's GPUs if it has any, and otherwise the larger of CPU and memory. If this
 * scan has used the snapshot, the node's copy there is read, because it also has the waiting pods that are about to
 * go to the node. Mirrors cluster-autoscaler/simulator/utilization/info.go, Calculate. */
static double utilization_of(const struct cluster_autoscaler *autoscaler, const struct machine *machine)
{
    bool uses_snapshot = autoscaler->snapshot_is_current;
    const struct node *node = uses_snapshot ? snapshot_node(autoscaler->snapshot, machine->node) : machine->node;
    bool has_exceptions = machine->failed || cluster_has_pod_below(world_cluster(autoscaler->world),
                                                                   (int32_t)autoscaler->rules->min_priority);
    double highest = 0;
    for (const int *resource = node->requested.cards ? (const int[]){RESOURCE_GPU, -1}
                                                     : (const int[]){RESOURCE_CPU, RESOURCE_MEMORY, -1};
         *resource >= 0; resource++) {
        int64_t requested = node->requested.amounts[*resource];
        for (size_t i = 0; has_exceptions && i < node->pods.count; i++) {
            const struct placed_pod *placed = &node->pods.items[i];
            /* Expendable pods do not count, and nor does a pod that is stuck terminating on a dead node. */
            if (placed->priority < autoscaler->rules->min_priority || (placed->terminating && machine->failed))
                requested -= pod_request(placed->pod, *resource).amount;
        }
        highest = MAX(highest, (double)requested / (double)MAX(node->allocatable[*resource], 1));
    }
    return highest;
}

/* Whether the pod needs another node before its own can be removed. */
static bool must_move(const struct cluster_autoscaler *autoscaler, const struct placed_pod *placed)
{
    return !placed->spec->is_node_agent && !placed->terminating && placed->priority >= autoscaler->rules->min_priority;
}

static bool is_empty(const struct tracked_node *tracked)
{
    FOR_EACH (placed, tracked->machine->node->pods)
        if (must_move(tracked->autoscaler, placed))
            return false;
    return true;
}

/* Whether a controller would replace the pod. A trace's pod counts as owned by the workload whose template it uses,
 * unless that is a bare PodTemplate. */
static bool is_replicated(const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    return instance->owned ||
           (spec->owner.type == OWNER_NONE ? spec->workload && !strstr(spec->workload, "/PodTemplate/")
                                           : spec->owner.type <= OWNER_JOB);
}

/* Whether the pod prevents its node's removal. Mirrors the rules under
 * cluster-autoscaler/simulator/drainability/rules. */
static bool blocks_removal(struct cluster_autoscaler *autoscaler, const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    struct budgets *budgets = autoscaler->budgets;
    if (spec->evictability != EVICTABLE_BY_RULES)
        return spec->evictability == EVICTABLE_NEVER;
    /* A pod that is found running is taken to be old. */
    int64_t old_enough_us =
        instance->was_found_placed && !instance->arrived_us ? 0 : instance->arrived_us + YOUNG_SYSTEM_POD_US;
    if (world_now_us(autoscaler->world) < old_enough_us && strcmp(spec->namespace, "kube-system") == 0 &&
        !budgets_cover(budgets, spec)) {
        autoscaler_wake(autoscaler, world_now_us(autoscaler->world) + RECHECK_US);
        return true;
    }
    return !is_replicated(instance) || spec->has_local_disk || !budgets_allow_disruption(budgets, spec);
}

static bool is_blocked(struct tracked_node *tracked)
{
    FOR_EACH (placed, tracked->machine->node->pods)
        if (must_move(tracked->autoscaler, placed) && blocks_removal(tracked->autoscaler, instance_of(placed->pod)))
            return true;
    return false;
}

/* Moves the node's pods to other nodes in the snapshot, and returns whether they all fit. If they do, they stay
 * there while further nodes are tried. Mirrors cluster-autoscaler/simulator/cluster.go, SimulateNodeRemoval. */
static bool simulate_node_removal(struct tracked_node *tracked, size_t *start)
{
    struct cluster_snapshot *snapshot = autoscaler_snapshot(tracked->autoscaler);
    struct node *node = snapshot_node(snapshot, tracked->machine->node);
    size_t mark = snapshot_fork(snapshot);
    VEC(const struct pod *) pods = {0};
    FOR_EACH (placed, node->pods)
        if (must_move(tracked->autoscaler, placed))
            vec_push(&pods, placed->pod);
    snapshot_exclude_node(snapshot, node);
    FOR_EACH (pod, pods)
        snapshot_remove_pod(snapshot, node, *pod);
    bool has_moved = true;
    for (size_t i = 0; has_moved && i < pods.count; i++) {
        struct node *other = snapshot_first_fit(snapshot, pods.items[i], snapshot_nodes(snapshot), start);
        if (other)
            snapshot_add_pod(snapshot, other, snapshot_instance_of(pods.items[i]));
        has_moved = other;
    }
    if (!has_moved)
        snapshot_revert(snapshot, mark);
    vec_free(&pods);
    return has_moved;
}

static void set_unneeded(struct tracked_node *tracked, bool is_unneeded)
{
    struct world *world = tracked->autoscaler->world;
    if (is_unneeded == (tracked->unneeded_since_us != TIME_NEVER))
        return;
    tracked->unneeded_since_us = is_unneeded ? world_now_us(world) : TIME_NEVER;
    world_taint_node(world, tracked->machine, world_scenario(world)->catalog->known.deletion_candidate,
                     is_unneeded ? EFFECT_PREFER_NO_SCHEDULE : 0);
}

/* Returns the pool's size without the nodes that are being removed. */
static size_t staying_nodes(const struct cluster_autoscaler *autoscaler, const struct pool *pool)
{
    size_t nodes = world_pool_size(autoscaler->world, pool).nodes;
    FOR_EACH (tracked, autoscaler->leaving)
        nodes -= (*tracked)->machine->pool == pool;
    return nodes;
}

/* Empty nodes come first, and then those that have been unneeded longest. */
static int compare_candidates(const void *a, const void *b)
{
    const struct tracked_node *left = *(struct tracked_node *const *)a, *right = *(struct tracked_node *const *)b;
    if (left->is_empty != right->is_empty)
        return COMPARE(right->is_empty, left->is_empty);
    return left->unneeded_since_us != right->unneeded_since_us
               ? COMPARE(left->unneeded_since_us, right->unneeded_since_us)
               : COMPARE(left->machine->node->id, right->machine->node->id);
}

/* Returns the nodes that are eligible for removal and due for a check. The others are marked as needed. */
static tracked_node_array list_candidates(struct cluster_autoscaler *autoscaler)
{
    struct world *world = autoscaler->world;
    int64_t recheck_us = recheck_period_us(autoscaler);
    tracked_node_array candidates = {0};
    const node_array *nodes = world_nodes_in_order(world);
    FOR_EACH (node, *nodes) {
        struct tracked_node *tracked = autoscaler->tracked_nodes.items[(*node)->id];
        const struct pool *pool = tracked->machine->pool;
        if (!pool || !pool->is_autoscaled || tracked->removal != STAYING)
            continue;
        bool is_eligible = !(*node)->spec->scale_down_disabled &&
                           utilization_of(autoscaler, tracked->machine) < autoscaler->rules->threshold &&
                           staying_nodes(autoscaler, pool) > pool->min_nodes;
        /* Rechecks that fell in skipped scans would all have failed, because nothing had changed. Move on to the
         * next one. */
        if (tracked->awaits_recheck && tracked->recheck_us < world_now_us(world))
            tracked->recheck_us +=
                (world_now_us(world) - tracked->recheck_us + recheck_us - 1) / recheck_us * recheck_us;
        tracked->awaits_recheck = is_eligible && tracked->recheck_us > world_now_us(world);
        if (is_eligible && !tracked->awaits_recheck) {
            tracked->is_empty = is_empty(tracked);
            vec_push(&candidates, tracked);
        } else {
            set_unneeded(tracked, false);
        }
        if (tracked->awaits_recheck && tracked->changes_seen != autoscaler->changes)
            autoscaler_wake(autoscaler, tracked->recheck_us);
    }
    vec_sort(&candidates, compare_candidates);
    return candidates;
}

static void remove_if_due(struct tracked_node *tracked)
{
    struct cluster_autoscaler *autoscaler = tracked->autoscaler;
    const struct autoscaler_settings *rules = autoscaler->rules;
    int64_t due_us = MAX(tracked->unneeded_since_us +
                             (tracked->machine->unreachable_effects ? rules->unready_us : rules->unneeded_us) + 1,
                         autoscaler->no_scale_down_until_us);
    int64_t drains = 0;
    FOR_EACH (other, autoscaler->leaving)
        drains += (*other)->removal == LEAVING_DRAINED;
    if (due_us > world_now_us(autoscaler->world))
        autoscaler_wake(autoscaler, due_us);
    else if (autoscaler->leaving.count < (size_t)rules->max_removals &&
             (tracked->is_empty || drains < rules->max_drains) &&
             staying_nodes(autoscaler, tracked->machine->pool) > tracked->machine->pool->min_nodes)
        removal_begin(tracked, !tracked->is_empty);
}

void scale_down(struct cluster_autoscaler *autoscaler)
{
    tracked_node_array candidates = list_candidates(autoscaler);
    size_t start = 0;
    /* The pods of the nodes that are already being removed get their places first. */
    for (size_t i = 0; candidates.count && i < autoscaler->leaving.count; i++)
        if (autoscaler->leaving.items[i]->machine->node->present)
            simulate_node_removal(autoscaler->leaving.items[i], &start);
    FOR_EACH (item, candidates) {
        struct tracked_node *tracked = *item;
        set_unneeded(tracked, !is_blocked(tracked) && simulate_node_removal(tracked, &start));
        if (tracked->unneeded_since_us == TIME_NEVER) {
            tracked->recheck_us = world_now_us(autoscaler->world) + recheck_period_us(autoscaler);
            tracked->awaits_recheck = true;
            tracked->changes_seen = autoscaler->changes;
        }
    }
    FOR_EACH (tracked, candidates)
        if ((*tracked)->unneeded_since_us != TIME_NEVER)
            remove_if_due(*tracked);
    if (autoscaler->last_removal_us == world_now_us(autoscaler->world))
        autoscaler->no_scale_down_until_us = world_now_us(autoscaler->world) + autoscaler->rules->after_delete_us;
    vec_free(&candidates);
}
