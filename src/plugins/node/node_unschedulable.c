/* NodeUnschedulable. Mirrors pkg/scheduler/framework/plugins/nodeunschedulable/node_unschedulable.go. See Filter
 * there. */
#include "plugins/registry.h"
#include "sched/cycle.h"

static struct status filter(void *state, const struct cycle *cycle, const struct node_view *view)
{
    const struct catalog *catalog = cycle->cluster->catalog;
    struct taint cordon = {catalog->known.unschedulable, catalog->known.empty, EFFECT_NO_SCHEDULE};
    return view->node->cordoned && !toleration_for(cycle->pod->spec->tolerations, &cordon) ? REJECT(UNRESOLVABLE, 0)
                                                                                           : FITS;
}

static bool queueing_hint(void *state, const struct pod *pod, const struct cluster_event *event)
{
    return !event->node->cordoned;
}

const struct plugin plugin_node_unschedulable = {
    .name = "NodeUnschedulable",
    .summary = "keeps pods off cordoned nodes",
    .points = AT(FILTER),
    .dependence = DEPENDS_ON_NODE,
    .filter = filter,
    .reasons = NAMES("node(s) were unschedulable"),
    .events_to_register = EVENT_NODE_ADDED | EVENT_NODE_UNCORDONED,
    .queueing_hint = queueing_hint,
};
