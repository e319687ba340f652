/* The main loop of an architecture. Within one instant it first commits the transactions that are due, then takes in
 * the pods that have become ready, and then lets the model begin new transactions. */
#include "architectures/parts.h"
#include "build_options.h"

static const struct model *const models[] = {
    [ARCHITECTURE_MONOLITHIC] = &model_monolithic, [ARCHITECTURE_SHARED_STATE] = &model_shared_state,
    [ARCHITECTURE_MESOS] = &model_mesos,           [ARCHITECTURE_YARN] = &model_yarn,
#if HAVE_FLOW
    [ARCHITECTURE_POSEIDON] = &model_flow,         [ARCHITECTURE_QUINCY] = &model_flow,
#endif
};

struct scheduling *scheduling_create(const struct architecture *architecture, struct scheduler *scheduler,
                                     scheduler_work_listener *listener, void *context)
{
    struct scheduling *scheduling = g_new(struct scheduling, 1);
    *scheduling = (struct scheduling){.architecture = architecture,
                                      .model = models[architecture->kind],
                                      .state = g_malloc0(models[architecture->kind]->state_size),
                                      .core = scheduler,
                                      .cluster = scheduler->cluster,
                                      .due_us = TIME_NEVER,
                                      .listener = listener,
                                      .listener_context = context};
    scheduler->skips_nothing = true;
    workers_create(scheduling);
    if (scheduling->model->start)
        scheduling->model->start(scheduling);
    return scheduling;
}

void scheduling_destroy(struct scheduling *scheduling)
{
    if (!scheduling)
        return;
    if (scheduling->model->stop)
        scheduling->model->stop(scheduling->state);
    FOR_EACH (transaction, scheduling->transactions)
        transaction_destroy(*transaction);
    workers_free(scheduling);
    vec_free(&scheduling->transactions);
    vec_free(&scheduling->placements);
    vec_free(&scheduling->among);
    vec_free(&scheduling->evictions);
    g_free(scheduling->state);
    g_free(scheduling);
}

/* Whether the worker can decide on a pod at once, without the job queue, because it takes no time and nothing is
 * ahead of the pod. */
static bool is_instant(const struct scheduling *scheduling, const struct worker *worker)
{
    if (!architecture_preempts(scheduling->architecture) || worker->spec->time.per_job_us ||
        worker->spec->time.per_pod_us)
        return false;
    return !scheduling->model->shares_job_queue || !(scheduling->transactions.count || scheduling->pods_in_job_queues);
}

/* Takes in a pod from the scheduling queue. The pod joins a job queue, or is attempted at once. Returns whether it
 * filled in `proposal`. */
static bool admit(struct scheduling *scheduling, struct queued_pod *queued, struct rank rank, struct proposal *proposal)
{
    struct worker *worker = worker_for(scheduling, queued);
    if (!worker) {
        queued->queue_state = QUEUE_STATE_GATED;
        queued_pod_hold(queued, "none of the schedulers takes the pod", scheduling->cluster);
        warnings_add_once(
            &scheduling->cluster->warnings, "untaken",
            "none of the 'schedulers' takes pod %s/%s, so it is never placed; one without 'takes', at the end "
            "of the list, would take such pods",
            queued->pod.spec->namespace, queued->pod.name);
        return false;
    }
    if (!queued->has_one_attempt && !is_instant(scheduling, worker)) {
        scheduling->arrivals++;
        job_queue_add(scheduling, queued, rank);
        return false;
    }
    bool proposed = worker_attempt(scheduling, worker, queued, proposal);
    if ((proposed && proposal->kind == PROPOSAL_BIND) || queued->queue_state == QUEUE_STATE_PERMIT)
        scheduling->listener(
            scheduling->listener_context,
            &(struct scheduler_work){worker->index, scheduling->now_us, .is_commit = true, .pods_placed = 1});
    return proposed;
}

static bool propose_evictions(struct scheduling *scheduling, struct proposal *proposal)
{
    pod_array *victims = &scheduling->core->victims;
    victims->count = 0;
    vec_append(victims, scheduling->evictions);
    scheduling->evictions.count = 0;
    *proposal = (struct proposal){PROPOSAL_PREEMPT, .node = scheduling->cluster->order.items[0], .victims = victims};
    return true;
}

