/* Omega: each scheduler plans a job on the cluster as it is at the start, and finds its conflicts at the commit. */
#include "architectures/parts.h"

/* Victims are chosen at the commit, as those of an old view may be gone by then. */
static void plan(struct scheduling *scheduling, struct turn *turn, struct applicant *applicant)
{
    const struct decision *decision = applicant->nominated ? NULL : turn_ask(scheduling, applicant, NULL, true);
    if (!decision || decision->kind == DECISION_PREEMPT) {
        turn_pick(scheduling, turn, applicant, NULL);
    } else if (decision->kind == DECISION_NODE) {
        turn_plan(scheduling, turn, applicant, decision->node);
    } else {
        line_leave(scheduling, applicant);
        applicant->was_assumed = false;
        scheduler_fail(scheduling->core, applicant, decision, scheduling->now_us, NULL);
    }
}

static bool work(struct scheduling *scheduling)
{
    FOR_EACH (worker, scheduling->workers) {
        if (worker->is_busy || g_sequence_is_empty(worker->line))
            continue;
        const struct job *job = line_first(scheduling, worker->line);
        int64_t duration_us = worker_spend(scheduling, worker, 0, 1, job->pods);
        struct turn *turn = turn_create(worker);
        for (struct applicant *applicant = job->first, *next; applicant; applicant = next) {
            next = applicant->next;
            plan(scheduling, turn, applicant);
        }
        turn_lift(scheduling, turn, 0);
        turn_seal(scheduling, turn, duration_us);
        return true;
    }
    return false;
}

const struct model model_shared_state = {.work = work};
