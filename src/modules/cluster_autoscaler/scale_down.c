/* Finds the nodes whose pods would fit elsewhere, and removes those that have been unneeded for long enough. Mirrors
 * cluster-autoscaler/core/scaledown/planner/planner.go, UpdateClusterState and NodesToDelete. */
#include "modules/cluster_autoscaler/autoscaler.h"

/* Returns unremovableNodeRecheckTimeout, rounded up to a whole number of scans. */
static int64_t recheck_period_us(const struct autoscaler_settings *rules)
{
    return (MAX(rules->recheck_us, 1) + rules->scan_us - 1) / rules->scan_us * rules->scan_us;
}

/* Returns the nodes that are eligible for removal and due for a check. The others are marked as needed. Sets
 * `unneeded` to how many nodes were unneeded before. */
static candidate_array list_candidates(struct cluster_autoscaler *autoscaler, size_t *unneeded)
{
    int64_t period_us = recheck_period_us(autoscaler->rules), now_us = world_now_us(autoscaler->world);
    candidate_array candidates = {0};
    const node_array *nodes = world_nodes_in_order(autoscaler->world);
    FOR_EACH (node, *nodes) {
        struct tracked_node *tracked = autoscaler->tracked_nodes.items[(*node)->id];
        const struct pool *pool = tracked->machine->pool;
        if (!pool || !pool->is_autoscaled || tracked->removal != STAYING)
            continue;
        *unneeded += tracked->unneeded_since_us != TIME_NEVER;
        bool is_eligible = !node_is_ineligible(tracked, NULL);
        /* Rechecks that fell in skipped scans would all have failed, because nothing had changed. Move on to the
         * next one. */
        if (tracked->awaits_recheck && tracked->recheck_us < now_us)
            tracked->recheck_us += (now_us - tracked->recheck_us + period_us - 1) / period_us * period_us;
        tracked->awaits_recheck = is_eligible && tracked->recheck_us > now_us;
        if (is_eligible && !tracked->awaits_recheck)
            vec_push(&candidates, (struct candidate){tracked});
        else
            tracked->unneeded_since_us = TIME_NEVER;
        if (tracked->awaits_recheck && (tracked->changes_seen != autoscaler->changes || tracked->is_blocked_for_a_time))
            autoscaler_wake(autoscaler, tracked->recheck_us);
    }
    candidates_sort(&candidates);
    return candidates;
}

/* Returns how many nodes one scan may find unneeded. Mirrors unneededNodesLimit. */
static size_t unneeded_limit(const struct autoscaler_settings *rules, size_t unneeded_before)
{
    size_t at_once = (size_t)rules->max_removals,
           scans = (size_t)CLAMP(rules->unneeded_us / rules->scan_us, 1, NODE_LIMIT);
    return MIN(unneeded_before + 2 * at_once, (scans + 1) * at_once);
}

static void set_unremovable(const struct candidate *candidate)
{
    struct tracked_node *tracked = candidate->tracked;
    struct cluster_autoscaler *autoscaler = tracked->autoscaler;
    tracked->recheck_us = world_now_us(autoscaler->world) + recheck_period_us(autoscaler->rules);
    tracked->awaits_recheck = true;
    tracked->changes_seen = autoscaler->changes;
    tracked->is_blocked_for_a_time = candidate->is_blocked_for_a_time;
    if (tracked->is_blocked_for_a_time)
        autoscaler_wake(autoscaler, tracked->recheck_us);
}

