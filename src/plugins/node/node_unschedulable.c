/* NodeUnschedulable. Mirrors pkg/scheduler/framework/plugins/nodeunschedulable/node_unschedulable.go. See Filter
 * there. */
#include "plugins/registry.h"
#include "sched/cycle.h"

static void start(void *state, const void *configured, struct cluster *cluster)
{
    const struct catalog *catalog = cluster->catalog;
    *(struct taint *)state = (struct taint){catalog->known.unschedulable, catalog->known.empty, EFFECT_NO_SCHEDULE};
}

static struct status filter(void *cordon, const struct cycle *cycle, const struct node_view *view)
{
    return view->node->cordoned && !toleration_for(cycle->pod->spec->tolerations, cordon) ? REJECT(UNRESOLVABLE, 0)
                                                                                          : FITS;
}

static bool queueing_hint(void *cordon, const struct pod *pod, const struct cluster_event *event)
{
    if (event->kind == EVENT_POD_TOLERATION_ADDED)
        return event->pod == pod && toleration_for(pod->spec->tolerations, cordon);
    return !event->node->cordoned;
}

const struct plugin plugin_node_unschedulable = {
    .name = "NodeUnschedulable",
    .summary = "keeps pods off cordoned nodes",
    .points = AT(FILTER),
    .dependence = DEPENDS_ON_NODE,
    .state_size = sizeof(struct taint), /* The taint that stands for a cordon. */
    .start = start,
    .filter = filter,
    .reasons = NAMES("node(s) were unschedulable"),
    .events_to_register = EVENT_NODE_ADDED | EVENT_NODE_UNCORDONED | EVENT_POD_TOLERATION_ADDED,
    .queueing_hint = queueing_hint,
};
