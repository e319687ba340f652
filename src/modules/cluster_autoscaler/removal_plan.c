/* Simulates the removal of one node after another in the snapshot. Each removal that succeeds takes room and
 * disruptions from those after it. Mirrors cluster-autoscaler/simulator/cluster.go, SimulateNodeRemoval, and
 * core/scaledown/pdb/basic.go. */
#include "modules/cluster_autoscaler/autoscaler.h"

#include <stdlib.h>

enum { MAX_BLOCKERS_NAMED = 3 };

/* Returns the snapshot's copies of the pods. */
static pod_array pods_to_move(const struct tracked_node *tracked)
{
    pod_array pods = {0};
    FOR_EACH (placed, snapshot_node(autoscaler_snapshot(tracked->autoscaler), tracked->machine->node)->pods)
        /* The terminating pods of a node that is being drained have their replacements already. */
        if (pod_must_move(tracked, placed) && !(placed->terminating && tracked->removal != STAYING))
            vec_push(&pods, placed->pod);
    return pods;
}

static bool has_hard_spread(const pod_array *pods)
{
    FOR_EACH (pod, *pods)
        FOR_EACH (constraint, (*pod)->spec->spread)
            if (constraint->hard)
                return true;
    return false;
}

/* Gives the reason of the node on which the pod comes closest to a fit. */
static void explain_no_place(const struct removal_plan *plan, const struct pod *pod, GString *why)
{
    struct cluster_snapshot *snapshot = plan->autoscaler->snapshot;
    struct trial_result closest = {0};
    FOR_EACH (node, *snapshot_nodes(snapshot)) {
        if (snapshot_excludes(snapshot, *node))
            continue;
        struct trial_result result = snapshot_try(snapshot, pod, *node);
        closest = !closest.reason || result.filters_passed > closest.filters_passed ? result : closest;
    }
    because(why, "The pod %s/%s would fit on no node that stays%s.", pod->spec->namespace, pod->name,
            closest.reason ? FORMAT(": %s", closest.reason) : "");
}

/* Moves the pods to other nodes, and returns whether they all fit. If not, it leaves them where they were. */
static bool move_pods(struct removal_plan *plan, const struct tracked_node *tracked, const pod_array *pods,
                      GString *why)
{
    struct cluster_snapshot *snapshot = plan->autoscaler->snapshot;
    struct node *node = snapshot_node(snapshot, tracked->machine->node);
    /* An emptied node would still be a domain of a topology spread. Taking it out of the snapshot is costly, so that
     * waits until a pod can tell the difference. */
    bool removes_nodes = has_hard_spread(pods), has_moved = true;
    while (removes_nodes && plan->emptied.count)
        snapshot_remove_node(snapshot, plan->emptied.items[--plan->emptied.count]);
    size_t mark = snapshot_fork(snapshot);
    snapshot_exclude_node(snapshot, node);
    FOR_EACH (pod, *pods)
        snapshot_remove_pod(snapshot, node, *pod);
    if (removes_nodes)
        snapshot_remove_node(snapshot, node);
    for (size_t i = 0; has_moved && i < pods->count; i++) {
        struct node *other =
            snapshot_first_fit(snapshot, pods->items[i], snapshot_nodes(snapshot), &plan->next_destination);
        if (other)
            snapshot_add_pod(snapshot, other, snapshot_instance_of(pods->items[i]));
        else if (why)
            explain_no_place(plan, pods->items[i], why);
        has_moved = other;
    }
    if (!has_moved)
        snapshot_revert(snapshot, mark);
    else if (!removes_nodes)
        vec_push(&plan->emptied, node);
    return has_moved;
}

struct removal_plan removal_plan_begin(struct cluster_autoscaler *autoscaler)
{
    struct removal_plan plan = {autoscaler};
    FOR_EACH (tracked, autoscaler->leaving) {
        if (!(*tracked)->machine->node->present)
            continue;
        pod_array pods = pods_to_move(*tracked);
        move_pods(&plan, *tracked, &pods, NULL);
        vec_free(&pods);
    }
    return plan;
}

void removal_plan_end(struct removal_plan *plan)
{
    map_free(&plan->disruptions);
    vec_free(&plan->emptied);
}

/* Empty nodes come first, and then those that have been unneeded longest. */
static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    if (left->is_empty != right->is_empty)
        return COMPARE(right->is_empty, left->is_empty);
    return left->tracked->unneeded_since_us != right->tracked->unneeded_since_us
               ? COMPARE(left->tracked->unneeded_since_us, right->tracked->unneeded_since_us)
               : COMPARE(left->tracked->machine->node->id, right->tracked->machine->node->id);
}

void candidates_sort(candidate_array *candidates)
{
    FOR_EACH (candidate, *candidates) {
        candidate->is_empty = true;
        FOR_EACH (placed, node_in_scan(candidate->tracked)->pods)
            candidate->is_empty &= !pod_must_move(candidate->tracked, placed);
    }
    vec_sort(candidates, compare_candidates);
}

static bool is_blocked(const struct removal_plan *plan, struct candidate *candidate, const pod_array *pods,
                       GString *why)
{
    int64_t until_us = 0;
    size_t blockers = 0;
    FOR_EACH (pod, *pods) {
        int64_t own_us =
            pod_blocks_until_us(plan, snapshot_instance_of(*pod), blockers < MAX_BLOCKERS_NAMED ? why : NULL);
        blockers += own_us > 0;
        until_us = MAX(until_us, own_us);
    }
    if (blockers > MAX_BLOCKERS_NAMED)
        because(why, "In all, %zu of its pods block its removal.", blockers);
    candidate->is_blocked_for_a_time = blockers && until_us != TIME_NEVER;
    return blockers;
}

static void spend_budgets(struct removal_plan *plan, struct candidate *candidate, const pod_array *pods)
{
    const struct budget *budget = NULL;
    FOR_EACH (pod, *pods) {
        for (size_t i = 0; (budget = budgets_covering_at(plan->autoscaler->budgets, (*pod)->spec, i)); i++) {
            size_t spent = GPOINTER_TO_SIZE(map_get(&plan->disruptions, (uintptr_t)budget));
            map_put(&plan->disruptions, (uintptr_t)budget, GSIZE_TO_POINTER(spent + 1));
            candidate->is_risky |= disruptions_left(plan, budget) < 0;
        }
    }
}

bool removal_plan_add(struct removal_plan *plan, struct candidate *candidate, GString *why)
{
    pod_array pods = pods_to_move(candidate->tracked);
    bool is_removable = !is_blocked(plan, candidate, &pods, why) && move_pods(plan, candidate->tracked, &pods, why);
    if (is_removable)
        spend_budgets(plan, candidate, &pods);
    vec_free(&pods);
    return is_removable;
}
