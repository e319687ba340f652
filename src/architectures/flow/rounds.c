/* Firmament: each round places all waiting pods together, by minimum-cost flow. */
#include "architectures/flow/round.h"

struct rounds {
    int64_t last_us;
    uint64_t changes_seen;
    bool has_patient_pods; /* They could have started, and chose to wait. So time alone changes the outcome. */
};

static void start(struct scheduling *scheduling)
{
    ((struct rounds *)scheduling->state)->last_us = TIME_NEVER;
}

/* The solver works on all that wait, whether or not it places them. */
static int64_t spend_time(struct scheduling *scheduling)
{
    int64_t busy_us = 0;
    for (const struct queued_job *job = line_first(scheduling, scheduling->workers.items[0].line); job;
         job = line_next(job))
        busy_us = time_after(busy_us, worker_spend(scheduling, job->worker, busy_us, 1, job->pods));
    return busy_us;
}

static void hold_round(struct scheduling *scheduling, struct rounds *rounds)
{
    struct round round;
    round_build(&round, scheduling, true);
    network_solve(&round.network);
    struct transaction *transaction = transaction_create(&scheduling->workers.items[0]);
    rounds->has_patient_pods = false;
    FOR_EACH (task, round.tasks) {
        struct node *node = network_follow(&round.network, task->vertex);
        if (task->home && node && node != task->home)
            vec_push(&scheduling->evictions, &task->queued->pod);
        else if (!task->home && node)
            transaction_pick(scheduling, transaction, task->queued, node);
        rounds->has_patient_pods |=
            task->vertex != SINK && !node && scheduling->architecture->kind == ARCHITECTURE_QUINCY;
    }
    FOR_EACH (queued, round.placed_singly)
        transaction_pick(scheduling, transaction, *queued, NULL);
    round_free(&round);
    transaction_seal(scheduling, transaction, spend_time(scheduling));
}

static bool work(struct scheduling *scheduling)
{
    struct rounds *rounds = scheduling->state;
    bool has_news = rounds->changes_seen != scheduling_changes(scheduling) || rounds->has_patient_pods;
    bool has_work = has_news && (scheduling->pods_in_line || scheduling->architecture->flow.migrates);
    scheduling->due_us =
        has_work && !scheduling->turns.count ? scheduling_next_tick_us(scheduling, rounds->last_us) : TIME_NEVER;
    if (scheduling->due_us != scheduling->now_us)
        return false;
    rounds->last_us = scheduling->now_us;
    rounds->changes_seen = scheduling_changes(scheduling);
    hold_round(scheduling, rounds);
    return true;
}

const struct model model_flow = {
    .state_size = sizeof(struct rounds), .has_one_line = true, .start = start, .work = work};
