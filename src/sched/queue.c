/* The activeQ, the backoffQ and unschedulablePods of pkg/scheduler/backend/queue/scheduling_queue.go. Under the fast
 * engine, some of the unschedulable pods are kept in the backlog instead. Upstream's inFlightPods has no counterpart,
 * because no event can arrive during a scheduling cycle here. */
#include "sched/queue.h"

#include "sched/backoff.h"
#include "sched/fast/backlog.h"
#include "sched/rank_heap.h"

/* The unschedulable pods that have the same rejectors, and so wait for the same kinds of event. The oldest is first. */
struct unschedulable_group {
    struct pipeline *pipeline;
    uint64_t rejectors;
    unsigned events;
    struct queued_pod *first, *last;
};

struct queue {
    const struct scheduler_config *config;
    struct cluster *cluster;
    /* The activeQ and the backoffQ in one heap, because kube-scheduler pops from the backoffQ when the activeQ is
     * empty. In the versions that do not, `delayed` is the backoffQ. */
    rank_heap ready;
    rank_heap delayed; /* The pods that must serve their whole backoff, in the order in which it ends. */
    VEC(struct unschedulable_group *) groups; /* unschedulablePods. */
    struct backlog *backlog;
};

static void make_ready(struct queue *queue, struct queued_pod *queued, struct rank rank)
{
    queued->queue_state = QUEUE_STATE_READY;
    rank_heap_push(&queue->ready, queued, rank);
}

static void delay(struct queue *queue, struct queued_pod *queued, struct rank rank)
{
    queued->queue_state = QUEUE_STATE_BACKOFF;
    rank_heap_push(&queue->delayed, queued, rank);
}

static struct unschedulable_group *unschedulable_group_for(struct queue *queue, const struct queued_pod *queued)
{
    FOR_EACH (group, queue->groups)
        if ((*group)->pipeline == queued->pipeline && (*group)->rejectors == queued->rejectors)
            return *group;
    struct unschedulable_group *group = g_new(struct unschedulable_group, 1);
    *group = (struct unschedulable_group){.pipeline = queued->pipeline,
                                          .rejectors = queued->rejectors,
                                          .events = pipeline_registered_events(queued->pipeline, queued->rejectors)};
    vec_push(&queue->groups, group);
    return group;
}

static void add_unschedulable(struct queue *queue, struct queued_pod *queued)
{
    struct unschedulable_group *group = unschedulable_group_for(queue, queued);
    struct queued_pod *before = group->last;
    while (before && before->timestamp_us > queued->timestamp_us)
        before = before->previous;
    queued->queue_state = QUEUE_STATE_UNSCHEDULABLE;
    queued->group = group;
    queued->previous = before;
    queued->next = before ? before->next : group->first;
    *(before ? &before->next : &group->first) = queued;
    *(queued->next ? &queued->next->previous : &group->last) = queued;
}

static void remove_unschedulable(struct queued_pod *queued)
{
    *(queued->previous ? &queued->previous->next : &queued->group->first) = queued->next;
    *(queued->next ? &queued->next->previous : &queued->group->last) = queued->previous;
}

static void take_back(void *context, struct queued_pod *queued, const struct rank *rank)
{
    struct queue *queue = context;
    if (!rank)
        add_unschedulable(queue, queued);
    else if (rank_must_wait(queue->cluster, rank))
        delay(queue, queued, *rank);
    else
        make_ready(queue, queued, *rank);
}

struct queue *queue_create(const struct scheduler_config *config, struct cluster *cluster)
{
    struct queue *queue = g_new(struct queue, 1);
    *queue = (struct queue){
        .config = config, .cluster = cluster, .backlog = backlog_create(config, cluster, take_back, queue)};
    return queue;
}

void queue_destroy(struct queue *queue)
{
    FOR_EACH (group, queue->groups)
        g_free(*group);
    vec_free(&queue->groups);
    vec_free(&queue->ready);
    vec_free(&queue->delayed);
    backlog_destroy(queue->backlog);
    g_free(queue);
}

void queue_add(struct queue *queue, struct queued_pod *queued)
{
    make_ready(queue, queued,
               (struct rank){RANK_ACTIVE, pipeline_queue_key(queued->pipeline, &queued->pod, queued->timestamp_us),
                             queued->pod.submission});
}

void queue_note_changing_pod(struct queue *queue, struct queued_pod *queued)
{
    if (queued->queue_state == QUEUE_STATE_BACKLOG)
        backlog_leave(queue->backlog, queued);
}