/* Returns the nodes that are unneeded. */
static candidate_array find_unneeded(struct cluster_autoscaler *autoscaler)
{
    int64_t now_us = world_now_us(autoscaler->world);
    struct removal_plan plan = removal_plan_begin(autoscaler);
    size_t unneeded_before = 0, kept = 0;
    candidate_array candidates = list_candidates(autoscaler, &unneeded_before);
    size_t limit = unneeded_limit(autoscaler->rules, unneeded_before);
    FOR_EACH (candidate, candidates) {
        struct tracked_node *tracked = candidate->tracked;
        if (kept < limit && removal_plan_add(&plan, candidate, NULL)) {
            tracked->unneeded_since_us = MIN(tracked->unneeded_since_us, now_us);
            candidates.items[kept++] = *candidate;
            continue;
        }
        tracked->unneeded_since_us = TIME_NEVER;
        if (kept < limit)
            set_unremovable(candidate);
        else if (unneeded_limit(autoscaler->rules, kept) > limit)
            autoscaler_wake(autoscaler, now_us + 1);
    }
    candidates.count = kept;
    removal_plan_end(&plan);
    return candidates;
}

int64_t unneeded_time_us(const struct tracked_node *tracked)
{
    const struct autoscaler_settings *rules = tracked->autoscaler->rules;
    return tracked->machine->unreachable_effects ? rules->unready_us : rules->unneeded_us;
}

static void remove_if_due(const struct candidate *candidate, int64_t paused_until_us)
{
    struct tracked_node *tracked = candidate->tracked;
    struct cluster_autoscaler *autoscaler = tracked->autoscaler;
    const struct autoscaler_settings *rules = autoscaler->rules;
    int64_t due_us = MAX(tracked->unneeded_since_us + unneeded_time_us(tracked) + 1, paused_until_us), drains = 0;
    FOR_EACH (other, autoscaler->leaving)
        drains += (*other)->removal == LEAVING_DRAINED;
    if (due_us > world_now_us(autoscaler->world))
        autoscaler_wake(autoscaler, due_us);
    else if (autoscaler->leaving.count < (size_t)rules->max_removals &&
             (candidate->is_empty || drains < rules->max_drains) &&
             !pool_is_at_minimum(autoscaler, tracked->machine->pool, NULL) &&
             !totals_need_node(autoscaler, tracked->machine, NULL))
        removal_begin(tracked, !candidate->is_empty);
}

/* Gives the unneeded nodes a PreferNoSchedule taint, and takes it off the others. The taints that are taken off come
 * first. Mirrors cluster-autoscaler/core/scaledown/actuation/softtaint.go. */
static void update_soft_taints(struct cluster_autoscaler *autoscaler)
{
    struct world *world = autoscaler->world;
    int64_t allowed = autoscaler->rules->max_soft_taints, wanted = 0;
    for (int adds = 0; allowed && adds < 2; adds++) {
        const node_array *nodes = world_nodes_in_order(world);
        FOR_EACH (node, *nodes) {
            struct tracked_node *tracked = autoscaler->tracked_nodes.items[(*node)->id];
            if ((tracked->unneeded_since_us != TIME_NEVER) != adds || tracked->has_soft_taint == adds ||
                tracked->removal != STAYING || ++wanted > allowed)
                continue;
            tracked->has_soft_taint = adds;
            world_taint_node(world, tracked->machine, world_scenario(world)->catalog->known.deletion_candidate,
                             adds ? EFFECT_PREFER_NO_SCHEDULE : 0);
        }
    }
    if (wanted > allowed)
        autoscaler_wake(autoscaler, world_now_us(world) + 1);
}

void scale_down(struct cluster_autoscaler *autoscaler)
{
    candidate_array unneeded = find_unneeded(autoscaler);
    /* The pause that a removal starts holds only for later scans. */
    int64_t paused_until_us = autoscaler->no_scale_down_until_us;
    for (int risky = 0; risky < 2; risky++)
        FOR_EACH (candidate, unneeded)
            if (candidate->is_risky == risky)
                remove_if_due(candidate, paused_until_us);
    vec_free(&unneeded);
    update_soft_taints(autoscaler);
    for (size_t i = 0; i < world_scenario(autoscaler->world)->fleet->pools.count; i++)
        if (autoscaler->pools_paused_until_us[i] > world_now_us(autoscaler->world))
            autoscaler_wake(autoscaler, autoscaler->pools_paused_until_us[i]);
}
