/* Applies the rules that tell an unserved pod from one that was withdrawn, cut off by the end of the run, or
 * unplaceable. */
#include "metrics/pod_result.h"

#include "modules/cluster_snapshot.h"

/* A scheduler that has not looked at a pod for longer than this is too slow for its load. */
#define FIRST_ATTEMPT_WITHIN_US MINUTE_US
/* The cluster autoscaler lets new pods gather for up to this long before it orders nodes. */
#define GATHERING_US (30 * SECOND_US)

/* A node that is booting, or that the autoscaler would order. `free_resources` is what the waiting pods so far have
 * left free on it. */
struct coming_node {
    const struct pool *pool;
    const struct node_spec *spec;
    struct amounts free_resources;
    bool is_booting;
};

struct coming_nodes {
    VEC(struct coming_node) nodes;
    size_t orders; /* How many of the nodes the autoscaler has yet to order. */
    struct map orders_by_pool;
};

static struct coming_nodes list_booting(const struct world *world)
{
    struct coming_nodes coming = {0};
    FOR_EACH (machine, world_machines(world))
        if ((*machine)->is_booting && !world_zone_is_lost(world, (*machine)->node->zone))
            vec_push(&coming.nodes,
                     (struct coming_node){(*machine)->pool, (*machine)->node->spec,
                                          allocatable_beside_daemons(world_scenario(world), (*machine)->node->spec),
                                          true});
    return coming;
}

static void coming_nodes_free(struct coming_nodes *coming)
{
    vec_free(&coming->nodes);
    map_free(&coming->orders_by_pool);
}

/* Reserves resources for the pod on the node, and returns whether it could. A pod that has waited longer than a new
 * node takes is not waiting for one. The exception is a node that is booting when the run ends, because newer pods
 * may have taken the first node that was ordered for the pod. */
static bool reserve_on_node(const struct world *world, struct coming_node *node, const struct pod_instance *instance,
                            int64_t waited_us)
{
    const struct node_autoscaling *scaling = &world_scenario(world)->node_autoscaling;
    bool is_overdue = waited_us > GATHERING_US + (node->pool && !node->pool->is_provisioned
                                                      ? scaling->reaction_us + node->pool->boot_us
                                                      : scaling->provisioning_us);
    bool lasts_to_end = instance->arrived_us + waited_us >= world_scenario(world)->until_us;
    if ((is_overdue && !(node->is_booting && lasts_to_end)) ||
        !pod_fits_in(instance_pod(instance), node->spec, node->free_resources))
        return false;
    struct amounts asked = amounts_of_pod(instance_pod(instance)->requests);
    for (size_t i = 0; i < AMOUNT_KINDS; i++)
        node->free_resources.of[i] -= asked.of[i];
    return true;
}

/* Whether the pod would fit on a node that is booting, or on one that the autoscaler could still order. */
static bool awaits_new_node(struct world *world, struct coming_nodes *coming, const struct pod_instance *instance,
                            int64_t waited_us)
{
    const struct scenario *scenario = world_scenario(world);
    for (size_t i = coming->nodes.count; i--;)
        if (reserve_on_node(world, &coming->nodes.items[i], instance, waited_us))
            return true;
    if (waited_us <= scenario->node_autoscaling.provisioning_us && world_could_provision(world, instance_pod(instance)))
        return true;
    if (!scenario->node_autoscaling.is_on ||
        instance_pod(instance)->priority < scenario->node_autoscaling.min_priority ||
        world_paid_nodes(world) + coming->orders >= scenario->node_autoscaling.max_nodes)
        return false;
    FOR_EACH (pool, scenario->fleet->pools) {
        size_t orders = GPOINTER_TO_SIZE(map_get(&coming->orders_by_pool, (uintptr_t)pool));
        if (!pool->is_autoscaled || world_pool_size(world, pool).nodes + orders >= pool->max_nodes)
            continue;
        FOR_EACH (node_template, pool->node_templates) {
            struct coming_node node = {pool, *node_template, allocatable_beside_daemons(scenario, *node_template)};
            if (world_zone_is_lost(world, node_spec_zone(scenario->catalog, *node_template)) ||
                !reserve_on_node(world, &node, instance, waited_us))
                continue;
            vec_push(&coming->nodes, node);
            coming->orders++;
            map_put(&coming->orders_by_pool, (uintptr_t)pool, GSIZE_TO_POINTER(orders + 1));
            return true;
        }
    }
    return false;
}

static bool has_gang_to_start(const struct pod_instance *instance)
{
    return instance_pod(instance)->gang && instance_pod(instance)->gang->spec->origin != GANG_NOT_FOUND &&
           gang_run_of(instance)->started_us == TIME_NEVER;
}

