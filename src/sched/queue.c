#include "sched/queue.h"

#include "sched/backlog.h"
#include "sched/backoff.h"
#include "sched/rank_heap.h"

/* The parked pods that share their rejectors, and so listen to the same kinds of event. Oldest first. */
struct ward {
    struct pipeline *pipeline;
    uint64_t rejectors;
    unsigned events;
    struct applicant *first, *last;
};

struct queue {
    const struct scheduler_config *config;
    struct cluster *cluster;
    /* The active and the backoff queue are one heap: when the first is empty, kube-scheduler takes from the second. */
    rank_heap ready;
    rank_heap delayed; /* By the end of the backoff. */
    VEC(struct ward *) wards;
    struct backlog *backlog;
};

static void make_ready(struct queue *queue, struct applicant *applicant, struct rank rank)
{
    applicant->standing = STANDING_READY;
    rank_heap_push(&queue->ready, applicant, rank);
}

static struct ward *ward_for(struct queue *queue, const struct applicant *applicant)
{
    FOR_EACH (ward, queue->wards)
        if ((*ward)->pipeline == applicant->pipeline && (*ward)->rejectors == applicant->rejectors)
            return *ward;
    struct ward *ward = g_new(struct ward, 1);
    *ward = (struct ward){.pipeline = applicant->pipeline,
                          .rejectors = applicant->rejectors,
                          .events = pipeline_wake_events(applicant->pipeline, applicant->rejectors)};
    vec_push(&queue->wards, ward);
    return ward;
}

static void park(struct queue *queue, struct applicant *applicant)
{
    struct ward *ward = ward_for(queue, applicant);
    struct applicant *before = ward->last;
    while (before && before->timestamp_us > applicant->timestamp_us)
        before = before->previous;
    applicant->standing = STANDING_PARKED;
    applicant->ward = ward;
    applicant->previous = before;
    applicant->next = before ? before->next : ward->first;
    *(before ? &before->next : &ward->first) = applicant;
    *(applicant->next ? &applicant->next->previous : &ward->last) = applicant;
}

static void unpark(struct applicant *applicant)
{
    *(applicant->previous ? &applicant->previous->next : &applicant->ward->first) = applicant->next;
    *(applicant->next ? &applicant->next->previous : &applicant->ward->last) = applicant->previous;
}

static void take_back(void *context, struct applicant *applicant, const struct rank *rank)
{
    if (rank)
        make_ready(context, applicant, *rank);
    else
        park(context, applicant);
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
    FOR_EACH (ward, queue->wards)
        g_free(*ward);
    vec_free(&queue->wards);
    vec_free(&queue->ready);
    vec_free(&queue->delayed);
    backlog_destroy(queue->backlog);
    g_free(queue);
}

static void activate(struct queue *queue, struct applicant *applicant)
{
    make_ready(queue, applicant,
               (struct rank){RANK_ACTIVE,
                             pipeline_queue_key(applicant->pipeline, &applicant->pod, applicant->timestamp_us),
                             applicant->pod.submission});
}

void queue_add(struct queue *queue, struct applicant *applicant, int64_t now_us)
{
    applicant->submitted_us = applicant->timestamp_us = now_us;
    activate(queue, applicant);
}

void queue_note_nomination(struct queue *queue, struct applicant *applicant)
{
    if (applicant->standing == STANDING_BACKLOG)
        backlog_leave(queue->backlog, applicant);
}

void queue_remove(struct queue *queue, struct applicant *applicant)
{
    if (applicant->standing == STANDING_BACKLOG)
        backlog_leave(queue->backlog, applicant);
    if (applicant->standing == STANDING_PARKED)
        unpark(applicant);
    else if (applicant->standing == STANDING_READY || applicant->standing == STANDING_DELAYED)
        rank_heap_remove(applicant->standing == STANDING_READY ? &queue->ready : &queue->delayed, applicant);
    applicant->standing = STANDING_OUTSIDE;
}

struct applicant *queue_pop(struct queue *queue, int64_t now_us, bool *skipped_some)
{
    backlog_refresh(queue->backlog);
    struct applicant *next =
        backlog_advance(queue->backlog, queue->ready.count ? &queue->ready.items[0].rank : NULL, now_us, skipped_some);
    if (!next && queue->ready.count)
        queue_remove(queue, next = queue->ready.items[0].applicant);
    return next;
}

struct applicant *queue_take(struct queue *queue, struct rank *rank)
{
    if (!queue->ready.count)
        return NULL;
    struct applicant *next = queue->ready.items[0].applicant;
    *rank = queue->ready.items[0].rank;
    queue_remove(queue, next);
    return next;
}

static void wake(struct queue *queue, struct applicant *applicant, unsigned failures, bool serves_backoff,
                 int64_t now_us)
{
    int64_t backoff_us = backoff_after(queue->config, failures);
    struct rank rank =
        rank_on_waking(applicant->pipeline, &applicant->pod, applicant->timestamp_us, backoff_us, now_us);
    if (serves_backoff)
        rank.backoff_end_us = backoff_end(applicant->timestamp_us, backoff_us, now_us);
    if (serves_backoff && rank.backoff_end_us != RANK_ACTIVE) {
        applicant->standing = STANDING_DELAYED;
        rank_heap_push(&queue->delayed, applicant, rank);
    } else {
        make_ready(queue, applicant, rank);
    }
}

static void wake_parked(struct queue *queue, struct applicant *applicant, int64_t now_us)
{
    unpark(applicant);
    wake(queue, applicant, applicant->failures, applicant->was_assumed, now_us);
}

enum { EXTENDER_PATIENCE = 10 };

