/* Mirrors Volcano's actions enqueue, allocate and backfill, in pkg/scheduler/actions of volcano-sh/volcano. As there, a
 * *task* is one pod of a job. */
#include "base/clock.h"
#include "sched/batch/shares.h"
#include "sched/scheduler_parts.h"

struct batch {
    const struct batch_policy *policy;
    struct scheduler *scheduler;
    struct ledger ledger;
    bool is_in_cycle;
    int64_t last_cycle_us, due_us;
    size_t backfilled, backfill_end; /* Indexes into the listed jobs. */

    /* For the fast engine: the classes of pod that have lacked resources in this cycle. */
    struct map starved;
};

struct batch *batch_create(const struct batch_policy *policy, struct scheduler *scheduler)
{
    struct batch *batch = g_new(struct batch, 1);
    *batch = (struct batch){policy, scheduler, .last_cycle_us = -1, .due_us = TIME_NEVER};
    ledger_init(&batch->ledger, scheduler->cluster);
    return batch;
}

void batch_destroy(struct batch *batch)
{
    if (!batch)
        return;
    ledger_free(&batch->ledger);
    map_free(&batch->starved);
    g_free(batch);
}

void batch_add(struct batch *batch, struct queued_pod *queued)
{
    ledger_add(&batch->ledger, queued);
}

void batch_remove(struct batch *batch, struct queued_pod *queued)
{
    ledger_remove(&batch->ledger, queued);
}

void batch_count_update(struct batch *batch, const struct queued_pod *queued, int sign)
{
    ledger_count_update(&batch->ledger, queued, sign);
}

void batch_note_change(struct batch *batch, bool may_free_resources)
{
    int64_t period_us = batch->policy->period_us,
            from_us = MAX(batch->ledger.cluster->now_us, batch->last_cycle_us + 1);
    if (batch->ledger.listed.count)
        batch->due_us = (from_us + period_us - 1) / period_us * period_us;
    if (may_free_resources)
        map_free(&batch->starved);
}

int64_t batch_next_cycle_us(const struct batch *batch)
{
    return batch->due_us;
}

/* Records why all of the job's pods are waiting. */
static void explain_wait(const struct batch *batch, struct batch_job *job, const char *reason)
{
    for (size_t i = 0; job->hold_reason != reason && i < job->tasks.count; i++)
        if (job->tasks.items[i])
            queued_pod_hold(job->tasks.items[i], reason, batch->ledger.cluster);
    job->hold_reason = reason;
}

static bool asks_for_nothing(const struct pod *pod)
{
    return !pod->requests.cpu.amount && !pod->requests.memory.amount && !pod->requests.gpu_milli &&
           !pod->spec->other_requests.count;
}

/* How many more pods the job needs at once. Those that backfill will place count as placed. */
static int64_t shortfall(const struct batch *batch, const struct batch_job *job)
{
    if (!batch->policy->has_gang)
        return 0;
    int64_t missing = job->gang ? job_min_members(job) - gang_counted_members(job->gang) : !job->placed;
    for (size_t i = 0; job->gang && missing > 0 && i < job->end_task; i++)
        missing -= job->tasks.items[i] && asks_for_nothing(&job->tasks.items[i]->pod);
    return missing;
}

static void set_keys(const struct batch *batch, struct batch_job *job, bool is_ready)
{
    for (size_t i = 0; i < batch->policy->order_count; i++) {
        enum job_order order = batch->policy->orders[i];
        job->keys[i] = order == ORDER_BY_PRIORITY    ? -(double)job->priority
                       : order == ORDER_BY_READINESS ? is_ready
                                                     : job_dominant_share(&batch->ledger, job);
    }
}

/* The job that goes first sorts last. */
static int compare_jobs(const void *a, const void *b)
{
    const struct batch_job *left = *(struct batch_job *const *)a, *right = *(struct batch_job *const *)b;
    for (size_t i = 0; i < JOB_ORDERS; i++)
        if (left->keys[i] != right->keys[i])
            return COMPARE(right->keys[i], left->keys[i]);
    return COMPARE(right->number, left->number);
}

