/* The DaemonSet controller keeps one pod on each node that suits it. Mirrors
 * pkg/controller/daemon/daemon_controller.go, podsShouldBeOnNode, and update.go, rollingUpdate. */
#include "modules/workloads/controller.h"

/* How long after the waiting pods a DaemonSet's pod reaches a new node. It is still ahead of any pod that another
 * controller creates in reaction to that instant. */
#define LAG_US (NEXT_INSTANCE_DELAY_US / 2)

/* What the DaemonSet has on one node. */
struct node_entry {
    const struct node *node;
    struct owned_pod *pod, *old_pod; /* The node has two pods while an update surges. */
    bool should_run, is_due;
};

/* Only the nodes that have ever suited the DaemonSet have entries, because many DaemonSets are for a few nodes of a
 * large cluster. */
struct state {
    VEC(struct node_entry) entries;
    struct map numbers; /* From a node's id to the index of its entry. */
    VEC(size_t) due;    /* The entries that the next sync has to look at. */
    int64_t desired_scheduled;
    bool has_started;
    struct map only_nodes;
};

static struct node_entry *entry_at(struct controller *controller, size_t number)
{
    return &((struct state *)controller->state)->entries.items[number];
}

static size_t entry_for(struct controller *controller, const struct node *node)
{
    struct state *state = controller->state;
    size_t number = map_number(&state->numbers, node->id);
    if (number == state->entries.count)
        vec_push(&state->entries, (struct node_entry){node});
    return number;
}

static void mark_due(struct controller *controller, size_t number)
{
    if (!entry_at(controller, number)->is_due)
        vec_push(&((struct state *)controller->state)->due, number);
    entry_at(controller, number)->is_due = true;
}

static void assign(struct controller *controller, struct owned_pod *owned, const struct node *node)
{
    struct node_entry *entry = entry_at(controller, owned->slot = entry_for(controller, node));
    entry->old_pod = entry->pod;
    entry->pod = owned;
}

/* Whether the node matches the DaemonSet, and its pods tolerate the node's taints of these effects. Mirrors
 * NodeShouldRunDaemonPod. */
static bool suits(const struct controller *controller, const struct node *node, unsigned effects)
{
    const struct pod_spec *spec = controller_current(controller)->revision->spec;
    const struct map *only = &((const struct state *)controller->state)->only_nodes;
    return node->present && !(controller->spec->skips_recorded_nodes && node->spec->is_recorded) &&
           (!controller->spec->only_nodes.count || map_get(only, (uintptr_t)node->spec->original)) &&
           pod_spec_allows_node(spec, node->spec) && !taints_untolerated(node->taints, effects, spec->tolerations);
}

bool daemon_set_wants(const struct controller *controller, const struct node *node)
{
    return !controller->is_deleted && suits(controller, node, EFFECTS_DO_NOT_SCHEDULE);
}

static void adopt(struct controller *controller, struct owned_pod *owned)
{
    assign(controller, owned,
           cluster_find_node(world_cluster(controller->world), instance_pod(owned->instance)->pinned));
}

static void machine_changed(struct controller *controller, const struct machine *machine)
{
    const struct state *state = controller->state;
    if (!state->has_started ||
        (!map_get(&state->numbers, machine->node->id) && !suits(controller, machine->node, EFFECTS_DO_NOT_SCHEDULE)))
        return;
    mark_due(controller, entry_for(controller, machine->node));
    controller_wake(controller, world_now_us(controller->world));
}

static void start(struct controller *controller)
{
    struct state *state = controller->state;
    state->has_started = true;
    FOR_EACH (name, controller->spec->only_nodes)
        map_put(&state->only_nodes, (uintptr_t)*name, controller);
    FOR_EACH (machine, world_machines(controller->world))
        machine_changed(controller, *machine);
}

static void pod_changed(struct controller *controller, struct owned_pod *owned)
{
    struct node_entry *entry = entry_at(controller, owned->slot);
    mark_due(controller, owned->slot);
    if (condition_change(owned->instance, CONDITION_EXISTS) >= 0 || (owned != entry->pod && owned != entry->old_pod))
        return;
    entry->pod = owned == entry->pod ? entry->old_pod : entry->pod;
    entry->old_pod = NULL;
}

static void create_pod(struct controller *controller, const struct node *node)
{
    if (!controller_may_create(controller, controller_current(controller), NULL, 1)) {
        mark_due(controller, entry_for(controller, node));
        return;
    }
    struct owned_pod *owned = owned_pod_create(controller, controller_current(controller), NULL);
    owned->instance->queued.pod.pinned = node->name;
    assign(controller, owned, node);
    owned_pod_submit(owned);
}

static void delete_if_active(struct owned_pod *owned)
{
    if (owned && owned_pod_is_active(owned))
        owned_pod_delete(owned);
}