/* Whether the pod's gang lacks members that come later in the trace. */
static bool awaits_members(const struct pod_instance *instance)
{
    const struct gang_run *run = gang_run_of(instance);
    return has_gang_to_start(instance) && run->arrived < MIN(run->gang.spec->min_members, run->gang.spec->traced_pods);
}

static bool is_untried(const struct pod_instance *instance)
{
    return !instance->queued.wait_reason && instance->queued.queue_state != QUEUE_STATE_PERMIT;
}

static bool nothing_could_place(struct pod_results *results, const struct pod_instance *instance)
{
    return !pod_is_placeable(&results->placeable, instance) ||
           (has_gang_to_start(instance) && !gang_is_placeable(&results->placeable, instance));
}

/* Whether something that would have served the pod was still under way: its first scheduling attempt, the
 * termination of its victims, or a new node. */
static bool was_about_to_be_served(struct world *world, struct coming_nodes *coming,
                                   const struct pod_instance *instance, int64_t waited_us)
{
    if (instance->queued.has_one_attempt || instance->queued.queue_state == QUEUE_STATE_GATED)
        return false;
    return (is_untried(instance) && waited_us <= FIRST_ATTEMPT_WITHIN_US) || instance->queued.nominated ||
           awaits_new_node(world, coming, instance, waited_us);
}

/* Whether an empty node would take the pod: one of any pool or, with `only_in_question`, of a pool that the scenario
 * repacks or can add nodes to. The snapshot is made when it is first needed. */
static bool fits_an_empty_node(struct pod_results *results, struct cluster_snapshot **made,
                               const struct pod_instance *instance, bool only_in_question)
{
    const struct scenario *scenario = world_scenario(results->placeable.world);
    if (!*made)
        snapshot_reset(*made = snapshot_create(results->placeable.world, scenario->config, INT32_MIN));
    struct cluster_snapshot *snapshot = *made;
    bool fits = false;
    FOR_EACH (pool, scenario->fleet->pools) {
        bool is_in_question =
            !only_in_question || scenario->repacks || pool->is_resized || placeable_growth(&results->placeable, pool);
        for (size_t i = 0; is_in_question && !fits && i < pool->node_templates.count; i++) {
            fits = snapshot_try(snapshot, instance_pod(instance),
                                snapshot_add_node(snapshot, pool->node_templates.items[i]))
                       .fits;
            snapshot_revert(snapshot, 0);
        }
    }
    return fits && instance->queued.queue_state != QUEUE_STATE_GATED;
}

static int compare_submissions(const void *a, const void *b)
{
    return COMPARE(instance_pod(*(struct pod_instance *const *)a)->submission,
                   instance_pod(*(struct pod_instance *const *)b)->submission);
}

static enum pod_result judge_at_end(struct pod_results *results, struct coming_nodes *coming,
                                    const struct pod_instance *instance)
{
    struct world *world = results->placeable.world;
    bool was_stopped = world_scenario(world)->until_us != TIME_NEVER;
    if (nothing_could_place(results, instance))
        return instance->was_pending_in_dump && !instance->was_placed ? POD_STUCK_IN_DUMP : POD_UNPLACEABLE;
    if (awaits_members(instance) ||
        (was_stopped &&
         was_about_to_be_served(world, coming, instance, world_scenario(world)->until_us - instance->arrived_us)))
        return POD_CUT_OFF;
    return POD_UNSERVED;
}

void pod_results_judge_waiting(struct pod_results *results)
{
    struct world *world = results->placeable.world;
    struct coming_nodes coming = list_booting(world);
    struct cluster_snapshot *snapshot = NULL;
    instance_array waiting = {0};
    FOR_EACH (instance, world_pods(world))
        if ((*instance)->phase == PHASE_WAITING)
            vec_push(&waiting, *instance);
    vec_sort(&waiting, compare_submissions);
    /* If nothing could place a replica that was Pending in the dump, a higher load only makes more of the same. */
    struct map stuck_workloads = {0};
    FOR_EACH (item, waiting)
        if ((*item)->replica_of && (*item)->was_pending_in_dump && !(*item)->was_placed &&
            (nothing_could_place(results, *item) || !fits_an_empty_node(results, &snapshot, *item, false)))
            map_put(&stuck_workloads, (uintptr_t)(*item)->replica_of, *item);
    FOR_EACH (item, waiting) {
        const struct pod_instance *instance = *item;
        enum pod_result result = judge_at_end(results, &coming, instance);
        if (instance->replica_of && !instance->was_placed && !instance->was_bound_in_dump &&
            map_get(&stuck_workloads, (uintptr_t)instance->replica_of) &&
            (result == POD_UNPLACEABLE ||
             (result == POD_UNSERVED && !fits_an_empty_node(results, &snapshot, instance, false))))
            result = POD_STUCK_IN_DUMP;
        /* A pod that was already Pending in the dump counts against the run only if the run could have helped it. */
        if (result == POD_UNSERVED && instance->was_pending_in_dump && !instance->was_placed &&
            !fits_an_empty_node(results, &snapshot, instance, true))
            result = POD_STUCK_IN_DUMP;
        results->has_unserved |= result == POD_UNSERVED;
        map_put(&results->by_instance, (uintptr_t)instance, GSIZE_TO_POINTER(result));
        const struct gang *gang = instance_pod(instance)->gang;
        if (gang && result > GPOINTER_TO_SIZE(map_get(&results->by_gang, gang->number)))
            map_put(&results->by_gang, gang->number, GSIZE_TO_POINTER(result));
    }
    snapshot_destroy(snapshot);
    coming_nodes_free(&coming);
    map_free(&stuck_workloads);
    vec_free(&waiting);
}

