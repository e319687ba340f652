/* Creates the pods that come from the input: those in the cluster's files, and those in the trace. */
#include "world/internal/foreign_load.h"
#include "world/internal/state.h"

/* With --repack, the scheduler places every pod again, except for static pods. */
static bool is_placed_afresh(const struct world *world, const struct pod_spec *spec)
{
    return world->scenario->repacks && spec->owner.type != OWNER_NODE;
}

/* Returns the workload of which the pod is a replica, or NULL. Only pods that are meant to keep running count. */
static symbol long_running_workload_of(const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    return instance->duration_us == TIME_NEVER && spec->owner.type != OWNER_JOB ? spec->workload : NULL;
}

static void offer_for_adoption(struct world *world, struct pod_instance *instance, const struct listed_pod *listed)
{
    FOR_EACH (running, world->modules)
        if (running->module->adopt_pod)
            running->module->adopt_pod(running->state, instance, listed);
}

/* Nobody tries again to create a pod that has no owner. Returns whether the API server refuses such a pod. */
static bool refuse_lone_pod(struct world *world, const struct listed_pod *listed)
{
    if (listed->uid || *listed->node || listed->controller || listed->spec->owner.type != OWNER_NONE)
        return false;
    struct pod pod = {.spec = listed->spec,
                      .requests = listed->spec->requests,
                      .priority = listed->spec->priority,
                      .name = listed->name};
    const char *reason = world_refusal_of(world, &pod);
    if (reason)
        refusals_note_pod(world, pod, reason);
    return reason;
}

void add_listed_pod(struct world *world, const struct listed_pod *listed, int64_t latest_start_s)
{
    struct node *node = present_node(world, listed->node);
    /* A pod is displaced if the scenario has shrunk its node's pool and left that node out. */
    bool is_displaced = !fleet_cutoff_us(world->scenario->fleet, listed->pinned ? listed->pinned : listed->node);
    /* The garbage collector deletes a pod within a minute of its node. Its replacement is submitted at once. */
    bool is_orphaned = !is_displaced && *listed->node && !node && listed_pod_is_replaced(listed);
    bool repacked = is_displaced || is_orphaned || listed->is_displaced || is_placed_afresh(world, listed->spec);
    if (is_orphaned && listed->grace_left_us < 0)
        warnings_add_once(
            &world->warnings, "orphan",
            "%s: pod %s is on the node %s, which is not in the cluster; the owners of such pods replace them",
            PLACE(listed->where), listed->name, listed->node);
    if (is_displaced && listed->pinned)
        return;
    symbol needed = listed->pinned ? listed->pinned : *listed->node && !repacked ? listed->node : NULL;
    if (needed && !present_node(world, needed)) {
        warnings_add_once(&world->warnings, "missing node",
                          "%s: pod %s is on the node %s, which is not in the cluster; Kubernetes deletes such pods, "
                          "and nothing replaces them%s",
                          PLACE(listed->where), listed->name, needed,
                          listed->pinned ? "" : ", unless --repack places them afresh");
        return;
    }
    /* A terminating pod that has no node to finish on is left out. */
    if ((!node || repacked) && listed->grace_left_us >= 0)
        return;
    if (refuse_lone_pod(world, listed))
        return;
    struct pod_instance *instance = instance_create(world, listed->spec, listed->name);
    instance->queued.pod.requests = scenario_requests(world->scenario, listed->spec, listed->spec->requests);
    instance->queued.pod.pinned = listed->pinned;
    instance->is_unmanaged = listed->spec->owner.type == OWNER_NONE;
    instance->was_admitted = (listed->uid || *listed->node) && (!node || repacked);
    instance->was_pending_in_dump = listed->uid && (!*listed->node || is_orphaned);
    instance->was_bound_in_dump = listed->uid && *listed->node && !is_orphaned;
    instance->readiness = (uint8_t)listed->readiness;
    instance->is_revision_broken = listed->is_revision_broken;
    gangs_enrol(world, instance, NULL, 0);
    instance->resubmits = world->scenario->resubmits && !instance->is_unmanaged;
    instance->replica_of = long_running_workload_of(instance);
    names_add(world, instance, "");
    if (listed->controller)
        offer_for_adoption(world, instance, listed);
    if (!node || repacked) {
        world_submit_pod(world, instance, repacked ? NULL : present_node(world, listed->nominated_node));
        return;
    }
    /* Pods that are found running get negative start times, which keep their real order. */
    instance->queued.pod.start_s = listed->start_time_s ? listed->start_time_s - latest_start_s - 1 : 0;
    instance_place(world, instance, node);
    if (listed->grace_left_us >= 0)
        instance_terminate(world, instance, OUTCOME_DELETED, listed->grace_left_us);
    if (listed->grace_left_us >= 0 && listed->preempted)
        cluster_mark_terminating(world->cluster, node, instance_pod(instance), true);
}

