/* The lifecycle of nodes: they join, change, fail, recover, are cordoned and leave. */
#include "world/internal/state.h"

static void notify(struct world *world, const struct machine *machine, enum cluster_event_kind kind,
                   taint_list old_taints)
{
    scheduler_notify(world->scheduler,
                     &(struct cluster_event){.kind = kind, .node = machine->node, .old_taints = old_taints},
                     world->now_us);
}

instance_array machine_pods(const struct machine *machine)
{
    instance_array instances = {0};
    FOR_EACH (placed, machine->node->pods)
        if (instance_of(placed->pod)->node == machine->node && instance_of(placed->pod)->phase >= PHASE_RUNNING)
            vec_push(&instances, instance_of(placed->pod));
    return instances;
}

/* Calls `visit` for each bound pod. It works on a copy of the list, so `visit` may remove pods. */
static void visit_instances(struct world *world, const struct machine *machine,
                            void (*visit)(struct world *, struct pod_instance *))
{
    instance_array instances = machine_pods(machine);
    FOR_EACH (instance, instances)
        visit(world, *instance);
    vec_free(&instances);
}

void world_taint_node(struct world *world, const struct machine *machine, symbol key, unsigned effects)
{
    taint_list old_taints = machine->node->taints;
    if (cluster_set_taint(world->cluster, machine->node, key, effects))
        notify(world, machine, EVENT_NODE_TAINTS_CHANGED, old_taints);
}

/* Makes the node in the scheduler's view show whether the machine is cordoned. */
static void show_cordon(struct world *world, const struct machine *machine)
{
    struct node *node = machine->node;
    bool cordoned = machine->cordoned_until_us;
    if (!node->present || node->cordoned == cordoned)
        return;
    cluster_set_cordon(world->cluster, node, cordoned);
    taint_list old_taints = node->taints;
    /* The taint is part of the same change, and is no event of its own. */
    cluster_set_taint(world->cluster, node, world->scenario->catalog->known.unschedulable,
                      cordoned ? EFFECT_NO_SCHEDULE : 0);
    notify(world, machine, cordoned ? EVENT_NODE_CORDONED : EVENT_NODE_UNCORDONED, old_taints);
}

void world_mark_unreachable(struct world *world, struct machine *machine, unsigned effects)
{
    if (effects && !machine->unreachable_effects)
        visit_instances(world, machine, instance_mark_unready);
    machine->unreachable_effects = effects;
    world_taint_node(world, machine, world->scenario->catalog->known.unreachable, effects);
    world_taint_node(world, machine, world->scenario->catalog->known.not_ready, 0);
    notify_machine(world, machine);
}

/* Ends the pods of an earlier node of the same name that still wait for the garbage collector. */
static void collect_orphans(struct world *world, const struct node *node)
{
    for (size_t i = 0; i < world->instances.count; i++) {
        struct pod_instance *instance = world->instances.items[i];
        if (instance->phase >= PHASE_RUNNING && instance->is_orphan && instance->node == node)
            instance_lose(world, instance);
    }
}

struct machine *machine_prepare(struct world *world, const struct node_spec *spec)
{
    struct node *node = cluster_add_node(world->cluster, spec);
    if (node->id == world->machines.count)
        vec_push(&world->machines, arena_new(&world->arena, struct machine, 1));
    struct machine *machine = world->machines.items[node->id];
    *machine = (struct machine){.node = node};
    machine_count_in(world, machine);
    return machine;
}

struct machine *machine_join(struct world *world, const struct node_spec *spec)
{
    const struct node *known = cluster_find_node(world->cluster, spec->name);
    if (known && world->machines.items[known->id]->has_orphans_until_us > world->now_us)
        collect_orphans(world, known);
    struct machine *machine = machine_prepare(world, spec);
    machine->exists = true;
    machine->joined_us = machine->up_since_us = world->now_us;
    machine->cordoned_until_us = spec->cordoned ? TIME_NEVER : 0;
    notify(world, machine, EVENT_NODE_ADDED, machine->node->taints);
    notify_machine(world, machine);
    machine_add_static_pods(world, machine);
    return machine;
}

