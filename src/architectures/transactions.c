/* Transactions: the plan that a worker, which is one of the architecture's schedulers, makes for a job; the time
 * that the planning takes; and its commit. Every pod must pass the filters again when it is committed.
 * `scheduling->core` is the one real scheduler, whose queue and pipelines all the workers share. */
#include "architectures/parts.h"

struct transaction *transaction_create(struct worker *worker)
{
    struct transaction *transaction = g_new0(struct transaction, 1);
    transaction->worker = worker;
    return transaction;
}

void transaction_destroy(struct transaction *transaction)
{
    vec_free(&transaction->picks);
    g_free(transaction);
}

/* Runs the pipeline for the pod, and reports the attempt if the pod is being explained. Reporting runs the pipeline
 * too, so the decision is then made again. */
static const struct decision *decide(struct scheduling *scheduling, struct queued_pod *queued, struct question question,
                                     bool is_reported)
{
    const struct decision *decision = pipeline_decide(queued->pipeline, &question);
    if (!queued->is_explain_target || !is_reported || (question.among && decision->kind != DECISION_NODE))
        return decision;
    scheduler_report(scheduling->core, queued, question, scheduling->now_us);
    return pipeline_decide(queued->pipeline, &question);
}

const struct decision *transaction_decide(struct scheduling *scheduling, struct queued_pod *queued,
                                          const uint64_t *among, bool with_post_filter)
{
    struct worker *worker = worker_for(scheduling, queued);
    struct question question = {&queued->pod, queued->nominated, worker->start_index, among, !with_post_filter};
    const struct decision *decision = decide(scheduling, queued, question, true);
    if (decision->walked)
        worker->start_index = (worker->start_index + decision->examined) % scheduling->cluster->order.count;
    return decision;
}

static bool fits(struct scheduling *scheduling, struct queued_pod *queued, const struct node *node, bool is_reported)
{
    if (!node->present)
        return false;
    cluster_refresh(scheduling->cluster);
    vec_cover(&scheduling->among, scheduling->cluster->columns.blocks);
    bits_assign(scheduling->among.items, node->position, true);
    struct question question = {&queued->pod, queued->nominated, node->position, scheduling->among.items, true};
    bool is_feasible = decide(scheduling, queued, question, is_reported)->kind == DECISION_NODE;
    bits_assign(scheduling->among.items, node->position, false);
    return is_feasible;
}

bool transaction_fits(struct scheduling *scheduling, struct queued_pod *queued, const struct node *node)
{
    return fits(scheduling, queued, node, true);
}

static uint64_t *placements_on(struct scheduling *scheduling, const struct node *node)
{
    vec_cover(&scheduling->placements, node->id);
    return &scheduling->placements.items[node->id];
}

void transaction_pick(struct scheduling *scheduling, struct transaction *transaction, struct queued_pod *queued,
                      struct node *node)
{
    vec_push(&transaction->picks,
             (struct pick){queued, queued->queued_job->rank, node, node ? *placements_on(scheduling, node) : 0});
}

static void add_to_node(struct scheduling *scheduling, struct queued_pod *queued, struct node *node)
{
    queued->pod.start_s = scheduling->now_us / SECOND_US;
    cluster_add_pod(scheduling->cluster, node, &queued->pod, pipeline_pick_cards(queued->pipeline, &queued->pod, node));
}

void transaction_plan(struct scheduling *scheduling, struct transaction *transaction, struct queued_pod *queued,
                      struct node *node)
{
    transaction_pick(scheduling, transaction, queued, node);
    add_to_node(scheduling, queued, node);
}

void transaction_unplan(struct scheduling *scheduling, const struct transaction *transaction, size_t first)
{
    for (size_t i = transaction->picks.count; i-- > first;) {
        const struct pick *pick = &transaction->picks.items[i];
        if (pick->queued && pick->node && !pick->is_refused)
            cluster_remove_pod(scheduling->cluster, pick->node, &pick->queued->pod);
    }
}

void transaction_submit(struct scheduling *scheduling, struct transaction *transaction, int64_t duration_us)
{
    FOR_EACH (pick, transaction->picks) {
        if (pick->queued->queue_state == QUEUE_STATE_JOB_QUEUE)
            job_queue_remove(scheduling, pick->queued);
        pick->queued->queue_state = QUEUE_STATE_TRANSACTION;
        pick->queued->pick = pick;
    }
    if (transaction->worker)
        transaction->worker->is_busy = true;
    resources_add(&scheduling->locked, transaction->locked, 1);
    transaction->end_us = time_after(scheduling->now_us, duration_us);
    scheduling->longest_transaction_us = MAX(scheduling->longest_transaction_us, duration_us);
    loop_guard_count(&scheduling->fruitless_transactions, &scheduling->core->progress);
    size_t at = 0;
    while (at < scheduling->transactions.count && scheduling->transactions.items[at]->end_us > transaction->end_us)
        at++;
    vec_insert(&scheduling->transactions, at, transaction);
}

/* For shared state: finds the conflicts that must be known before the first pod is placed. Those are the nodes whose
 * version has changed, and for an all-or-nothing commit any pod that no longer fits. */
