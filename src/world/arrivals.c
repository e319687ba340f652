/* Pods that come from the input: those of the cluster's files, and those of the trace. */
#include "world/state.h"

static bool is_placed_afresh(const struct world *world, const struct pod_spec *spec)
{
    return world->scenario->repacks && spec->owner.type != OWNER_NODE;
}

/* Only pods that are meant to stay count towards their workload's replicas. */
static symbol service_of(const struct life *life)
{
    const struct pod_spec *spec = life_pod(life)->spec;
    return life->duration_us == TIME_NEVER && spec->owner.type != OWNER_JOB ? spec->workload : NULL;
}

static void add_listed_pod(struct world *world, const struct listed_pod *listed, int64_t latest_start_s,
                           const struct adopter *adopter)
{
    struct node *node = world_present_node(world, listed->node);
    bool is_displaced = !fleet_cutoff_us(world->scenario->fleet, listed->pinned ? listed->pinned : listed->node);
    bool repacked = is_displaced || is_placed_afresh(world, listed->spec);
    if (is_displaced && listed->pinned)
        return;
    symbol needed = listed->pinned ? listed->pinned : *listed->node && !repacked ? listed->node : NULL;
    if (needed && !world_present_node(world, needed)) {
        notices_add_once(&world->notices, "missing node",
                         "%s: pod %s is on the node %s, which is not in the cluster; such pods are left out%s",
                         PLACE(listed->where), listed->name, needed,
                         listed->pinned ? "" : ", unless --repack places them afresh");
        return;
    }
    if ((!node || repacked) && listed->grace_left_us >= 0)
        return;
    struct life *life = life_create(world, listed->spec, listed->name);
    life->applicant.pod.pinned = listed->pinned;
    life->is_unmanaged = listed->spec->owner.type == OWNER_NONE;
    life->was_admitted = listed->uid && (!node || repacked);
    life->was_pending_in_dump = listed->uid && !*listed->node;
    gangs_enrol(world, life, NULL, 0);
    life->resubmits = world->scenario->resubmits && !life->is_unmanaged;
    life->service = service_of(life);
    names_add(world, life, "");
    if (adopter && listed->controller)
        adopter->adopt(adopter->context, life, listed);
    if (!node || repacked) {
        life_submit(world, life, repacked ? NULL : world_present_node(world, listed->nominated_node));
        return;
    }
    life->applicant.pod.start_s = listed->start_time_s ? listed->start_time_s - latest_start_s - 1 : 0;
    life_place(world, life, node);
    if (listed->grace_left_us >= 0)
        life_terminate(world, life, OUTCOME_DELETED, listed->grace_left_us);
    if (listed->grace_left_us >= 0 && listed->preempted)
        cluster_mark_terminating(world->cluster, node, life_pod(life), true);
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
        struct life *life = life_create(world, pod->listed->spec, FORMAT("%.*s-%s", (int)stem, name, node->name));
        life->applicant.pod.pinned = node->name;
        life->resubmits = world->scenario->resubmits;
        names_add(world, life, "");
        life_place(world, life, machine->node);
    }
}

void world_populate(struct world *world, const struct adopter *adopter)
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
    FOR_EACH (listed, world->scenario->pods)
        add_listed_pod(world, *listed, latest_start_s, adopter);
}

/* Returns whether the pod is dealt with. */
static bool honour_node(struct world *world, struct life *life, symbol name)
{
    const struct pod_spec *spec = life_pod(life)->spec;
    struct node *node = world_present_node(world, name);
    if (spec->is_node_agent || (world->now_us && fleet_cutoff_us(world->scenario->fleet, name)))
        life->applicant.pod.pinned = name;
    if (world->now_us || !node || life->blockers || is_placed_afresh(world, spec))
        return false;
    life->applicant.pod.start_s = -1;
    life_place(world, life, node);
    return true;
}

/* Whether it is tied to a node that a resized pool does without, or has lost. */
static bool has_lost_its_node(const struct world *world, const struct trace_event *event)
{
    if (!event->on_node || !event->spec->is_node_agent || !world->scenario->fleet->is_resized)
        return false;
    const struct node *node = cluster_find_node(world->cluster, event->on_node);
    return !node || !world->machines.items[node->id]->exists;
}

/* A gang that has begun to arrive gets the rest of its pods, or it would hold its nodes for ever. */
static bool comes_too_late(const struct world *world, const struct trace_event *event)
{
    return world->now_us > world->scenario->arrivals_end_us &&
           !(event->gang && gangs_find(world, event->spec->namespace, event->gang->name, event->copy));
}

void life_arrive(struct world *world, const struct trace_event *event)
{
    if (has_lost_its_node(world, event) || comes_too_late(world, event))
        return;
    struct life *life = life_create(world, event->spec, event->name);
    life->applicant.pod.demand = trace_event_demand(event);
    life->applicant.pod.priority = event->priority;
    life->applicant.pod.input = event->input;
    life->resubmits = world->scenario->resubmits;
    life->is_traced = true;
    life->usage = event->usage;
    if (event->gang)
        gangs_enrol(world, life, event->gang, event->copy);
    if (event->ends_at_fixed_time)
        life_end_at(world, life, time_after(world->now_us, event->duration_us));
    else
        life->duration_us = event->duration_us;
    life->service = service_of(life);
    names_add(world, life, event->after);
    if (!(event->on_node && honour_node(world, life, event->on_node)) && !life->blockers)
        life_submit(world, life, NULL);
}