/* With instant failures: a pod that is pinned to a failed node, and is submitted again when the node recovers. */
struct dormant_pod {
    struct pod_instance *instance;
    uint64_t serial; /* If the instance's serial differs, the pod was deleted meanwhile. */
    struct dormant_pod *next;
};

static void lose_at_once(struct world *world, struct machine *machine, struct pod_instance *instance)
{
    instance_lose(world, instance);
    if (instance->phase != PHASE_BETWEEN || !instance_pod(instance)->pinned)
        return;
    timer_cancel(&instance->timer);
    machine->dormant = arena_copy(&world->arena, &(struct dormant_pod){instance, instance->serial, machine->dormant},
                                  sizeof *machine->dormant);
}

/* Submits the machine's dormant pods again if the node `returns`, and otherwise deletes them. */
static void release_dormant_pods(struct world *world, struct machine *machine, bool returns)
{
    for (const struct dormant_pod *pod = machine->dormant; pod; pod = pod->next) {
        if (pod->instance->serial != pod->serial || pod->instance->phase != PHASE_BETWEEN)
            continue;
        if (returns)
            instance_submit_at(world, pod->instance, world->now_us);
        else
            world_delete_pod(world, pod->instance);
    }
    machine->dormant = NULL;
}

/* Removes the node from the scheduler's view of the cluster. Its pods end, or become orphans. */
static void take_out_of_view(struct world *world, struct machine *machine)
{
    struct node *node = machine->node;
    if (!node->present)
        return;
    scheduler_vacate(world->scheduler, node, world->now_us);
    while (node->pods.count) {
        struct pod_instance *instance = instance_of(node->pods.items[0].pod);
        if (!machine->exists && instance_pod(instance)->pinned) {
            instance_end(world, instance, OUTCOME_DELETED);
        } else if (world->scenario->failures_are_instant) {
            lose_at_once(world, machine, instance);
        } else {
            machine->has_orphans_until_us = instance_orphan(world, instance);
        }
    }
    cluster_remove_node(world->cluster, node);
    notify(world, machine, EVENT_NODE_REMOVED, node->taints);
}

void world_recover_node(struct world *world, struct machine *machine)
{
    timer_cancel(&machine->recovery);
    if (!machine->failed)
        return;
    machine->failed = false;
    machine->down_until_us = 0;
    machine->up_since_us = world->now_us;
    world->failed_machines--;
    if (!machine->node->present) {
        cluster_add_node(world->cluster, machine->node->spec);
        notify(world, machine, EVENT_NODE_ADDED, machine->node->taints);
        show_cordon(world, machine);
    }
    world_mark_unreachable(world, machine, 0);
    visit_instances(world, machine, instance_resume);
    attachments_note_recovery(world, machine->node);
    release_dormant_pods(world, machine, true);
}

static void on_recovery(struct world *world, struct timer *timer)
{
    world_recover_node(world, TIMER_OWNER(timer, struct machine, recovery));
}

void world_fail_node(struct world *world, struct machine *machine, int64_t until_us)
{
    world->failed_machines += !machine->failed;
    machine->failed = true;
    if (world->scenario->failures_are_instant)
        take_out_of_view(world, machine);
    else
        visit_instances(world, machine, instance_halt);
    machine->down_until_us = MAX(machine->down_until_us, until_us);
    event_queue_set(&world->event_queue, &machine->recovery, machine->down_until_us, EVENT_NODE_CHANGE, on_recovery);
    notify_machine(world, machine);
}

void world_uncordon_node(struct world *world, struct machine *machine)
{
    timer_cancel(&machine->uncordon);
    machine->cordoned_until_us = 0;
    show_cordon(world, machine);
    notify_machine(world, machine);
}

static void on_uncordon(struct world *world, struct timer *timer)
{
    world_uncordon_node(world, TIMER_OWNER(timer, struct machine, uncordon));
}

