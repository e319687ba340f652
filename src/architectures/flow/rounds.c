/* The flow architecture, after Firmament: each round places all waiting pods together, by a minimum-cost flow. */
#include "architectures/flow/round.h"

struct rounds {
    int64_t last_us;
    uint64_t changes_seen;
    /* Some pods could have started, but waiting was cheaper. Waiting costs more as time passes, so the next round
     * may differ even if nothing else changes. */
    bool has_delayed_pods;
};

static void start(struct scheduling *scheduling)
{
    ((struct rounds *)scheduling->state)->last_us = TIME_NEVER;
}

/* Returns the round's decision time. It is charged for every waiting job, whether or not the solver places it. */
static int64_t spend_time(struct scheduling *scheduling)
{
    int64_t busy_us = 0;
    for (const struct queued_job *job = job_queue_first(scheduling, scheduling->workers.items[0].job_queue); job;
         job = job_queue_next(job))
        busy_us = time_after(busy_us, worker_spend(scheduling, job->worker, busy_us, 1, job->pods));
    return busy_us;
}

static void run_round(struct scheduling *scheduling, struct rounds *rounds)
{
    struct round round;
    round_build(&round, scheduling, true);
    network_solve(&round.network);
    struct transaction *transaction = transaction_create(&scheduling->workers.items[0]);
    rounds->has_delayed_pods = false;
    FOR_EACH (task, round.tasks) {
        struct node *node = network_follow(&round.network, task->vertex);
        if (task->current_node && node && node != task->current_node)
            vec_push(&scheduling->evictions, &task->queued->pod);
        else if (!task->current_node && node)
            transaction_pick(scheduling, transaction, task->queued, node);
        rounds->has_delayed_pods |=
            task->vertex != SINK && !node && scheduling->architecture->kind == ARCHITECTURE_QUINCY;
    }
    FOR_EACH (queued, round.placed_singly)
        transaction_pick(scheduling, transaction, *queued, NULL);
    round_free(&round);
    transaction_submit(scheduling, transaction, spend_time(scheduling));
}

static bool work(struct scheduling *scheduling)
{
    struct rounds *rounds = scheduling->state;
    bool has_changes = rounds->changes_seen != scheduling_changes(scheduling) || rounds->has_delayed_pods;
    bool has_work = has_changes && (scheduling->pods_in_job_queues || scheduling->architecture->flow.migrates);
    scheduling->due_us =
        has_work && !scheduling->transactions.count ? scheduling_next_tick_us(scheduling, rounds->last_us) : TIME_NEVER;
    if (scheduling->due_us != scheduling->now_us)
        return false;
    rounds->last_us = scheduling->now_us;
    rounds->changes_seen = scheduling_changes(scheduling);
    run_round(scheduling, rounds);
    return true;
}

const struct model model_flow = {
    .state_size = sizeof(struct rounds), .shares_job_queue = true, .start = start, .work = work};
