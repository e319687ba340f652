/* The shared-state architecture, after Omega. Each scheduler plans a job on the cluster as it is at the start of its
 * decision time, and finds its conflicts at the commit. */
#include "architectures/parts.h"

/* Plans one pod. If it has to preempt, its node and victims are chosen at the commit, because victims that were
 * chosen earlier might be gone by then. */
static void plan(struct scheduling *scheduling, struct transaction *transaction, struct queued_pod *queued)
{
    const struct decision *decision = queued->nominated ? NULL : transaction_decide(scheduling, queued, NULL, true);
    if (!decision || decision->kind == DECISION_PREEMPT) {
        transaction_pick(scheduling, transaction, queued, NULL);
    } else if (decision->kind == DECISION_NODE) {
        transaction_plan(scheduling, transaction, queued, decision->node);
    } else {
        job_queue_remove(scheduling, queued);
        queued->was_assumed = false;
        scheduler_fail(scheduling->core, queued, decision, scheduling->now_us, NULL);
    }
}

static bool work(struct scheduling *scheduling)
{
    FOR_EACH (worker, scheduling->workers) {
        if (worker->is_busy || g_sequence_is_empty(worker->job_queue))
            continue;
        const struct queued_job *job = job_queue_first(scheduling, worker->job_queue);
        int64_t duration_us = worker_spend(scheduling, worker, 0, 1, job->pods);
        struct transaction *transaction = transaction_create(worker);
        for (struct queued_pod *queued = job->first, *next; queued; queued = next) {
            next = queued->next;
            plan(scheduling, transaction, queued);
        }
        transaction_unplan(scheduling, transaction, 0);
        transaction_submit(scheduling, transaction, duration_us);
        return true;
    }
    return false;
}

const struct model model_shared_state = {.work = work};