void world_cordon_node(struct world *world, struct machine *machine, int64_t until_us, bool drains)
{
    machine->cordoned_until_us = MAX(MAX(machine->cordoned_until_us, until_us), 1);
    machine->drains_asked += drains;
    event_queue_set(&world->event_queue, &machine->uncordon, machine->cordoned_until_us, EVENT_NODE_CHANGE,
                    on_uncordon);
    show_cordon(world, machine);
    notify_machine(world, machine);
}

void world_remove_node(struct world *world, struct machine *machine)
{
    machine->exists = false;
    machine_count_out(world, machine);
    take_out_of_view(world, machine);
    release_dormant_pods(world, machine, false);
    world->failed_machines -= machine->failed;
    *machine = (struct machine){
        .node = machine->node, .has_orphans_until_us = machine->has_orphans_until_us, .removed_us = world->now_us};
    notify_machine(world, machine);
}

static void on_removal(struct world *world, struct timer *timer)
{
    world_remove_node(world, TIMER_OWNER(timer, struct machine, removal));
}

/* The scheduler is told that the node was added. That event wakes every pod that a change to a node could wake. */
void machine_update(struct world *world, struct machine *machine, const struct node_spec *spec)
{
    bounds_count_node(world, machine->node->spec, -1);
    bounds_count_node(world, spec, 1);
    if (!machine->node->present) {
        machine->node->spec = spec;
        return;
    }
    cluster_edit_node(world->cluster, machine->node, spec);
    notify(world, machine, EVENT_NODE_ADDED, machine->node->taints);
    show_cordon(world, machine);
    world_mark_unreachable(world, machine, machine->unreachable_effects);
}

/* Whether to ignore a trace's row about a node, because the scenario sizes the node's pool or its zone is lost. */
static bool is_dropped(const struct world *world, const struct trace_event *event, symbol name)
{
    const struct fleet *fleet = world->scenario->fleet;
    if (event->kind != TRACE_NODE_JOIN)
        return world->now_us >= fleet_cutoff_us(fleet, name);
    return fleet_resizes(fleet, event->node) ||
           world_zone_is_lost(world, node_spec_zone(world->scenario->catalog, event->node));
}

void world_apply_node_event(struct world *world, const struct trace_event *event)
{
    int64_t until_us = time_after(world->now_us, event->duration_us);
    symbol name = catalog_find(world->scenario->catalog, event->name);
    const struct node *node = cluster_find_node(world->cluster, name);
    struct machine *machine = node ? world->machines.items[node->id] : NULL;
    bool exists = machine && machine->exists;
    /* A row about a node that is gone needs no warning if the autoscaler may have removed the node first. */
    if (is_dropped(world, event, name) ||
        (machine && !exists && event->kind != TRACE_NODE_JOIN && world->scenario->node_autoscaling.is_on))
        return;
    if (exists == (event->kind == TRACE_NODE_JOIN)) {
        warnings_add_once(&world->warnings, "misplaced node event",
                          "at %g s the trace names the node %s, which is %s there; such rows are left out",
                          to_seconds(world->now_us), event->name, exists ? "already" : "not");
        return;
    }
    if (!exists)
        event_queue_set(&world->event_queue, &machine_join(world, event->node)->removal, until_us, EVENT_NODE_CHANGE,
                        on_removal);
    else if (event->kind == TRACE_NODE_FAIL)
        world_fail_node(world, machine, until_us);
    else if (event->kind == TRACE_NODE_RECOVER)
        world_recover_node(world, machine);
    else if (event->kind == TRACE_NODE_CORDON || event->kind == TRACE_NODE_DRAIN)
        world_cordon_node(world, machine, until_us, event->kind == TRACE_NODE_DRAIN);
    else if (event->kind == TRACE_NODE_UNCORDON)
        world_uncordon_node(world, machine);
    else if (event->kind == TRACE_NODE_UPDATE)
        machine_update(world, machine, event->node);
    else if (machine->pool && machine->pool->is_resized && !machine->pool->is_provisioned)
        world_replace_node(world, machine);
    else
        world_remove_node(world, machine);
}
