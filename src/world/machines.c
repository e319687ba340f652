/* Nodes joining, failing, recovering, being cordoned and leaving. */
#include "world/state.h"

static void tell(struct world *world, const struct machine *machine)
{
    FOR_EACH (observer, world->observers)
        if (observer->machine_changed)
            observer->machine_changed(observer->context, machine, world->now_us);
}

static void notify(struct world *world, const struct machine *machine, enum cluster_event_kind kind,
                   taint_list old_taints)
{
    scheduler_notify(world->scheduler,
                     &(struct cluster_event){.kind = kind, .node = machine->node, .old_taints = old_taints},
                     world->now_us);
}

struct machine *machine_join(struct world *world, const struct node_spec *spec)
{
    struct node *node = cluster_add_node(world->cluster, spec);
    if (node->id == world->machines.count)
        vec_push(&world->machines, arena_new(&world->arena, struct machine, 1));
    struct machine *machine = world->machines.items[node->id];
    *machine = (struct machine){.node = node, .exists = true, .cordoned_until_us = spec->cordoned ? TIME_NEVER : 0};
    notify(world, machine, EVENT_NODE_ADDED, node->taints);
    tell(world, machine);
    return machine;
}

static void take_out_of_service(struct world *world, struct machine *machine)
{
    struct node *node = machine->node;
    if (!node->present)
        return;
    scheduler_vacate(world->scheduler, node, world->now_us);
    while (node->residents.count) {
        struct life *life = life_of(node->residents.items[0].pod);
        life_end(world, life, life->phase == PHASE_TERMINATING ? life->outcome : OUTCOME_LOST);
    }
    cluster_remove_node(world->cluster, node);
    notify(world, machine, EVENT_NODE_REMOVED, node->taints);
}

static void recover(struct world *world, struct alarm *alarm)
{
    struct machine *machine = ALARM_OWNER(alarm, struct machine, recovery);
    alarm_cancel(alarm);
    if (!machine->failed)
        return;
    machine->failed = false;
    machine->down_until_us = 0;
    struct node *node = cluster_add_node(world->cluster, machine->node->spec);
    if (node->cordoned != (machine->cordoned_until_us > 0))
        cluster_set_cordon(world->cluster, node, !node->cordoned);
    notify(world, machine, EVENT_NODE_ADDED, node->taints);
    tell(world, machine);
}

/* Of failures that overlap, the one that ends last brings the node back. */
static void fail(struct world *world, struct machine *machine, int64_t until_us)
{
    take_out_of_service(world, machine);
    machine->failed = true;
    machine->down_until_us = MAX(machine->down_until_us, until_us);
    agenda_set(&world->agenda, &machine->recovery, machine->down_until_us, EVENT_NODE_CHANGE, recover);
    tell(world, machine);
}

static void uncordon(struct world *world, struct alarm *alarm)
{
    struct machine *machine = ALARM_OWNER(alarm, struct machine, uncordon);
    struct node *node = machine->node;
    alarm_cancel(alarm);
    machine->cordoned_until_us = 0;
    if (!node->present || !node->cordoned)
        return;
    taint_list old_taints = node->taints;
    cluster_set_cordon(world->cluster, node, false);
    notify(world, machine, EVENT_NODE_UNCORDONED, old_taints);
    if (old_taints.count != node->taints.count)
        notify(world, machine, EVENT_NODE_TAINTS_CHANGED, old_taints);
}

static void cordon(struct world *world, struct machine *machine, int64_t until_us)
{
    machine->cordoned_until_us = MAX(MAX(machine->cordoned_until_us, until_us), 1);
    agenda_set(&world->agenda, &machine->uncordon, machine->cordoned_until_us, EVENT_NODE_CHANGE, uncordon);
    if (machine->node->present && !machine->node->cordoned) {
        cluster_set_cordon(world->cluster, machine->node, true);
        notify(world, machine, EVENT_NODE_CORDONED, machine->node->taints);
    }
}

static void remove_machine(struct world *world, struct alarm *alarm)
{
    struct machine *machine = ALARM_OWNER(alarm, struct machine, removal);
    take_out_of_service(world, machine);
    *machine = (struct machine){.node = machine->node};
    tell(world, machine);
}

void machine_apply(struct world *world, const struct trace_event *event)
{
    int64_t until_us = time_after(world->now_us, event->duration_us);
    const struct node *node = cluster_find_node(world->cluster, catalog_find(world->scenario->catalog, event->name));
    struct machine *machine = node ? world->machines.items[node->id] : NULL;
    bool exists = machine && machine->exists;
    if (exists == (event->kind == TRACE_NODE_JOIN)) {
        notices_add_once(&world->notices, "misplaced node event",
                         "at %g s the trace names the node %s, which is %s there; such rows are left out",
                         to_seconds(world->now_us), event->name, exists ? "already" : "not");
        return;
    }
    if (!exists)
        agenda_set(&world->agenda, &machine_join(world, event->node)->removal, until_us, EVENT_NODE_CHANGE,
                   remove_machine);
    else if (event->kind == TRACE_NODE_FAIL)
        fail(world, machine, until_us);
    else if (event->kind == TRACE_NODE_RECOVER)
        recover(world, &machine->recovery);
    else if (event->kind == TRACE_NODE_CORDON)
        cordon(world, machine, until_us);
    else if (event->kind == TRACE_NODE_UNCORDON)
        uncordon(world, &machine->uncordon);
    else
        remove_machine(world, &machine->removal);
}
