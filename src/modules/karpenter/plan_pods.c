/* Gathers the pods that a plan must place, and hands them out in order. Mirrors SimulateScheduling in
 * pkg/controllers/disruption/helpers.go. */
#include "modules/karpenter/plan.h"

static struct plan *begin(struct karpenter *karpenter, enum plan_purpose purpose)
{
    nodes_refresh(karpenter);
    if (!karpenter->plan)
        karpenter->plan = arena_copy(world_arena(karpenter->world), &(struct plan){karpenter}, sizeof(struct plan));
    struct plan *plan = karpenter->plan;
    plan->pods.count = plan->claims.count = plan->claim_order.count = plan->retries.count = 0;
    plan->counts.count = plan->room.count = plan->candidates.count = plan->movers.count = plan->movers_taken = 0;
    plan->purpose = purpose;
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    vec_free(&plan->pods);
    vec_free(&plan->homeless);
    vec_free(&plan->leaving);
    vec_free(&plan->movers);
    vec_free(&plan->read_groups);
    vec_free(&plan->claims);
    vec_free(&plan->claim_order);
    vec_free(&plan->retries);
    vec_free(&plan->counts);
    vec_free(&plan->room);
    vec_free(&plan->candidates);
}

static void add_pending(struct plan *plan, const struct pod *pod, uint64_t serial)
{
    struct planned_pod pending = {pod, pod_rules_of(plan->karpenter, pod->spec), footprint_of_pod(pod), FROM_QUEUE,
                                  serial};
    vec_push(&plan->homeless, pending);
    hosts_note_size(plan->karpenter, footprint_size(&pending.requests));
}

/* A pod that cannot be evicted for now needs no place. */
static void add_movers(movers *list, const struct tracked_node *node)
{
    int64_t now_us = world_now_us(node->karpenter->world);
    for (size_t i = 0; i < node->movers; i++) {
        const struct resident *resident = &node->residents.items[i];
        if ((node->protected_until_us <= now_us || resident->is_terminating ||
             pod_protected_until_us(resident->instance) <= now_us) &&
            !(node->has_strict_budget && pod_is_held_by_budget(node->karpenter, resident, true)))
            vec_push(list, (struct mover){resident, node});
    }
}

void movers_count(const movers *list, int sign)
{
    FOR_EACH (mover, *list)
        topology_count(mover->node, mover->resident->rules, mover->resident->is_terminating, sign);
}

static struct planned_pod planned_mover(struct mover mover, enum pod_origin origin)
{
    const struct resident *resident = mover.resident;
    return (struct planned_pod){
        instance_pod(resident->instance), resident->rules, resident->requests, origin, resident->serial, mover.node,
        resident->is_terminating};
}

static int compare_pods(const void *a, const void *b)
{
    const struct planned_pod *left = a, *right = b;
    return compare_for_placing(&left->requests, left->serial, &right->requests, right->serial);
}

static int compare_movers(const void *a, const void *b)
{
    const struct resident *left = ((const struct mover *)a)->resident, *right = ((const struct mover *)b)->resident;
    return compare_for_placing(&left->requests, left->serial, &right->requests, right->serial);
}

void plan_take_next_pod(struct plan *plan)
{
    size_t taken = plan->pods.count - plan->movers_taken;
    const struct planned_pod *other = taken < plan->homeless.count ? &plan->homeless.items[taken] : NULL;
    const struct resident *own =
        plan->movers_taken < plan->movers.count ? plan->movers.items[plan->movers_taken].resident : NULL;
    if (other && (!own || compare_for_placing(&other->requests, other->serial, &own->requests, own->serial) < 0))
        vec_push(&plan->pods, *other);
    else
        vec_push(&plan->pods, planned_mover(plan->movers.items[plan->movers_taken++], FROM_CANDIDATE));
}

static void ready_homeless(struct plan *plan)
{
    FOR_EACH (pod, plan->homeless)
        pod_rules_prepare(plan->karpenter, pod->rules);
    vec_sort(&plan->homeless, compare_pods);
    nodes_refresh(plan->karpenter);
    movers_count(&plan->leaving, -1);
    plan->is_in_series = true;
}

void plan_begin_series(struct karpenter *karpenter)
{
    struct plan *plan = begin(karpenter, PLAN_IN_FULL);
    FOR_EACH (waiting, karpenter->waiting)
        if (pod_is_provisionable(karpenter, waiting))
            add_pending(plan, instance_pod(waiting->instance), waiting->instance->serial);
    FOR_EACH (node, karpenter->leaving)
        add_movers(&plan->leaving, *node);
    FOR_EACH (mover, plan->leaving)
        vec_push(&plan->homeless, planned_mover(*mover, FROM_LEAVING_NODE));
    ready_homeless(plan);
}

void plan_end_series(struct karpenter *karpenter)
{
    struct plan *plan = karpenter->plan;
    movers_count(&plan->leaving, 1);
    plan->homeless.count = plan->leaving.count = 0;
    plan->is_in_series = false;
}

/* New rules may make new groups, which count every pod. So the leaving pods are put back meanwhile. */
static void prepare_movers(struct plan *plan)
{
    FOR_EACH (mover, plan->movers) {
        if (mover->node->is_prepared || mover->resident->rules->stages.count)
            continue;
        movers_count(&plan->leaving, 1);
        pod_rules_prepare(plan->karpenter, mover->resident->rules);
        movers_count(&plan->leaving, -1);
    }
}

const struct plan *plan_make(struct karpenter *karpenter, struct tracked_node *const *candidates, size_t count,
                             enum plan_purpose purpose)
{
    bool is_alone = !karpenter->plan || !karpenter->plan->is_in_series;
    if (is_alone)
        plan_begin_series(karpenter);
    struct plan *plan = begin(karpenter, purpose);
    for (size_t i = 0; i < count; i++) {
        vec_push(&plan->candidates, candidates[i]);
        add_movers(&plan->movers, candidates[i]);
    }
    prepare_movers(plan);
    if (count > 1)
        vec_sort(&plan->movers, compare_movers);
    plan_solve(plan);
    if (is_alone)
        plan_end_series(karpenter);
    return plan;
}

const struct plan *plan_for_pod(struct karpenter *karpenter, const struct pod *pod)
{
    struct plan *plan = begin(karpenter, PLAN_IN_FULL);
    add_pending(plan, pod, 0);
    ready_homeless(plan);
    plan_solve(plan);
    plan_end_series(karpenter);
    return plan;
}
