/* Finds the nodes whose pods would fit elsewhere, and removes those that have been unneeded for long enough. Mirrors
 * cluster-autoscaler/core/scaledown/planner/planner.go, UpdateClusterState and NodesToDelete. */

#include "modules/cluster_autoscaler/autoscaler.h"

#include <stdlib.h>

/* Upstream's --unremovable-node-recheck-timeout. */
#define RECHECK_US (5 * MINUTE_US)
/* A kube-system pod without a budget blocks its node's removal until the pod is this old. */
#define YOUNG_SYSTEM_POD_US HOUR_US

typedef VEC(struct node_file *) node_files;

/* Returns RECHECK_US, rounded up to a whole number of scans. */
static int64_t recheck_period_us(const struct cluster_autoscaler *autoscaler)
{
    return (RECHECK_US + autoscaler->rules->scan_us - 1) / autoscaler->rules->scan_us * autoscaler->rules->scan_us;
}

/* Returns the requested share of the node's GPUs if it has any, and otherwise the larger of CPU and memory. If this
 * scan has used the snapshot, the node's copy there is read, because it also has the waiting pods that are about to
 * go to the node. Mirrors cluster-autoscaler/simulator/utilization/info.go, Calculate. */
static double utilisation_of(const struct cluster_autoscaler *autoscaler, const struct machine *machine)
{
    bool is_twin = autoscaler->snapshot_is_current;
    const struct node *node = is_twin ? snapshot_node(autoscaler->snapshot, machine->node) : machine->node;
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

static bool is_empty(const struct node_file *file)
{
    FOR_EACH (placed, file->machine->node->pods)
        if (must_move(file->autoscaler, placed))
            return false;
    return true;
}

/* Whether a controller would replace the pod. A trace's pod counts as owned by the workload whose template it uses,
 * unless that is a bare PodTemplate. */
static bool is_replicated(const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    return instance->member ||
           (spec->owner.type == OWNER_NONE ? spec->workload && !strstr(spec->workload, "/PodTemplate/")
                                           : spec->owner.type <= OWNER_JOB);
}

/* Whether the pod prevents its node's removal. Mirrors the rules under
 * cluster-autoscaler/simulator/drainability/rules. */
static bool blocks(struct cluster_autoscaler *autoscaler, const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    struct budgets *budgets = autoscaler->budgets;
    if (spec->evictability != EVICTABLE_BY_RULES)
        return spec->evictability == EVICTABLE_NEVER;
    /* A pod that is found running is taken to be old. */
    int64_t grown_up_us =
        instance->was_found_placed && !instance->arrived_us ? 0 : instance->arrived_us + YOUNG_SYSTEM_POD_US;
    if (world_now_us(autoscaler->world) < grown_up_us && strcmp(spec->namespace, "kube-system") == 0 &&
        !budgets_cover(budgets, spec)) {
        autoscaler_wake(autoscaler, world_now_us(autoscaler->world) + RECHECK_US);
        return true;
    }
    return !is_replicated(instance) || spec->has_local_disk || !budgets_allow_disruption(budgets, spec);
}

static bool is_blocked(struct node_file *file)
{
    FOR_EACH (placed, file->machine->node->pods)
        if (must_move(file->autoscaler, placed) && blocks(file->autoscaler, instance_of(placed->pod)))
            return true;
    return false;
}

/* Moves the node's pods to other nodes in the snapshot, and returns whether they all fit. If they do, they stay
 * there while further nodes are tried. Mirrors cluster-autoscaler/simulator/cluster.go, SimulateNodeRemoval. */
static bool move_pods_away(struct node_file *file, size_t *start)
{
    struct cluster_snapshot *snapshot = autoscaler_snapshot(file->autoscaler);
    struct node *node = snapshot_node(snapshot, file->machine->node);
    size_t mark = snapshot_mark(snapshot);
    VEC(const struct pod *) pods = {0};
    FOR_EACH (placed, node->pods)
        if (must_move(file->autoscaler, placed))
            vec_push(&pods, placed->pod);
    snapshot_close(snapshot, node);
    FOR_EACH (pod, pods)
        snapshot_lift(snapshot, node, *pod);
    bool has_moved = true;
    for (size_t i = 0; has_moved && i < pods.count; i++) {
        struct node *other = snapshot_first_fit(snapshot, pods.items[i], snapshot_nodes(snapshot), start);
        if (other)
            snapshot_place(snapshot, other, snapshot_instance_of(pods.items[i]));
        has_moved = other;
    }
    if (!has_moved)
        snapshot_roll_back(snapshot, mark);
    vec_free(&pods);
    return has_moved;
}

static void set_unneeded(struct node_file *file, bool is_unneeded)
{
    struct world *world = file->autoscaler->world;
    if (is_unneeded == (file->unneeded_since_us != TIME_NEVER))
        return;
    file->unneeded_since_us = is_unneeded ? world_now_us(world) : TIME_NEVER;
    world_taint_node(world, file->machine, world_scenario(world)->catalog->known.deletion_candidate,
                     is_unneeded ? EFFECT_PREFER_NO_SCHEDULE : 0);
}

/* Returns the pool's size without the nodes that are being removed. */
static size_t staying_nodes(const struct cluster_autoscaler *autoscaler, const struct pool *pool)
{
    size_t nodes = world_pool_size(autoscaler->world, pool).nodes;
    FOR_EACH (file, autoscaler->leaving)
        nodes -= (*file)->machine->pool == pool;
    return nodes;
}

/* Empty nodes come first, and then those that have been unneeded longest. */
static int compare_candidates(const void *a, const void *b)
{
    const struct node_file *left = *(struct node_file *const *)a, *right = *(struct node_file *const *)b;
    if (left->is_empty != right->is_empty)
        return COMPARE(right->is_empty, left->is_empty);
    return left->unneeded_since_us != right->unneeded_since_us
               ? COMPARE(left->unneeded_since_us, right->unneeded_since_us)
               : COMPARE(left->machine->node->id, right->machine->node->id);
}

/* Returns the nodes that are eligible for removal and due for a check. The others are marked as needed. */
static node_files list_candidates(struct cluster_autoscaler *autoscaler)
{
    struct world *world = autoscaler->world;
    int64_t recheck_us = recheck_period_us(autoscaler);
    node_files candidates = {0};
    const node_array *nodes = world_nodes_in_order(world);
    FOR_EACH (node, *nodes) {
        struct node_file *file = autoscaler->files.items[(*node)->id];
        const struct pool *pool = file->machine->pool;
        if (!pool || !pool->is_autoscaled || file->removal != STAYING)
            continue;
        bool is_eligible = !(*node)->spec->scale_down_disabled &&
                           utilisation_of(autoscaler, file->machine) < autoscaler->rules->threshold &&
                           staying_nodes(autoscaler, pool) > pool->least;
        /* Rechecks that fell in skipped scans would all have failed, because nothing had changed. Move on to the
         * next one. */
        if (file->awaits_recheck && file->recheck_us < world_now_us(world))
            file->recheck_us += (world_now_us(world) - file->recheck_us + recheck_us - 1) / recheck_us * recheck_us;
        file->awaits_recheck = is_eligible && file->recheck_us > world_now_us(world);
        if (is_eligible && !file->awaits_recheck) {
            file->is_empty = is_empty(file);
            vec_push(&candidates, file);
        } else {
            set_unneeded(file, false);
        }
        if (file->awaits_recheck && file->changes_seen != autoscaler->changes)
            autoscaler_wake(autoscaler, file->recheck_us);
    }
    vec_sort(&candidates, compare_candidates);
    return candidates;
}

static void remove_if_due(struct node_file *file)
{
    struct cluster_autoscaler *autoscaler = file->autoscaler;
    const struct autoscaler_settings *rules = autoscaler->rules;
    int64_t due_us =
        MAX(file->unneeded_since_us + (file->machine->unreachable_effects ? rules->unready_us : rules->unneeded_us) + 1,
            autoscaler->no_scale_down_until_us);
    int64_t drains = 0;
    FOR_EACH (other, autoscaler->leaving)
        drains += (*other)->removal == LEAVING_DRAINED;
    if (due_us > world_now_us(autoscaler->world))
        autoscaler_wake(autoscaler, due_us);
    else if (autoscaler->leaving.count < (size_t)rules->max_removals &&
             (file->is_empty || drains < rules->max_drains) &&
             staying_nodes(autoscaler, file->machine->pool) > file->machine->pool->least)
        removal_begin(file, !file->is_empty);
}

void scale_down(struct cluster_autoscaler *autoscaler)
{
    node_files candidates = list_candidates(autoscaler);
    size_t start = 0;
    /* The pods of the nodes that are already being removed get their places first. */
    for (size_t i = 0; candidates.count && i < autoscaler->leaving.count; i++)
        if (autoscaler->leaving.items[i]->machine->node->present)
            move_pods_away(autoscaler->leaving.items[i], &start);
    FOR_EACH (item, candidates) {
        struct node_file *file = *item;
        set_unneeded(file, !is_blocked(file) && move_pods_away(file, &start));
        if (file->unneeded_since_us == TIME_NEVER) {
            file->recheck_us = world_now_us(autoscaler->world) + recheck_period_us(autoscaler);
            file->awaits_recheck = true;
            file->changes_seen = autoscaler->changes;
        }
    }
    FOR_EACH (file, candidates)
        if ((*file)->unneeded_since_us != TIME_NEVER)
            remove_if_due(*file);
    if (autoscaler->last_removal_us == world_now_us(autoscaler->world))
        autoscaler->no_scale_down_until_us = world_now_us(autoscaler->world) + autoscaler->rules->after_delete_us;
    vec_free(&candidates);
}
