/* Nodes joining, changing, failing, recovering, being cordoned and leaving. */
#include "world/state.h"

static void notify(struct world *world, const struct machine *machine, enum cluster_event_kind kind,
                   taint_list old_taints)
{
    scheduler_notify(world->scheduler,
                     &(struct cluster_event){.kind = kind, .node = machine->node, .old_taints = old_taints},
                     world->now_us);
}

life_array machine_lives(const struct machine *machine)
{
    life_array lives = {0};
    FOR_EACH (resident, machine->node->residents)
        if (life_of(resident->pod)->node == machine->node && life_of(resident->pod)->phase >= PHASE_RUNNING)
            vec_push(&lives, life_of(resident->pod));
    return lives;
}

static void visit_lives(struct world *world, const struct machine *machine,
                        void (*visit)(struct world *, struct life *))
{
    life_array lives = machine_lives(machine);
    FOR_EACH (life, lives)
        visit(world, *life);
    vec_free(&lives);
}

void machine_set_taint(struct world *world, const struct machine *machine, symbol key, unsigned effects)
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

void machine_set_unreachable(struct world *world, struct machine *machine, unsigned effects)
{
    if (effects && !machine->unreachable_effects)
        visit_lives(world, machine, life_mark_unready);
    machine->unreachable_effects = effects;
    machine_set_taint(world, machine, world->scenario->catalog->known.unreachable, effects);
    machine_set_taint(world, machine, world->scenario->catalog->known.not_ready, 0);
    world_tell_machine(world, machine);
}

static void collect_orphans(struct world *world, const struct node *node)
{
    for (size_t i = 0; i < world->lives.count; i++) {
        struct life *life = world->lives.items[i];
        if (life->phase >= PHASE_RUNNING && life->is_orphan && life->node == node)
            life_lose(world, life);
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
    machine->up_since_us = world->now_us;
    machine->cordoned_until_us = spec->cordoned ? TIME_NEVER : 0;
    notify(world, machine, EVENT_NODE_ADDED, machine->node->taints);
    world_tell_machine(world, machine);
    machine_add_static_pods(world, machine);
    return machine;
}

/* A pod that belongs to a node which is down, and comes back with it. */
struct dormant_pod {
    struct life *life;
    uint64_t serial; /* If the life has another, the pod was deleted meanwhile. */
    struct dormant_pod *next;
};

static void lose_at_once(struct world *world, struct machine *machine, struct life *life)
{
    life_lose(world, life);
    if (life->phase != PHASE_BETWEEN || !life_pod(life)->pinned)
        return;
    alarm_cancel(&life->alarm);
    machine->dormant = arena_copy(&world->arena, &(struct dormant_pod){life, life->serial, machine->dormant},
                                  sizeof *machine->dormant);
}

static void rouse_dormant_pods(struct world *world, struct machine *machine, bool returns)
{
    for (const struct dormant_pod *pod = machine->dormant; pod; pod = pod->next) {
        if (pod->life->serial != pod->serial || pod->life->phase != PHASE_BETWEEN)
            continue;
        if (returns)
            life_submit_at(world, pod->life, world->now_us);
        else
            life_delete(world, pod->life);
    }
    machine->dormant = NULL;
}

static void take_out_of_view(struct world *world, struct machine *machine)
{
    struct node *node = machine->node;
    if (!node->present)
        return;
    scheduler_vacate(world->scheduler, node, world->now_us);
    while (node->residents.count) {
        struct life *life = life_of(node->residents.items[0].pod);
        if (!machine->exists && life_pod(life)->pinned) {
            life_end(world, life, OUTCOME_DELETED);
        } else if (world->scenario->failures.is_instant) {
            lose_at_once(world, machine, life);
        } else {
            machine->has_orphans_until_us = life_orphan(world, life);
        }
    }
    cluster_remove_node(world->cluster, node);
    notify(world, machine, EVENT_NODE_REMOVED, node->taints);
}

void machine_recover(struct world *world, struct machine *machine)
{
    alarm_cancel(&machine->recovery);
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
    machine_set_unreachable(world, machine, 0);
    visit_lives(world, machine, life_resume);
    rouse_dormant_pods(world, machine, true);
}

static void on_recovery(struct world *world, struct alarm *alarm)
{
    machine_recover(world, ALARM_OWNER(alarm, struct machine, recovery));
}

void machine_fail(struct world *world, struct machine *machine, int64_t until_us)
{
    world->failed_machines += !machine->failed;
    machine->failed = true;
    if (world->scenario->failures.is_instant)
        take_out_of_view(world, machine);
    else
        visit_lives(world, machine, life_halt);
    machine->down_until_us = MAX(machine->down_until_us, until_us);
    agenda_set(&world->agenda, &machine->recovery, machine->down_until_us, EVENT_NODE_CHANGE, on_recovery);
    world_tell_machine(world, machine);
}

void machine_uncordon(struct world *world, struct machine *machine)
{
    alarm_cancel(&machine->uncordon);
    machine->cordoned_until_us = 0;
    show_cordon(world, machine);
    world_tell_machine(world, machine);
}

static void on_uncordon(struct world *world, struct alarm *alarm)
{
    machine_uncordon(world, ALARM_OWNER(alarm, struct machine, uncordon));
}

void machine_cordon(struct world *world, struct machine *machine, int64_t until_us, bool drains)
{
    machine->cordoned_until_us = MAX(MAX(machine->cordoned_until_us, until_us), 1);
    machine->drains_asked += drains;
    agenda_set(&world->agenda, &machine->uncordon, machine->cordoned_until_us, EVENT_NODE_CHANGE, on_uncordon);
    show_cordon(world, machine);
    world_tell_machine(world, machine);
}

void machine_remove(struct world *world, struct machine *machine)
{
    machine->exists = false;
    machine_count_out(world, machine);
    take_out_of_view(world, machine);
    rouse_dormant_pods(world, machine, false);
    world->failed_machines -= machine->failed;
    *machine = (struct machine){
        .node = machine->node, .has_orphans_until_us = machine->has_orphans_until_us, .removed_us = world->now_us};
    world_tell_machine(world, machine);
}

static void on_removal(struct world *world, struct alarm *alarm)
{
    machine_remove(world, ALARM_OWNER(alarm, struct machine, removal));
}

/* Whatever may wake a pod when a node changes also wakes it when one is added. */
static void update(struct world *world, struct machine *machine, const struct node_spec *spec)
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
    machine_set_unreachable(world, machine, machine->unreachable_effects);
}

