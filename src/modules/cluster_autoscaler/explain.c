/* Says why a node is not removed, and why no node is added for a pod. It makes the checks of a scan on a fresh
 * snapshot, and changes nothing else. */
#include "modules/cluster_autoscaler/autoscaler.h"

#include <inttypes.h>

#include "text/time_text.h"

static bool is_managed(const struct machine *machine)
{
    return machine->pool && machine->pool->is_autoscaled;
}

/* Plans the removals that a scan would try before this node's, and then this node's own. */
static bool plan_up_to(struct removal_plan *plan, struct candidate *own, GString *why)
{
    struct cluster_autoscaler *autoscaler = plan->autoscaler;
    candidate_array candidates = {0};
    FOR_EACH (other, autoscaler->tracked_nodes)
        if (*other == own->tracked ||
            ((*other)->machine->node->present && is_managed((*other)->machine) && (*other)->removal == STAYING &&
             !(*other)->awaits_recheck && !node_is_ineligible(*other, NULL)))
            vec_push(&candidates, (struct candidate){*other});
    candidates_sort(&candidates);
    FOR_EACH (candidate, candidates) {
        if (candidate->tracked == own->tracked) {
            *own = *candidate;
            break;
        }
        removal_plan_add(plan, candidate, NULL);
    }
    vec_free(&candidates);
    return removal_plan_add(plan, own, why);
}

/* Says what an unneeded node still waits for. */
static void explain_waiting(const struct candidate *candidate, GString *why)
{
    const struct tracked_node *tracked = candidate->tracked;
    const struct cluster_autoscaler *autoscaler = tracked->autoscaler;
    int64_t now_us = world_now_us(autoscaler->world), since_us = tracked->unneeded_since_us;
    because(why, "It is unneeded: %s.",
            candidate->is_empty ? "it has no pod that would have to move" : "its pods would fit on other nodes");
    if (totals_need_node(autoscaler, tracked->machine, why))
        return;
    if (tracked->awaits_recheck && tracked->recheck_us > now_us)
        because(why, "It could not be removed when it was last checked, and the next check is at %.10g s.",
                to_seconds(tracked->recheck_us));
    because(why, "It can go once it has been unneeded for %s (%s)%s.",
            duration_format(to_seconds(unneeded_time_us(tracked))).text,
            tracked->machine->unreachable_effects ? "scaleDownUnreadyTime" : "scaleDownUnneededTime",
            since_us == TIME_NEVER ? "" : FORMAT(", counted from %.10g s", to_seconds(since_us)));
    if (autoscaler->no_scale_down_until_us > now_us + 1)
        because(why, "Scale-downs pause until %.10g s, after the last scaling of a pool.",
                to_seconds(autoscaler->no_scale_down_until_us));
    if (since_us != TIME_NEVER && since_us + unneeded_time_us(tracked) < now_us && autoscaler->leaving.count)
        because(why, "It waits for the removal of %s to end (%s).", autoscaler->leaving.items[0]->machine->node->name,
                candidate->is_empty ? "maxScaleDownParallelism" : "maxDrainParallelism");
    const struct budget *budget = NULL;
    FOR_EACH (placed, tracked->machine->node->pods) {
        for (size_t i = 0; (budget = budgets_covering_at(autoscaler->budgets, placed->spec, i)); i++) {
            if (!pod_must_move(tracked, placed) || budget->disruptions_allowed > 0)
                continue;
            because(why, "Its drain would fail, because the PodDisruptionBudget %s allows no disruption of %s/%s.",
                    budget->name, placed->spec->namespace, placed->pod->name);
            return;
        }
    }
}

void autoscaler_explain_node(void *state, const struct machine *machine, GString *why)
{
    struct cluster_autoscaler *autoscaler = state;
    if (!is_managed(machine) || !machine->exists)
        return;
    struct candidate own = {autoscaler->tracked_nodes.items[machine->node->id]};
    if (own.tracked->removal != STAYING) {
        because(why, "The cluster autoscaler is %s it.",
                own.tracked->removal == LEAVING_EMPTY ? "removing" : "draining");
    } else if (!autoscaler->rules->scales_down) {
        because(why, "The cluster autoscaler removes no node, because scaleDownEnabled is false.");
    } else if (cluster_is_unhealthy(autoscaler, why)) {
        because(why, "So the cluster autoscaler does nothing.");
    } else if (machine->node->present) {
        autoscaler->snapshot_is_current = false;
        struct removal_plan plan = removal_plan_begin(autoscaler);
        g_autoptr(GString) obstacles = g_string_new(NULL);
        bool is_eligible = !node_is_ineligible(own.tracked, obstacles);
        if (plan_up_to(&plan, &own, obstacles) && is_eligible)
            explain_waiting(&own, why);
        else
            because(why, "The cluster autoscaler keeps it. %s", obstacles->str);
        removal_plan_end(&plan);
    }
}