void machine_add_static_pods(struct world *world, const struct machine *machine)
{
    const struct node_spec *node = machine->node->spec;
    const struct static_pod *pod =
        node->original == node->name ? NULL : map_get(&world->static_pods, (uintptr_t)node->original);
    for (; pod; pod = pod->next) {
        const char *name = pod->listed->name;
        size_t stem =
            strlen(name) - (g_str_has_suffix(name, FORMAT("-%s", node->original)) ? strlen(node->original) + 1 : 0);
        struct pod_instance *instance =
            instance_create(world, pod->listed->spec, FORMAT("%.*s-%s", (int)stem, name, node->name));
        instance->queued.pod.requests =
            scenario_requests(world->scenario, pod->listed->spec, pod->listed->spec->requests);
        instance->queued.pod.pinned = node->name;
        instance->resubmits = world->scenario->resubmits;
        names_add(world, instance, "");
        instance_place(world, instance, machine->node);
    }
}

void populate(struct world *world)
{
    FOR_EACH (listed, world->scenario->pods) {
        if ((*listed)->spec->owner.type != OWNER_NODE || !(*listed)->pinned)
            continue;
        struct static_pod pod = {*listed, map_get(&world->static_pods, (uintptr_t)(*listed)->pinned)};
        map_put(&world->static_pods, (uintptr_t)(*listed)->pinned, arena_copy(&world->arena, &pod, sizeof pod));
    }
    FOR_EACH (node, world->scenario->nodes)
        machine_join(world, *node);
    int64_t latest_start_s = 0;
    FOR_EACH (listed, world->scenario->pods)
        latest_start_s = MAX(latest_start_s, (*listed)->start_time_s);
    add_listed_pods_under_load(world, latest_start_s);
}

/* Applies the node that a trace's row names. At time zero the pod is put on that node directly. Later it is pinned
 * to the node, and goes through the scheduler. Returns whether the pod was placed. */
static bool apply_traced_node(struct world *world, struct pod_instance *instance, symbol name)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    struct node *node = present_node(world, name);
    if (spec->is_node_agent || (world->now_us && fleet_cutoff_us(world->scenario->fleet, name)))
        instance->queued.pod.pinned = name;
    if (world->now_us || !node || instance->blockers || is_placed_afresh(world, spec))
        return false;
    instance->queued.pod.start_s = -1;
    instance_place(world, instance, node);
    return true;
}

/* Whether the pod is a node agent, and a resized pool has left out or lost its node. */
static bool has_lost_its_node(const struct world *world, const struct trace_event *event)
{
    if (!event->on_node || !event->spec->is_node_agent || !world->scenario->fleet->is_resized)
        return false;
    const struct node *node = cluster_find_node(world->cluster, event->on_node);
    return !node || !world->machines.items[node->id]->exists;
}

/* Whether the pod arrives after the scenario's last arrival. A gang that has begun to arrive still gets the rest of
 * its pods, because otherwise it would hold its nodes for ever. */
static bool comes_too_late(const struct world *world, const struct trace_event *event)
{
    return world->now_us > world->scenario->arrivals_end_us &&
           !(event->gang && gangs_find(world, event->spec->namespace, event->gang->name, event->copy));
}

void instance_arrive(struct world *world, const struct trace_event *event)
{
    if (has_lost_its_node(world, event) || comes_too_late(world, event))
        return;
    struct pod_instance *instance = instance_create(world, event->spec, event->name);
    instance->queued.pod.requests = scenario_requests(world->scenario, event->spec, trace_event_requests(event));
    instance->queued.pod.priority = event->priority;
    instance->queued.pod.input = event->input;
    instance->resubmits = world->scenario->resubmits;
    instance->is_traced = true;
    instance->usage = event->usage;
    if (event->gang)
        gangs_enrol(world, instance, event->gang, event->copy);
    if (event->ends_at_fixed_time)
        instance_end_at(world, instance, time_after(world->now_us, event->duration_us));
    else
        instance->duration_us = event->duration_us;
    instance->replica_of = long_running_workload_of(instance);
    names_add(world, instance, event->after);
    if (!(event->on_node && apply_traced_node(world, instance, event->on_node)) && !instance->blockers)
        world_submit_pod(world, instance, NULL);
}
