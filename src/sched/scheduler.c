/* The scheduler's loop: pop a pod, decide, and then assume it, preempt for it or requeue it. Mirrors ScheduleOne and
 * handleSchedulingFailure in pkg/scheduler/schedule_one.go, and the handlers in pkg/scheduler/eventhandlers.go. */
#include "base/clock.h"
#include "model/features.h"
#include "sched/fast/failure_memo.h"
#include "sched/scheduler_parts.h"

struct scheduler *scheduler_create(const struct scheduler_config *config, struct cluster *cluster,
                                   struct engine_options options)
{
    struct scheduler *scheduler = g_new0(struct scheduler, 1);
    scheduler->config = config;
    scheduler->cluster = cluster;
    scheduler->queue = scheduler->permits.queue = queue_create(config, cluster);
    const struct profile_plugin *sorter = profile_sorter(config->default_profile);
    if (sorter->plugin->needs & NEEDS_BATCH_CYCLE)
        scheduler->batch = batch_create(sorter->configured, scheduler);
    FOR_EACH (profile, config->profiles)
        vec_push(&scheduler->pipelines, pipeline_create(profile, cluster, options, &scheduler->permits));
    return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    FOR_EACH (pipeline, scheduler->pipelines)
        pipeline_destroy(*pipeline);
    queue_destroy(scheduler->queue);
    batch_destroy(scheduler->batch);
    vec_free(&scheduler->pipelines);
    vec_free(&scheduler->permits.waiting);
    vec_free(&scheduler->victims);
    g_free(scheduler);
}

void scheduler_set_attempt_listener(struct scheduler *scheduler, attempt_listener *listener, void *context)
{
    scheduler->listener = listener;
    scheduler->listener_context = context;
}

void scheduler_note_change(struct scheduler *scheduler, int64_t now_us)
{
    progress_note(&scheduler->progress, now_us);
    if (scheduler->batch)
        batch_note_change(scheduler->batch, true);
}

bool scheduler_enqueue(struct scheduler *scheduler, struct queued_pod *queued, struct node *nominated, int64_t now_us)
{
    queued->wait_reason = queued->hold_reason = NULL;
    if (!queued->pipeline || !run_pre_enqueue_plugins(queued->pipeline, &queued->pod)) {
        queued->queue_state = QUEUE_STATE_GATED;
        queued_pod_hold(queued,
                        queued->pipeline ? pipeline_why_held(queued->pipeline, &queued->pod, "scheduling gates")
                                         : "no profile has the pod's schedulerName",
                        scheduler->cluster);
        scheduler_report_attempt(scheduler, queued, now_us);
        return false;
    }
    if (scheduler->batch && !queued->has_one_attempt) {
        batch_add(scheduler->batch, queued);
    } else {
        scheduler_set_nomination(scheduler, queued, nominated);
        queue_add(scheduler->queue, queued);
    }
    return true;
}

void scheduler_submit(struct scheduler *scheduler, struct queued_pod *queued, struct node *nominated, int64_t now_us)
{
    queued->pipeline = scheduler_pipeline_for(scheduler, &queued->pod);
    queued->submitted_us = queued->timestamp_us = now_us;
    if (scheduler_enqueue(scheduler, queued, nominated, now_us))
        scheduler_note_change(scheduler, now_us);
}

void scheduler_notify(struct scheduler *scheduler, const struct cluster_event *event, int64_t now_us)
{
    if (event->kind == EVENT_POD_PLACED || event->kind == EVENT_NODE_ADDED)
        scheduler_note_resources_taken(scheduler, event->node);
    queue_note_freed(scheduler->queue, event->node, INT32_MAX);
    queue_wake(scheduler->queue, event, INT32_MAX, now_us);
    scheduler_note_change(scheduler, now_us);
}

void scheduler_withdraw(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us)
{
    if (queued->queue_state == QUEUE_STATE_PERMIT)
        scheduler_reject_assumed(scheduler, queued, false, now_us);
    if (queued->queue_state == QUEUE_STATE_BATCH)
        batch_remove(scheduler->batch, queued);
    queue_remove(scheduler->queue, queued);
    scheduler_clear_nomination(scheduler, queued, now_us);
    scheduler_note_change(scheduler, now_us);
}

static void requeue(struct scheduler *scheduler, struct queued_pod *queued, struct failure failure, int64_t now_us)
{
    failure.starved &= !scheduler->skips_nothing;
    queue_fail(scheduler->queue, queued, failure, now_us);
}

/* Nominates the pod, and ends the nominations of lower-priority pods on that node. A victim that only waits at Permit
 * is rejected, and the other victims are proposed for deletion. */
static void preempt(struct scheduler *scheduler, struct queued_pod *queued, const struct decision *decision,
                    int64_t now_us, struct proposal *proposal)
{
    struct node *node = decision->node, *old = scheduler_set_nomination(scheduler, queued, node);
    requeue(scheduler, queued, decision->failure, now_us);
    scheduler_announce_nomination_ended(scheduler, &queued->pod, old, now_us);
    for (size_t i = node->nominees.count; i--;)
        if (node->nominees.items[i]->priority < queued->pod.priority)
            scheduler_clear_nomination(scheduler, queued_pod_of(node->nominees.items[i]), now_us);
    scheduler->victims.count = 0;
    FOR_EACH (victim, decision->victims) {
        if (queued_pod_of(*victim)->queue_state != QUEUE_STATE_PERMIT) {
            vec_push(&scheduler->victims, *victim);
            continue;
        }
        scheduler_reject_assumed(scheduler, queued_pod_of(*victim), true, now_us);
        if (has_feature(&scheduler->cluster->kubernetes, FEATURE_WAITING_VICTIMS_BACK_OFF))
            queue_activate(scheduler->queue, queued_pod_of(*victim));
    }
    *proposal = (struct proposal){PROPOSAL_PREEMPT, queued, node, &scheduler->victims};
}