/* Whether the pod has, or would get, a place on a node that is booting. */
static bool awaits_booting_node(struct cluster_autoscaler *autoscaler, const struct pod *pod, GString *why)
{
    struct waiting_pod own = {pod};
    waiting_pods pods = {0};
    FOR_EACH (waiting, autoscaler->waiting) {
        if (waiting->pod->submission != waiting->submission || instance_of(waiting->pod)->phase != PHASE_WAITING)
            continue;
        if (waiting->pod == pod)
            own = *waiting;
        else if (waiting->awaited && waiting->awaited->is_booting)
            vec_push(&pods, waiting);
    }
    size_t mark = snapshot_fork(autoscaler_snapshot(autoscaler));
    waiting_filter_out_schedulable(autoscaler, &pods);
    const struct machine *found = own.awaited && own.awaited->is_booting ? own.awaited : NULL;
    FOR_EACH (tracked, autoscaler->booting)
        if (!found && (*tracked)->upcoming && snapshot_try(autoscaler->snapshot, pod, (*tracked)->upcoming).fits)
            found = (*tracked)->machine;
    snapshot_revert(autoscaler->snapshot, mark);
    vec_free(&pods);
    return found && because(why, "The cluster autoscaler has ordered %s of the pool %s, which has room for it.",
                            found->node->name, found->pool->name);
}

static void explain_choice(const struct cluster_autoscaler *autoscaler, const scale_options *options,
                           const struct pod *pod, GString *why)
{
    const struct scale_option *chosen = expanders_choose(autoscaler, options);
    g_autoptr(GString) names = g_string_new(NULL);
    size_t tied = 0;
    FOR_EACH (option, *options)
        if (expanders_tie(autoscaler, option, chosen))
            g_string_append_printf(names, "%s%s", tied++ ? " or " : "", option->pool->name);
    because(why, "For this pod alone, the cluster autoscaler would add a node to the pool %s%s.", names->str,
            tied > 1 ? ", at random"
                     : FORMAT(", which takes %s to boot", duration_format(to_seconds(chosen->pool->boot_us)).text));
    int64_t delay_us = MAX(autoscaler->rules->new_pod_delay_us, pod->spec->scale_up_delay_us);
    if (delay_us)
        because(why, "It does so once the pod is %s old.", duration_format(to_seconds(delay_us)).text);
    FOR_EACH (option, *options)
        if (!expanders_tie(autoscaler, option, chosen))
            because(why, "The pool %s would hold it too, but the expander rates it lower.", option->pool->name);
}

static void explain_pools(struct cluster_autoscaler *autoscaler, const struct pod *pod, GString *why)
{
    g_autoptr(GString) obstacles = g_string_new(NULL);
    struct waiting_pod waiting = {pod};
    scale_options options = {0};
    bool cluster_has_room = room_in_node_total(autoscaler, obstacles);
    FOR_EACH (pool, world_scenario(autoscaler->world)->fleet->pools) {
        if (!pool->is_autoscaled || !try_on_new_node(autoscaler, pool, pod, obstacles).fits || !cluster_has_room ||
            !pool_can_grow(autoscaler, pool, obstacles))
            continue;
        struct scale_option option = {pool};
        vec_push(&option.node_templates, pool->node_templates.items[0]);
        vec_push(&option.pods, (struct helped_pod){&waiting});
        vec_push(&options, option);
    }
    if (options.count)
        explain_choice(autoscaler, &options, pod, why);
    else
        because(why, "The cluster autoscaler adds no node for it.");
    if (obstacles->len)
        because(why, "%s", obstacles->str);
    scale_options_free(&options);
}

void autoscaler_explain_pod(void *state, const struct pod *pod, GString *why)
{
    struct cluster_autoscaler *autoscaler = state;
    autoscaler->snapshot_is_current = false;
    if (pod->pinned || counts_as_daemon_set_pod(pod->spec))
        because(why, "The cluster autoscaler adds no node for a DaemonSet's pod, or one that is tied to its node.");
    else if (pod->priority < autoscaler->rules->min_priority)
        because(why,
                "The cluster autoscaler adds no node for it: its priority of %d is below the "
                "expendablePodsPriorityCutoff of %" PRId64 ".",
                pod->priority, autoscaler->rules->min_priority);
    else if (cluster_is_unhealthy(autoscaler, why))
        because(why, "So the cluster autoscaler does nothing.");
    else if (!awaits_booting_node(autoscaler, pod, why))
        explain_pools(autoscaler, pod, why);
}