void queue_remove(struct queue *queue, struct queued_pod *queued)
{
    if (queued->queue_state == QUEUE_STATE_BACKLOG)
        backlog_leave(queue->backlog, queued);
    if (queued->queue_state == QUEUE_STATE_UNSCHEDULABLE)
        remove_unschedulable(queued);
    else if (queued->queue_state == QUEUE_STATE_READY || queued->queue_state == QUEUE_STATE_BACKOFF)
        rank_heap_remove(queued->queue_state == QUEUE_STATE_READY ? &queue->ready : &queue->delayed, queued);
    queued->queue_state = QUEUE_STATE_NONE;
}

struct queued_pod *queue_pop(struct queue *queue, int64_t now_us, bool *skipped_some)
{
    backlog_refresh(queue->backlog);
    struct queued_pod *next =
        backlog_advance(queue->backlog, queue->ready.count ? &queue->ready.items[0].rank : NULL, now_us, skipped_some);
    if (!next && queue->ready.count)
        queue_remove(queue, next = queue->ready.items[0].queued);
    return next;
}

struct queued_pod *queue_take(struct queue *queue, struct rank *rank)
{
    if (!queue->ready.count)
        return NULL;
    struct queued_pod *next = queue->ready.items[0].queued;
    *rank = queue->ready.items[0].rank;
    queue_remove(queue, next);
    return next;
}

static void wake(struct queue *queue, struct queued_pod *queued, unsigned failures, bool serves_backoff, int64_t now_us)
{
    int64_t backoff_us = backoff_after(queue->config, failures);
    struct rank rank =
        rank_on_waking(queue->cluster, queued->pipeline, &queued->pod, queued->timestamp_us, backoff_us, now_us);
    if (serves_backoff)
        rank.backoff_end_us = backoff_end(queued->timestamp_us, backoff_us, now_us);
    if ((serves_backoff && rank.backoff_end_us != RANK_ACTIVE) || rank_must_wait(queue->cluster, &rank))
        delay(queue, queued, rank);
    else
        make_ready(queue, queued, rank);
}

static void wake_unschedulable(struct queue *queue, struct queued_pod *queued, int64_t now_us)
{
    remove_unschedulable(queued);
    wake(queue, queued, queued->failures, queued->was_assumed, now_us);
}

enum { EXTENDER_ATTEMPTS = 10 };

void queue_fail(struct queue *queue, struct queued_pod *queued, struct failure failure, int64_t now_us)
{
    queued->timestamp_us = now_us;
    queued->rejectors = failure.rejectors;
    queued->failed_version = queue->cluster->version;
    if (!failure.rejectors) {
        queued->errors += queued->errors < UINT16_MAX;
        /* An extender may answer better next time, so the run does not end on its first failures. */
        if (queue->config->default_profile->has_extenders && queued->errors < EXTENDER_ATTEMPTS)
            queued->failed_version = 0;
        bool counts_apart = has_feature(&queue->cluster->kubernetes, FEATURE_ERRORS_COUNTED_APART);
        queued->failures += !counts_apart && queued->failures < UINT16_MAX;
        wake(queue, queued, counts_apart ? queued->errors : queued->failures, true, now_us);
        return;
    }
    queued->errors = 0;
    queued->failures += queued->failures < UINT16_MAX;
    bool can_join = failure.starved && !queued->is_explain_target &&
                    backoff_after(queue->config, queued->failures) == queue->config->max_backoff_us;
    if (!can_join || !backlog_join(queue->backlog, queued, failure))
        add_unschedulable(queue, queued);
}

void queue_defer(struct queue *queue, struct queued_pod *queued, uint64_t rejectors, int64_t until_us)
{
    queued->timestamp_us = queue->cluster->now_us;
    queued->rejectors = rejectors;
    /* A pod that is deferred until a time counts as not yet attempted on the cluster as it is. */
    queued->failed_version = until_us ? 0 : queue->cluster->version;
    if (!until_us) {
        add_unschedulable(queue, queued);
        return;
    }
    delay(queue, queued, (struct rank){until_us - SECOND_US, .submission = queued->pod.submission});
}

void queue_activate(struct queue *queue, struct queued_pod *queued)
{
    /* A pod that is delayed after an error or a deferral stays so, but not one that only waits for the next flush. */
    bool awaits_flush = queued->queue_state == QUEUE_STATE_BACKOFF && !pops_from_backoff(queue->cluster) &&
                        queued->rejectors && queued->failed_version;
    if (queued->queue_state != QUEUE_STATE_UNSCHEDULABLE && queued->queue_state != QUEUE_STATE_READY && !awaits_flush)
        return;
    queue_remove(queue, queued);
    if (queued->was_assumed)
        wake(queue, queued, queued->failures, true, queue->cluster->now_us);
    else
        queue_add(queue, queued);
}