/* Gives the pod all the effects of a failed attempt without making one, if the memo knows how it would fail. */
static bool fail_from_memo(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us)
{
    const struct failure_memo *memo = failure_memo_find(queued);
    if (!memo)
        return false;
    queued->wait_reason = queued->wait_reason ? queued->wait_reason : memo->wait_reason;
    queued_pod_hold(queued, memo->hold_reason, scheduler->cluster);
    if (memo->walked)
        scheduler_advance_start(scheduler, 0);
    requeue(scheduler, queued, memo->failure, now_us);
    return true;
}

bool scheduler_place(struct scheduler *scheduler, struct queued_pod *queued, struct node *node, int64_t now_us,
                     struct proposal *proposal)
{
    struct assumed_pod assumed = scheduler_assume(scheduler, queued, node, now_us);
    if (assumed.rejected || !assumed.awaited)
        return scheduler_finish_binding(scheduler, assumed, now_us, proposal);
    scheduler_add_waiting_pod(scheduler, assumed);
    return false;
}

/* Frees the claim's devices, if there is a claim, and wakes the pods that wait for devices. */
static void deallocate(struct scheduler *scheduler, struct shared_claim *claim, int64_t now_us)
{
    if (!claim)
        return;
    cluster_deallocate(scheduler->cluster, claim);
    queue_wake(scheduler->queue, &(struct cluster_event){.kind = EVENT_CLAIM_DEALLOCATED}, INT32_MAX, now_us);
    scheduler_note_change(scheduler, now_us);
}

bool scheduler_fail(struct scheduler *scheduler, struct queued_pod *queued, const struct decision *decision,
                    int64_t now_us, struct proposal *proposal)
{
    const char *new_reason = NULL;
    if (!queued->wait_reason)
        queued->wait_reason = new_reason = pipeline_wait_reason(queued->pipeline);
    queued_pod_hold(queued, pipeline_hold_reason(queued->pipeline), scheduler->cluster);
    if (queued->has_one_attempt) {
        queued->queue_state = QUEUE_STATE_GATED;
        return false;
    }
    if (decision->is_deferred) {
        queue_defer(scheduler->queue, queued, decision->failure.rejectors, decision->deferred_until_us);
        return false;
    }
    if (decision->kind == DECISION_PREEMPT) {
        preempt(scheduler, queued, decision, now_us, proposal);
        deallocate(scheduler, decision->deallocated, now_us);
        return true;
    }
    failure_memo_store(queued, decision, new_reason);
    requeue(scheduler, queued, decision->failure, now_us);
    if (decision->clears_nomination)
        scheduler_clear_nomination(scheduler, queued, now_us);
    deallocate(scheduler, decision->deallocated, now_us);
    return false;
}

bool scheduler_attempt(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us,
                       struct proposal *proposal)
{
    queued->was_assumed = false;
    if (fail_from_memo(scheduler, queued, now_us))
        return false;
    const struct decision *decision = scheduler_decide(scheduler, queued, now_us);
    if (decision->kind == DECISION_NODE)
        return scheduler_place(scheduler, queued, decision->node, now_us, proposal);
    return scheduler_fail(scheduler, queued, decision, now_us, proposal);
}

bool scheduler_propose(struct scheduler *scheduler, int64_t now_us, struct proposal *proposal)
{
    bool proposed = false;
    while (!proposed) {
        if (scheduler_finish_next_waiting_pod(scheduler, now_us, proposal, &proposed) ||
            (scheduler->batch && batch_run_step(scheduler->batch)))
            continue;
        bool skipped_some = false;
        struct queued_pod *queued = queue_pop(scheduler->queue, now_us, &skipped_some);
        if (skipped_some)
            scheduler_advance_start(scheduler, 0);
        if (!queued)
            break;
        proposed = scheduler_attempt(scheduler, queued, now_us, proposal);
    }
    return proposed;
}

int64_t scheduler_next_timer_us(const struct scheduler *scheduler, bool unsettled)
{
    int64_t next_us = queue_next_timer_us(scheduler->queue, unsettled && !scheduler->permits.waiting.count);
    FOR_EACH (assumed, scheduler->permits.waiting)
        next_us = MIN(next_us, assumed->deadline_us);
    return scheduler->batch ? MIN(next_us, batch_next_cycle_us(scheduler->batch)) : next_us;
}

bool scheduler_is_in_endless_loop(const struct scheduler *scheduler, int64_t now_us)
{
    return loop_is_endless(&scheduler->rejections, &scheduler->progress, LOOP_OF_REJECTIONS, now_us);
}

void scheduler_run_timers(struct scheduler *scheduler, int64_t now_us)
{
    queue_run_timers(scheduler->queue, now_us);
}