static bool is_dropped(const struct world *world, const struct trace_event *event, symbol name)
{
    const struct fleet *fleet = world->scenario->fleet;
    if (event->kind != TRACE_NODE_JOIN)
        return world->now_us >= fleet_cutoff_us(fleet, name);
    return fleet_resizes(fleet, event->node) ||
           world_zone_is_lost(world, node_spec_zone(world->scenario->catalog, event->node));
}

void machine_apply(struct world *world, const struct trace_event *event)
{
    int64_t until_us = time_after(world->now_us, event->duration_us);
    symbol name = catalog_find(world->scenario->catalog, event->name);
    const struct node *node = cluster_find_node(world->cluster, name);
    struct machine *machine = node ? world->machines.items[node->id] : NULL;
    bool exists = machine && machine->exists;
    /* The autoscaler may have been quicker. */
    if (is_dropped(world, event, name) ||
        (machine && !exists && event->kind != TRACE_NODE_JOIN && world->scenario->autoscaling.is_on))
        return;
    if (exists == (event->kind == TRACE_NODE_JOIN)) {
        notices_add_once(&world->notices, "misplaced node event",
                         "at %g s the trace names the node %s, which is %s there; such rows are left out",
                         to_seconds(world->now_us), event->name, exists ? "already" : "not");
        return;
    }
    if (!exists)
        agenda_set(&world->agenda, &machine_join(world, event->node)->removal, until_us, EVENT_NODE_CHANGE, on_removal);
    else if (event->kind == TRACE_NODE_FAIL)
        machine_fail(world, machine, until_us);
    else if (event->kind == TRACE_NODE_RECOVER)
        machine_recover(world, machine);
    else if (event->kind == TRACE_NODE_CORDON || event->kind == TRACE_NODE_DRAIN)
        machine_cordon(world, machine, until_us, event->kind == TRACE_NODE_DRAIN);
    else if (event->kind == TRACE_NODE_UNCORDON)
        machine_uncordon(world, machine);
    else if (event->kind == TRACE_NODE_UPDATE)
        update(world, machine, event->node);
    else if (machine->pool && machine->pool->is_resized)
        machine_replace(world, machine);
    else
        machine_remove(world, machine);
}