int64_t queue_retry_us(const struct queue *queue, const struct queued_pod *queued)
{
    return time_after(
        whole_seconds(time_after(queue->cluster->now_us, backoff_after(queue->config, queued->failures + 1U))),
        SECOND_US);
}

void queue_wake(struct queue *queue, const struct cluster_event *event, int32_t highest_priority, int64_t now_us)
{
    backlog_wake(queue->backlog, event, highest_priority, now_us);
    FOR_EACH (item, queue->groups) {
        const struct unschedulable_group *group = *item;
        for (struct queued_pod *queued = group->events & event->kind ? group->first : NULL, *next; queued;
             queued = next) {
            next = queued->next;
            if (queued->pod.priority <= highest_priority &&
                pipeline_queueing_hint(group->pipeline, group->rejectors, &queued->pod, event))
                wake_unschedulable(queue, queued, now_us);
        }
    }
}

void queue_wake_one(struct queue *queue, struct queued_pod *queued, const struct cluster_event *event, int64_t now_us)
{
    if (queued->queue_state == QUEUE_STATE_UNSCHEDULABLE &&
        pipeline_queueing_hint(queued->pipeline, queued->rejectors, &queued->pod, event))
        wake_unschedulable(queue, queued, now_us);
}

void queue_note_freed(struct queue *queue, const struct node *node, int32_t highest_priority)
{
    /* Whether a nominated pod may preempt again depends on its node, so it leaves the backlog. */
    FOR_EACH (nominee, node->nominees)
        queue_note_changing_pod(queue, queued_pod_of(*nominee));
    backlog_note_change(queue->backlog, node);
    backlog_note_freed(queue->backlog, node, highest_priority);
}

void queue_note_pod_added(struct queue *queue, const struct node *node)
{
    /* A nominated pod's GPU share is counted on the fullest card that fits. A new pod can push that share to another
     * card, and so free the first card for a waiting pod. */
    if (node->nominees.count && node->requested.cards)
        queue_note_freed(queue, node, INT32_MAX);
    else
        backlog_note_change(queue->backlog, node);
}

/* Whether the cluster has changed since some waiting pod last failed. */
static bool has_unsettled_pod(const struct queue *queue)
{
    FOR_EACH (group, queue->groups)
        for (const struct queued_pod *queued = (*group)->first; queued; queued = queued->next)
            if (queued->failed_version != queue->cluster->version)
                return true;
    FOR_EACH (item, queue->delayed)
        if (item->queued->failed_version != queue->cluster->version)
            return true;
    return backlog_is_unsettled(queue->backlog);
}

int64_t queue_next_timer_us(const struct queue *queue, bool unsettled)
{
    if (unsettled && !has_unsettled_pod(queue))
        return TIME_NEVER;
    int64_t oldest_us = backlog_oldest_unschedulable_us(queue->backlog);
    FOR_EACH (group, queue->groups)
        if ((*group)->first)
            oldest_us = MIN(oldest_us, (*group)->first->timestamp_us);
    int64_t next_us = TIME_NEVER;
    if (oldest_us != TIME_NEVER)
        next_us = time_after(oldest_us / UNSCHEDULABLE_FLUSH_PERIOD_US * UNSCHEDULABLE_FLUSH_PERIOD_US,
                             MAX_IN_UNSCHEDULABLE_US + UNSCHEDULABLE_FLUSH_PERIOD_US);
    int64_t backoff_end_us = backlog_first_backoff_end_us(queue->backlog);
    if (queue->delayed.count)
        backoff_end_us = MIN(backoff_end_us, queue->delayed.items[0].rank.backoff_end_us);
    return backoff_end_us == TIME_NEVER ? next_us : MIN(next_us, time_after(backoff_end_us, SECOND_US));
}

void queue_run_timers(struct queue *queue, int64_t now_us)
{
    while (queue->delayed.count && queue->delayed.items[0].rank.backoff_end_us < whole_seconds(now_us)) {
        struct queued_pod *queued = queue->delayed.items[0].queued;
        queue_remove(queue, queued);
        queue_add(queue, queued);
    }
    backlog_flush_backoff(queue->backlog, now_us);
    if (now_us % UNSCHEDULABLE_FLUSH_PERIOD_US)
        return;
    backlog_wake_older(queue->backlog, now_us - MAX_IN_UNSCHEDULABLE_US, now_us);
    FOR_EACH (group, queue->groups)
        while ((*group)->first && (*group)->first->timestamp_us < now_us - MAX_IN_UNSCHEDULABLE_US)
            wake_unschedulable(queue, (*group)->first, now_us);
}