/* In an architecture that does not preempt, pods wait in the job queues without a failed attempt, so their wait
 * reasons have to be worked out separately after each change. */
static bool has_unexplained_pods(const struct scheduling *scheduling)
{
    return !architecture_preempts(scheduling->architecture) && scheduling->pods_in_job_queues &&
           scheduling->changes_explained != scheduling_changes(scheduling);
}

static bool find_proposal(struct scheduling *scheduling, struct proposal *proposal)
{
    for (bool proposed = false; !proposed;) {
        struct queued_pod *queued;
        struct rank rank;
        if (scheduling->evictions.count)
            return propose_evictions(scheduling, proposal);
        if (scheduler_finish_next_waiting_pod(scheduling->core, scheduling->now_us, proposal, &proposed))
            continue;
        if (scheduling->transactions.count && vec_last(&scheduling->transactions)->end_us <= scheduling->now_us)
            proposed = transaction_commit(scheduling, proposal);
        else if ((queued = queue_take(scheduling->core->queue, &rank)))
            proposed = admit(scheduling, queued, rank, proposal);
        else if (!scheduling->model->work(scheduling))
            return false;
    }
    return true;
}

bool scheduling_propose(struct scheduling *scheduling, int64_t now_us, struct proposal *proposal)
{
    scheduling->now_us = now_us;
    if (!find_proposal(scheduling, proposal)) {
        if (has_unexplained_pods(scheduling) && scheduling_next_tick_us(scheduling, TIME_NEVER) == now_us) {
            scheduling->changes_explained = scheduling_changes(scheduling);
            job_queues_explain(scheduling);
        }
        return false;
    }
    if (proposal->kind == PROPOSAL_BIND) {
        vec_cover(&scheduling->placements, proposal->node->id);
        scheduling->placements.items[proposal->node->id]++;
        if (scheduling->model->bound)
            scheduling->model->bound(scheduling, proposal);
    }
    return true;
}

void scheduling_withdraw(struct scheduling *scheduling, struct queued_pod *queued)
{
    if (queued->queue_state == QUEUE_STATE_JOB_QUEUE)
        job_queue_remove(scheduling, queued);
    if (queued->queue_state == QUEUE_STATE_TRANSACTION)
        queued->pick->queued = NULL;
}

void scheduling_note_update(struct scheduling *scheduling, struct queued_pod *queued, const struct pod *updated)
{
    const struct worker *worker = queued->queue_state == QUEUE_STATE_GATED ? NULL : worker_for(scheduling, queued);
    if (worker)
        queued->worker_number = (uint32_t)worker->index + 1;
    if (queued->queue_state == QUEUE_STATE_JOB_QUEUE)
        scheduling->min_needed =
            resources_min(scheduling->min_needed, pipeline_min_free_resources(queued->pipeline, updated));
}

int64_t scheduling_next_timer_us(const struct scheduling *scheduling)
{
    int64_t next_us = scheduling->due_us;
    if (scheduling->transactions.count)
        next_us = MIN(next_us, vec_last(&scheduling->transactions)->end_us);
    return has_unexplained_pods(scheduling) ? MIN(next_us, scheduling_next_tick_us(scheduling, scheduling->now_us))
                                            : next_us;
}

bool scheduling_is_in_endless_loop(const struct scheduling *scheduling, int64_t now_us)
{
    /* Each pod in the job queues may yet take a whole transaction, so that much time does not count. */
    double patience_us = (double)MAX(scheduling->longest_transaction_us, scheduling->architecture->interval_us) *
                         (double)(scheduling->pods_in_job_queues + 2);
    if (patience_us >= (double)now_us)
        return false;
    int64_t counted_until_us = now_us - (int64_t)patience_us;
    /* Transactions can go on for ever without a rejection: a timer returns failed pods to their job queues, and offers
     * that are too small to use pass from one framework to the next. */
    return loop_is_endless(&scheduling->fruitless_transactions, &scheduling->core->progress, LOOP_OF_TRANSACTIONS,
                           counted_until_us) ||
           scheduler_is_in_endless_loop(scheduling->core, counted_until_us);
}

struct resources scheduling_locked(const struct scheduling *scheduling)
{
    return scheduling->locked;
}