void queue_fail(struct queue *queue, struct applicant *applicant, struct failure failure, int64_t now_us)
{
    applicant->timestamp_us = now_us;
    applicant->rejectors = failure.rejectors;
    applicant->failed_version = queue->cluster->version;
    if (!failure.rejectors) {
        applicant->errors += applicant->errors < UINT16_MAX;
        /* An extender may answer better next time, so the run does not end on its first failures. */
        if (queue->config->default_profile->has_extenders && applicant->errors < EXTENDER_PATIENCE)
            applicant->failed_version = 0;
        wake(queue, applicant, applicant->errors, true, now_us);
        return;
    }
    applicant->errors = 0;
    applicant->failures += applicant->failures < UINT16_MAX;
    bool can_join = failure.starved && !applicant->watched &&
                    backoff_after(queue->config, applicant->failures) == queue->config->max_backoff_us;
    if (!can_join || !backlog_join(queue->backlog, applicant, failure))
        park(queue, applicant);
}

void queue_put_off(struct queue *queue, struct applicant *applicant, uint64_t rejectors, int64_t until_us)
{
    applicant->timestamp_us = queue->cluster->now_us;
    applicant->rejectors = rejectors;
    /* One that is put off until a time has yet to be attempted on the cluster as it is. */
    applicant->failed_version = until_us ? 0 : queue->cluster->version;
    if (!until_us) {
        park(queue, applicant);
        return;
    }
    applicant->standing = STANDING_DELAYED;
    rank_heap_push(&queue->delayed, applicant,
                   (struct rank){until_us - SECOND_US, .submission = applicant->pod.submission});
}

void queue_activate(struct queue *queue, struct applicant *applicant)
{
    if (applicant->standing != STANDING_PARKED && applicant->standing != STANDING_READY)
        return;
    queue_remove(queue, applicant);
    if (applicant->was_assumed)
        wake(queue, applicant, applicant->failures, true, queue->cluster->now_us);
    else
        activate(queue, applicant);
}

int64_t queue_retry_us(const struct queue *queue, const struct applicant *applicant)
{
    return time_after(
        whole_seconds(time_after(queue->cluster->now_us, backoff_after(queue->config, applicant->failures + 1U))),
        SECOND_US);
}

void queue_wake(struct queue *queue, const struct cluster_event *event, int32_t highest_priority, int64_t now_us)
{
    backlog_wake(queue->backlog, event, highest_priority, now_us);
    FOR_EACH (item, queue->wards) {
        const struct ward *ward = *item;
        for (struct applicant *applicant = ward->events & event->kind ? ward->first : NULL, *next; applicant;
             applicant = next) {
            next = applicant->next;
            if (applicant->pod.priority <= highest_priority &&
                pipeline_wakes(ward->pipeline, ward->rejectors, &applicant->pod, event))
                wake_parked(queue, applicant, now_us);
        }
    }
}

void queue_note_room(struct queue *queue, const struct node *node, int32_t highest_priority)
{
    /* Whether a nominee may preempt again depends on its node. */
    FOR_EACH (nominee, node->nominees)
        queue_note_nomination(queue, applicant_of(*nominee));
    backlog_note_change(queue->backlog, node);
    backlog_note_room(queue->backlog, node, highest_priority);
}

void queue_note_newcomer(struct queue *queue, const struct node *node)
{
    /* A nominee's GPU share goes to whichever card is tightest, so even a new pod can move it out of another's way. */
    if (node->nominees.count && node->usage.cards)
        queue_note_room(queue, node, INT32_MAX);
    else
        backlog_note_change(queue->backlog, node);
}

static bool has_unsettled_pod(const struct queue *queue)
{
    FOR_EACH (ward, queue->wards)
        for (const struct applicant *applicant = (*ward)->first; applicant; applicant = applicant->next)
            if (applicant->failed_version != queue->cluster->version)
                return true;
    FOR_EACH (item, queue->delayed)
        if (item->applicant->failed_version != queue->cluster->version)
            return true;
    return backlog_oldest_parked_us(queue->backlog, true) != TIME_NEVER;
}

int64_t queue_next_timer_us(const struct queue *queue, bool unsettled)
{
    if (unsettled && !has_unsettled_pod(queue))
        return TIME_NEVER;
    int64_t oldest_us = backlog_oldest_parked_us(queue->backlog, false);
    FOR_EACH (ward, queue->wards)
        if ((*ward)->first)
            oldest_us = MIN(oldest_us, (*ward)->first->timestamp_us);
    int64_t next_us = TIME_NEVER;
    if (oldest_us != TIME_NEVER)
        next_us = time_after(oldest_us / PARKED_CHECK_PERIOD_US * PARKED_CHECK_PERIOD_US,
                             PARKED_AT_MOST_US + PARKED_CHECK_PERIOD_US);
    if (queue->delayed.count)
        next_us = MIN(next_us, time_after(queue->delayed.items[0].rank.backoff_end_us, SECOND_US));
    return next_us;
}

void queue_run_timers(struct queue *queue, int64_t now_us)
{
    while (queue->delayed.count && queue->delayed.items[0].rank.backoff_end_us < whole_seconds(now_us)) {
        struct applicant *applicant = queue->delayed.items[0].applicant;
        queue_remove(queue, applicant);
        activate(queue, applicant);
    }
    if (now_us % PARKED_CHECK_PERIOD_US)
        return;
    backlog_wake_older(queue->backlog, now_us - PARKED_AT_MOST_US, now_us);
    FOR_EACH (ward, queue->wards)
        while ((*ward)->first && (*ward)->first->timestamp_us < now_us - PARKED_AT_MOST_US)
            wake_parked(queue, (*ward)->first, now_us);
}
