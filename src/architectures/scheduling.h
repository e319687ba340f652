/* Runs an architecture. It takes the pods that are ready out of one scheduler's queue, and has that scheduler's
 * pipelines decide on them, so whatever else concerns a waiting pod is still told to the scheduler. */
#pragma once

#include "architectures/architecture.h"
#include "sched/scheduler.h"

/* One scheduler is about to spend time, or has committed. */
struct scheduler_work {
    size_t scheduler;
    int64_t from_us, busy_us;
    bool is_commit, has_conflict;
    size_t pods_placed, pods_refused;
};

typedef void scheduler_work_listener(void *context, const struct scheduler_work *work);

struct scheduling;

/* Borrows its arguments. */
struct scheduling *scheduling_create(const struct architecture *architecture, struct scheduler *scheduler,
                                     scheduler_work_listener *listener, void *context);
void scheduling_destroy(struct scheduling *scheduling);

/* In place of scheduler_propose. */
bool scheduling_propose(struct scheduling *scheduling, int64_t now_us, struct proposal *proposal);

/* Before scheduler_withdraw. */
void scheduling_withdraw(struct scheduling *scheduling, struct queued_pod *queued);

/* When it next has something to do unprompted, or TIME_NEVER. */
int64_t scheduling_next_timer_us(const struct scheduling *scheduling);

/* In place of scheduler_is_going_round. */
bool scheduling_is_going_round(const struct scheduling *scheduling, int64_t now_us);

/* What is offered or granted, and not yet in use. */
struct resources scheduling_locked(const struct scheduling *scheduling);