/* Puts a job that has had its turn back among its queue's pending jobs, at its new place in the order. */
static void requeue_job(const struct batch *batch, struct batch_job *job)
{
    set_keys(batch, job, true);
    size_t low = 0, high = job->queue->pending.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_jobs(&job->queue->pending.items[middle], &job) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    vec_insert(&job->queue->pending, low, job);
}

static int compare_tasks(const void *a, const void *b, void *policy)
{
    const struct pod *left = &(*(struct queued_pod *const *)a)->pod, *right = &(*(struct queued_pod *const *)b)->pod;
    return ((const struct batch_policy *)policy)->has_priority && left->priority != right->priority
               ? COMPARE(right->priority, left->priority)
               : COMPARE(left->submission, right->submission);
}

static void sort_tasks(const struct batch *batch, struct batch_job *job)
{
    if (job->is_sorted || job->tasks.count < 2)
        return;
    g_qsort_with_data(job->tasks.items, (int)job->tasks.count, sizeof(struct queued_pod *), compare_tasks,
                      (void *)batch->policy);
    for (size_t i = 0; i < job->tasks.count; i++)
        job->tasks.items[i]->heap_index = i;
    job->is_sorted = true;
}

/* Why the job cannot take part in a cycle, or NULL if it can. */
static const char *why_invalid(const struct batch *batch, const struct batch_job *job)
{
    const struct gang *gang = job->gang;
    if (gang && gang->spec->origin == GANG_NOT_FOUND)
        return REASON_NO_GROUP;
    return gang && batch->policy->has_gang &&
                   (int64_t)gang->members.count - gang->terminating + gang->finished < job_min_members(job)
               ? REASON_SMALL_GANG
               : NULL;
}

/* Fills each queue's pending jobs, either with the admitted jobs or with those that have yet to be admitted. */
static void list_pending_jobs(struct batch *batch, bool admitted_ones)
{
    FOR_EACH (item, batch->ledger.listed) {
        struct batch_job *job = *item;
        if (job->is_admitted != admitted_ones)
            continue;
        const char *refusal = why_invalid(batch, job);
        if (!refusal && !admitted_ones)
            ledger_compute_minimum(&batch->ledger, job);
        /* Each admission leaves less for the others, so a job that is refused now would also be refused in its turn. */
        if (!refusal && !admitted_ones && batch->policy->enqueues)
            refusal = admission_refusal(&batch->ledger, batch->policy, job);
        job->next_task = 0;
        job->end_task = refusal ? 0 : job->tasks.count;
        if (refusal) {
            explain_wait(batch, job, refusal);
            continue;
        }
        sort_tasks(batch, job);
        set_keys(batch, job, shortfall(batch, job) <= 0);
        vec_push(&job->queue->pending, job);
    }
    FOR_EACH (queue, batch->ledger.queues)
        vec_sort(&(*queue)->pending, compare_jobs);
}

/* Takes the first job of the queue that goes next. Returns NULL if no queue has a pending job. */
static struct batch_job *take_next_job(struct batch *batch)
{
    struct batch_queue *best = NULL;
    double best_share = 0;
    FOR_EACH (item, batch->ledger.queues) {
        struct batch_queue *queue = *item;
        if (!queue->pending.count)
            continue;
        double share = batch->policy->has_proportion ? queue_share(&batch->ledger, queue) : 0;
        int order = best && batch->policy->has_proportion ? COMPARE(queue->spec.priority, best->spec.priority) : 0;
        if (!best || order > 0 || (!order && share < best_share)) {
            best = queue;
            best_share = share;
        }
    }
    return best ? best->pending.items[--best->pending.count] : NULL;
}

static void enqueue(struct batch *batch)
{
    list_pending_jobs(batch, false);
    for (struct batch_job *job; (job = take_next_job(batch));) {
        const char *refusal = batch->policy->enqueues ? admission_refusal(&batch->ledger, batch->policy, job) : NULL;
        if (refusal) {
            explain_wait(batch, job, refusal);
            job->end_task = 0;
        } else {
            ledger_admit(&batch->ledger, job);
        }
    }
}

