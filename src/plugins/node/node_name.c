/* NodeName. Mirrors pkg/scheduler/framework/plugins/nodename/node_name.go. See Filter there. */
#include "plugins/registry.h"
#include "sched/cycle.h"

static struct status filter(void *state, const struct cycle *cycle, const struct node_view *view)
{
    symbol wanted = cycle->pod->spec->node_name;
    return *wanted && wanted != view->node->name ? REJECT(UNRESOLVABLE, 0) : FITS;
}

const struct plugin plugin_node_name = {
    .name = "NodeName",
    .summary = "keeps a pod that names a node to that node",
    .points = AT(FILTER),
    .dependence = DEPENDS_ON_NODE,
    .filter = filter,
    .reasons = NAMES("node(s) didn't match the requested node name"),
    .events_to_register = EVENT_NODE_ADDED,
};
