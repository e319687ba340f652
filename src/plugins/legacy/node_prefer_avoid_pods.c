/* NodePreferAvoidPods. Mirrors pkg/scheduler/algorithm/priorities/node_prefer_avoid_pods.go of Kubernetes 1.11, with
 * scores from 0 to 100. See Score there. */
#include "plugins/registry.h"
#include "sched/cycle.h"

struct state {
    symbol controller; /* The pod's controller, or NULL if no node's annotation can name it. */
};

static enum score_plan pre_score(void *context, struct cycle *cycle)
{
    struct state *state = context;
    const struct owner *owner = &cycle->pod->spec->owner;
    bool avoidable = *owner->kind && g_strv_contains(NAMES("ReplicaSet", "ReplicationController"), owner->kind);
    state->controller =
        avoidable ? catalog_find(cycle->cluster->catalog, FORMAT("%s/%s", owner->kind, owner->uid)) : NULL;
    return state->controller ? SCORE_EACH_NODE : SCORE_UNIFORM;
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    return symbols_contain(node->spec->avoided_controllers, ((struct state *)state)->controller) ? 0 : SCORE_MAX;
}

const struct plugin plugin_node_prefer_avoid_pods = {
    .name = "NodePreferAvoidPods",
    .summary = "Kubernetes 1.11's preferAvoidPods node annotation",
    .points = AT(SCORE),
    .state_size = sizeof(struct state),
    .pre_score = pre_score,
    .score = score,
};