static void begin_cycle(struct batch *batch)
{
    ledger_follow_queues(&batch->ledger);
    batch->last_cycle_us = batch->due_us;
    batch->due_us = TIME_NEVER;
    batch->is_in_cycle = true;
    map_free(&batch->starved);
    ledger_refresh(&batch->ledger);
    batch->backfilled = 0;
    batch->backfill_end = batch->policy->backfills ? batch->ledger.listed.count : 0;
    if (batch->policy->has_proportion)
        queues_divide(&batch->ledger);
    enqueue(batch);
    list_pending_jobs(batch, true);
}

/* Assumes the pod on its best node, and adds it to the pods that wait at Permit. Returns whether that succeeded. */
static bool try_task(struct batch *batch, struct queued_pod *task)
{
    struct scheduler *scheduler = batch->scheduler;
    int64_t now_us = scheduler->cluster->now_us;
    if (task->wait_reason && !task->is_explain_target && map_get(&batch->starved, pod_class(&task->pod)))
        return false;
    const struct decision *decision = scheduler_decide(scheduler, task, now_us);
    if (decision->kind == DECISION_NODE) {
        ledger_remove(&batch->ledger, task);
        struct assumed_pod assumed = scheduler_assume(scheduler, task, decision->node, now_us);
        scheduler_add_waiting_pod(scheduler, assumed);
        return !assumed.rejected;
    }
    task->wait_reason = task->wait_reason ? task->wait_reason : pipeline_wait_reason(task->pipeline);
    /* While pods are only assumed, their resources may yet be freed, so the failure is not remembered. */
    if (decision->failure.starved && !scheduler->permits.waiting.count)
        map_put(&batch->starved, pod_class(&task->pod), batch);
    return false;
}

/* Places pods until the job has its minimum, or else one more. If it cannot get its minimum, it gets nothing. */
static void allocate(struct batch *batch, struct batch_job *job)
{
    static const char deserved_reason[] = "its queue has the share that it deserves";
    bool has_shares = batch->policy->has_proportion, placed_one = false;
    if (has_shares && queue_is_overused(&batch->ledger, job->queue)) {
        explain_wait(batch, job, deserved_reason);
        return;
    }
    int64_t missing = job->waiting ? shortfall(batch, job) : 0;
    while ((missing > 0 || !placed_one) && (int64_t)(job->end_task - job->next_task) >= MAX(missing, 1)) {
        struct queued_pod *task = job->tasks.items[job->next_task++];
        if (!task || asks_for_nothing(&task->pod))
            continue;
        if (has_shares && !queue_is_allocatable(&batch->ledger, job->queue, &task->pod)) {
            queued_pod_hold(task, deserved_reason, batch->ledger.cluster);
            job->hold_reason = NULL;
        } else if (try_task(batch, task)) {
            placed_one = true;
            missing--;
        }
    }
    if (missing <= 0 && job->next_task < job->end_task)
        requeue_job(batch, job);
    if (missing <= 0)
        return;
    FOR_EACH (assumed, batch->scheduler->permits.waiting)
        permit_reject(assumed);
    if (job->gang)
        explain_wait(batch, job, REASON_REST_OF_GANG);
}

/* Places the job's pods that request no resources. */
static void backfill(struct batch *batch, struct batch_job *job)
{
    for (size_t i = 0; job->is_admitted && i < job->end_task; i++)
        if (job->tasks.items[i] && asks_for_nothing(&job->tasks.items[i]->pod))
            try_task(batch, job->tasks.items[i]);
}

bool batch_run_step(struct batch *batch)
{
    if (!batch->is_in_cycle && batch->due_us > batch->ledger.cluster->now_us)
        return false;
    if (!batch->is_in_cycle)
        begin_cycle(batch);
    struct batch_job *job = take_next_job(batch);
    if (job && batch->policy->allocates)
        allocate(batch, job);
    else if (!job && batch->backfilled < batch->backfill_end)
        backfill(batch, batch->ledger.listed.items[batch->backfilled++]);
    else if (!job)
        batch->is_in_cycle = false;
    return true;
}