static void find_conflicts(struct scheduling *scheduling, struct transaction *transaction)
{
    struct shared_state_rules rules = scheduling->architecture->shared_state;
    bool has_conflict = false;
    FOR_EACH (pick, transaction->picks) {
        if (!pick->queued || !pick->node)
            continue;
        pick->is_refused =
            (rules.compares_versions && pick->placements_seen != *placements_on(scheduling, pick->node)) ||
            (rules.is_all_or_nothing && !fits(scheduling, pick->queued, pick->node, false));
        has_conflict |= pick->is_refused;
        if (rules.is_all_or_nothing && !pick->is_refused)
            add_to_node(scheduling, pick->queued, pick->node);
    }
    if (!rules.is_all_or_nothing)
        return;
    transaction_unplan(scheduling, transaction, 0);
    FOR_EACH (pick, transaction->picks)
        pick->is_refused = has_conflict && pick->node;
}

bool worker_attempt(struct scheduling *scheduling, struct worker *worker, struct queued_pod *queued,
                    struct proposal *proposal)
{
    struct scheduler *core = scheduling->core;
    size_t *start_index = &(scheduling->model->shares_job_queue ? scheduling->workers.items : worker)->start_index;
    core->start_index = *start_index;
    bool proposed = scheduler_attempt(core, queued, scheduling->now_us, proposal);
    *start_index = core->start_index;
    return proposed;
}

static void count_pod(struct scheduling *scheduling, struct transaction *transaction, const struct queued_pod *queued,
                      bool is_placed)
{
    (*(is_placed ? &transaction->placed : &transaction->refused))++;
    scheduling->listener(scheduling->listener_context,
                         &(struct scheduler_work){worker_for(scheduling, queued)->index, scheduling->now_us,
                                                  .pods_placed = is_placed, .pods_refused = !is_placed});
}

static bool commit_pick(struct scheduling *scheduling, struct transaction *transaction, struct pick *pick,
                        struct proposal *proposal)
{
    struct queued_pod *queued = pick->queued;
    struct node *node = pick->node;
    if (node && (pick->is_refused || !fits(scheduling, queued, node, false))) {
        count_pod(scheduling, transaction, queued, false);
        return false;
    }
    if (!node && !architecture_preempts(scheduling->architecture)) {
        const struct decision *decision = transaction_decide(scheduling, queued, NULL, false);
        if (decision->kind != DECISION_NODE)
            return false;
        node = decision->node;
    }
    pick->queued = NULL;
    queued->queue_state = QUEUE_STATE_NONE;
    queued->was_assumed = false;
    bool proposed = node ? scheduler_place(scheduling->core, queued, node, scheduling->now_us, proposal)
                         : worker_attempt(scheduling, transaction->worker, queued, proposal);
    if ((proposed && proposal->kind == PROPOSAL_BIND) || queued->queue_state == QUEUE_STATE_PERMIT)
        count_pod(scheduling, transaction, queued, true);
    return proposed;
}

/* Returns the pods that were not committed to their job queues. After a conflict in shared state, they pause and
 * then go to the back. Otherwise they keep their ranks. */
static void requeue(struct scheduling *scheduling, const struct transaction *transaction)
{
    bool pauses = transaction->refused && scheduling->architecture->kind == ARCHITECTURE_SHARED_STATE;
    struct transaction *pause = pauses ? transaction_create(NULL) : NULL;
    FOR_EACH (pick, transaction->picks) {
        struct queued_pod *queued = pick->queued;
        if (queued && pause)
            vec_push(&pause->picks, (struct pick){queued});
        else if (queued && transaction->worker)
            job_queue_add(scheduling, queued, pick->rank);
        else if (queued)
            job_queue_add(scheduling, queued,
                          (struct rank){RANK_ACTIVE,
                                        pipeline_queue_key(queued->pipeline, &queued->pod, scheduling->now_us),
                                        queued->pod.submission});
    }
    if (pause)
        transaction_submit(scheduling, pause, scheduling->architecture->shared_state.retry_us);
}

static void end(struct scheduling *scheduling, struct transaction *transaction)
{
    scheduling->transactions.count--;
    resources_add(&scheduling->locked, transaction->locked, -1);
    requeue(scheduling, transaction);
    if (transaction->worker)
        transaction->worker->is_busy = false;
    if (transaction->worker && transaction->placed + transaction->refused)
        scheduling->listener(scheduling->listener_context,
                             &(struct scheduler_work){transaction->worker->index, scheduling->now_us, .is_commit = true,
                                                      .has_conflict = transaction->refused});
    if (scheduling->model->transaction_ended)
        scheduling->model->transaction_ended(scheduling, transaction);
    transaction_destroy(transaction);
}

bool transaction_commit(struct scheduling *scheduling, struct proposal *proposal)
{
    struct transaction *transaction = vec_last(&scheduling->transactions);
    if (!transaction->is_committing && scheduling->architecture->kind == ARCHITECTURE_SHARED_STATE)
        find_conflicts(scheduling, transaction);
    transaction->is_committing = true;
    if (!transaction->worker || transaction->committed == transaction->picks.count) {
        end(scheduling, transaction);
        return false;
    }
    struct pick *pick = &transaction->picks.items[transaction->committed++];
    return pick->queued && commit_pick(scheduling, transaction, pick, proposal);
}