/* A node joins with a not-ready taint. Its removal wakes the scheduler and the DaemonSet controller together, and the
 * scheduler has bound the waiting pods before the controller has made its own. Only a DaemonSet that tolerates the
 * taint gets there first. The nodes of time zero have not just joined, but were there already. */
static bool comes_after_waiting_pods(const struct controller *controller, const struct node *node)
{
    const struct catalog *catalog = world_scenario(controller->world)->catalog;
    int64_t now_us = world_now_us(controller->world);
    return now_us && world_machine(controller->world, node)->joined_us == now_us &&
           !toleration_for(controller_current(controller)->revision->spec->tolerations,
                           &(struct taint){catalog->known.not_ready, catalog->known.empty, EFFECT_NO_SCHEDULE});
}

/* Creates or deletes the node's pod. A NoSchedule taint prevents a new pod, but only a NoExecute taint removes one. */
static void sync_node(struct controller *controller, struct node_entry *entry)
{
    const struct node *node = entry->node;
    entry->is_due = false;
    bool should_run = suits(controller, node, EFFECTS_DO_NOT_SCHEDULE);
    ((struct state *)controller->state)->desired_scheduled += should_run - entry->should_run;
    entry->should_run = should_run;
    if (!suits(controller, node, EFFECT_NO_EXECUTE)) {
        delete_if_active(entry->old_pod);
        delete_if_active(entry->pod);
    } else if (!entry->pod && should_run && comes_after_waiting_pods(controller, node)) {
        mark_due(controller, entry_for(controller, node));
        controller_wake(controller, world_now_us(controller->world) + LAG_US);
    } else if (!entry->pod && should_run) {
        create_pod(controller, node);
    } else if (entry->pod && entry->pod->is_available) {
        delete_if_active(entry->old_pod);
    }
}

/* Replaces outdated pods, within maxSurge or maxUnavailable. An unavailable pod can always be replaced. */
static void rolling_update(struct controller *controller)
{
    struct state *state = controller->state;
    int64_t surge = int_or_percent_rounded_up(controller->spec->rollout.surge, state->desired_scheduled);
    int64_t allowed =
        surge ? surge
              : MAX(int_or_percent_rounded_up(controller->spec->rollout.unavailable, state->desired_scheduled), 1);
    FOR_EACH (entry, state->entries) {
        bool is_available = entry->pod && entry->pod->is_available;
        allowed -= !is_available && (surge ? entry->old_pod != NULL : entry->should_run);
    }
    FOR_EACH (entry, state->entries) {
        struct owned_pod *pod = entry->pod;
        if (!entry->should_run || !pod || !owned_pod_is_outdated(pod) || !owned_pod_is_active(pod) ||
            (pod->is_available && allowed-- <= 0))
            continue;
        if (surge && !entry->old_pod && pod->is_available)
            create_pod(controller, entry->node);
        else
            owned_pod_delete(pod);
    }
}

static void reconcile(struct controller *controller)
{
    struct state *state = controller->state;
    /* Syncing a node can mark entries as due again. Those are left for the next sync. */
    size_t count = state->due.count;
    for (size_t i = 0; i < count; i++)
        sync_node(controller, entry_at(controller, state->due.items[i]));
    if (count)
        memmove(state->due.items, state->due.items + count, (state->due.count -= count) * sizeof *state->due.items);
    if (controller_is_updating(controller))
        rolling_update(controller);
}

/* Warns of the pods that came to a joining node after the waiting pods, and never got room there. */
static void finish(struct controller *controller)
{
    size_t late = 0;
    FOR_EACH (entry, ((struct state *)controller->state)->entries) {
        const struct pod_instance *instance = entry->pod ? entry->pod->instance : NULL;
        late += instance && instance->phase == PHASE_WAITING && instance->queued.queue_state != QUEUE_STATE_GATED &&
                instance->queued.wait_reason && !instance->queued.nominated &&
                instance->arrived_us == world_machine(controller->world, entry->node)->joined_us + LAG_US;
    }
    if (late)
        warnings_add(world_warnings(controller->world),
                     "%s has no room on %zu of the nodes that joined, where waiting pods go first. Give it a higher "
                     "priority, or let it tolerate node.kubernetes.io/not-ready:NoSchedule",
                     controller->spec->workload, late);
}

static void stop(struct controller *controller)
{
    struct state *state = controller->state;
    vec_free(&state->entries);
    vec_free(&state->due);
    map_free(&state->numbers);
    map_free(&state->only_nodes);
}

const struct controller_type type_daemon_set = {.state_size = sizeof(struct state),
                                                .adopt = adopt,
                                                .start = start,
                                                .sync = reconcile,
                                                .pod_changed = pod_changed,
                                                .machine_changed = machine_changed,
                                                .finish = finish,
                                                .stop = stop};
