/* TaintToleration. Mirrors pkg/scheduler/framework/plugins/tainttoleration/taint_toleration.go. See Filter and
 * countIntolerableTaintsPreferNoSchedule there. */
#include "model/features.h"
#include "plugins/registry.h"
#include "sched/cycle.h"

static bool has_untolerated_taint(taint_list taints, const struct pod *pod)
{
    return taints_untolerated(taints, EFFECTS_DO_NOT_SCHEDULE, pod->spec->tolerations);
}

static struct status filter(void *state, const struct cycle *cycle, const struct node_view *view)
{
    return has_untolerated_taint(view->node->taints, cycle->pod) ? REJECT(UNRESOLVABLE, 0) : FITS;
}

static const char *detailed_reason(const struct cycle *cycle, const struct node *node, struct arena *arena)
{
    if (has_feature(&cycle->cluster->kubernetes, FEATURE_UNNAMED_TAINT_MESSAGE))
        return NULL;
    FOR_EACH (taint, node->taints)
        if (has_untolerated_taint((taint_list){taint, 1}, cycle->pod))
            return arena_format(arena, "node(s) had untolerated taint {%s: %s}", taint->key, taint->value);
    return NULL;
}

static enum score_plan pre_score(void *state, struct cycle *cycle)
{
    return cycle->cluster->soft_taint_count ? SCORE_EACH_NODE : SCORE_UNIFORM;
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    return taints_untolerated(node->taints, EFFECT_PREFER_NO_SCHEDULE, cycle->pod->spec->tolerations);
}

static bool queueing_hint(void *state, const struct pod *pod, const struct cluster_event *event)
{
    if (event->kind == EVENT_POD_TOLERATION_ADDED)
        return event->pod == pod;
    return !has_untolerated_taint(event->node->taints, pod) &&
           (event->kind == EVENT_NODE_ADDED || has_untolerated_taint(event->old_taints, pod));
}

const struct plugin plugin_taint_toleration = {
    .name = "TaintToleration",
    .summary = "keeps pods off nodes with taints that they do not tolerate",
    .points = AT(FILTER) | AT(PRE_SCORE) | AT(SCORE),
    .dependence = DEPENDS_ON_NODE,
    .error_without_pre_score = "failed to read \"PreScoreTaintToleration\" from cycleState: not found",
    .filter = filter,
    .reasons = NAMES("node(s) had untolerated taint(s)"),
    .detailed_reason = detailed_reason,
    .pre_score = pre_score,
    .score = score,
    .normalize = normalize_reversed,
    .events_to_register = EVENT_NODE_ADDED | EVENT_NODE_TAINTS_CHANGED | EVENT_POD_TOLERATION_ADDED,
    .queueing_hint = queueing_hint,
};
