/* NodePorts. Mirrors pkg/scheduler/framework/plugins/nodeports/node_ports.go. A node's ports are a set, not counts.
 * So for each port that clashes with the pod's, a what-if records only whether it was last added or removed. See
 * Filter and fitsPorts there. */
#include "plugins/registry.h"
#include "sched/cycle.h"

struct state {
    VEC(struct host_port) known;    /* Every host port that any pod spec has. */
    VEC(struct host_port) clashing; /* Those that clash with this cycle's pod. */
    size_t first_slot;
};

static void start(void *context, const void *configured, struct cluster *cluster)
{
    struct state *state = context;
    struct map seen = {0};
    FOR_EACH (spec, cluster->catalog->specs)
        FOR_EACH (port, (*spec)->ports)
            if (map_number(&seen, hash_address(hash_address((uint64_t)port->number, port->protocol), port->address)) ==
                state->known.count)
                vec_push(&state->known, *port);
    map_free(&seen);
}

static void stop(void *context)
{
    struct state *state = context;
    vec_free(&state->known);
    vec_free(&state->clashing);
}

static enum status_code pre_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    if (!cycle->pod->spec->ports.count)
        return STATUS_SKIP;
    state->clashing.count = 0;
    FOR_EACH (port, state->known)
        if (host_ports_conflict(cycle->pod->spec->ports, port))
            vec_push(&state->clashing, *port);
    state->first_slot = cycle_reserve_deltas(cycle, state->clashing.count);
    return STATUS_SUCCESS;
}

static void add_remove_pod(void *context, const struct cycle *cycle, const struct node *node, const struct pod *other,
                           int sign, int32_t *deltas)
{
    const struct state *state = context;
    FOR_EACH (port, other->spec->ports)
        for (size_t i = 0; i < state->clashing.count; i++)
            if (host_port_equals(port, &state->clashing.items[i]))
                deltas[state->first_slot + i] = sign;
}

static bool node_has_port(const struct node *node, const struct host_port *wanted)
{
    FOR_EACH (port, node->ports)
        if (host_port_equals(port, wanted))
            return true;
    return false;
}

static struct status filter(void *context, const struct cycle *cycle, const struct node_view *view)
{
    const struct state *state = context;
    for (size_t i = 0; i < state->clashing.count; i++) {
        int32_t change = view_delta(view, state->first_slot + i);
        if (change ? change > 0 : node_has_port(view->node, &state->clashing.items[i]))
            return REJECT(UNSCHEDULABLE, 0);
    }
    return FITS;
}

static bool queueing_hint(void *state, const struct pod *pod, const struct cluster_event *event)
{
    if (event->kind == EVENT_NODE_ADDED)
        return true;
    FOR_EACH (port, event->pod->spec->ports)
        if (host_ports_conflict(pod->spec->ports, port))
            return true;
    return false;
}

const struct plugin plugin_node_ports = {
    .name = "NodePorts",
    .summary = "keeps pods that want the same host port apart",
    .points = AT(PRE_FILTER) | AT(FILTER),
    .dependence = DEPENDS_ON_PODS,
    .error_without_pre_filter = "reading \"PreFilterNodePorts\" from cycleState: not found",
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_filter = pre_filter,
    .add_remove_pod = add_remove_pod,
    .filter = filter,
    .reasons = NAMES("node(s) didn't have free ports for the requested pod ports"),
    .events_to_register = EVENT_NODE_ADDED | EVENT_POD_GONE,
    .queueing_hint = queueing_hint,
};