/* A bound member of a gang that lacks its minimum stands idle. It gets the result of the members that it waits for. */
static enum pod_result judge_idle_member(struct pod_results *results, const struct pod_instance *instance)
{
    enum pod_result result =
        (enum pod_result)GPOINTER_TO_SIZE(map_get(&results->by_gang, instance_pod(instance)->gang->number));
    return result                                                                             ? result
           : has_gang_to_start(instance) && !gang_is_placeable(&results->placeable, instance) ? POD_UNPLACEABLE
                                                                                              : POD_CUT_OFF;
}

/* Judges a pod that is still there at the end of the run. */
static enum pod_result judge_survivor(struct pod_results *results, const struct pod_instance *instance)
{
    const struct gang *gang = instance_pod(instance)->gang;
    bool was_stopped = world_scenario(results->placeable.world)->until_us != TIME_NEVER;
    if (instance->phase == PHASE_WAITING)
        return (enum pod_result)GPOINTER_TO_SIZE(map_get(&results->by_instance, (uintptr_t)instance));
    /* The pod still comes `after` another. Unless the run was stopped, it is taken to share that pod's result. */
    if (instance->phase == PHASE_BLOCKED)
        return was_stopped ? POD_CUT_OFF : results->has_unserved ? POD_UNSERVED : POD_UNPLACEABLE;
    if (instance->phase == PHASE_BETWEEN)
        return instance_pod(instance)->pinned ? POD_SERVED : POD_CUT_OFF;
    bool is_idle = gang && gang->spec->origin != GANG_NOT_FOUND && instance->phase == PHASE_RUNNING &&
                   gang_counted_members(gang) < gang->spec->min_members;
    return is_idle && !instance->was_found_placed ? judge_idle_member(results, instance) : POD_SERVED;
}

/* Judges a pod that was deleted while it was waiting. */
static enum pod_result judge_deleted(struct pod_results *results, const struct pod_instance *instance)
{
    struct world *world = results->placeable.world;
    int64_t waited_us = world_now_us(world) - instance->arrived_us;
    if (!waited_us || (is_untried(instance) && instance->owned) || instance_pod(instance)->spec->is_node_agent)
        return POD_WITHDRAWN;
    if (nothing_could_place(results, instance))
        return instance->was_pending_in_dump && !instance->was_placed ? POD_STUCK_IN_DUMP : POD_UNPLACEABLE;
    struct coming_nodes coming =
        world_scenario(world)->node_autoscaling.is_on ? list_booting(world) : (struct coming_nodes){0};
    bool was_early = awaits_members(instance) || was_about_to_be_served(world, &coming, instance, waited_us);
    coming_nodes_free(&coming);
    return was_early ? POD_WITHDRAWN : POD_UNSERVED;
}

enum pod_result pod_result_of(struct pod_results *results, const struct pod_instance *instance)
{
    const struct world *world = results->placeable.world;
    if (world_is_finished(world))
        return judge_survivor(results, instance);
    if (instance->phase == PHASE_WAITING)
        return judge_deleted(results, instance);
    if (instance->phase == PHASE_BLOCKED)
        return POD_WITHDRAWN;
    /* A preempted pod that nothing replaces is unserved, unless the trace would have ended it by now anyway. */
    bool is_dropped = instance->outcome == OUTCOME_PREEMPTED && !instance->owned &&
                      !(instance->fixed_end_us && instance->fixed_end_us <= world_now_us(world));
    return is_dropped ? POD_UNSERVED : POD_SERVED;
}

void pod_results_free(struct pod_results *results)
{
    placeable_free(&results->placeable);
    map_free(&results->by_instance);
    map_free(&results->by_gang);
}
