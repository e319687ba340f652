/* Runs an architecture on top of one ordinary scheduler. It takes the ready pods out of that scheduler's queue, and
 * uses that scheduler's pipelines to decide on them. Everything else that concerns a waiting pod is therefore still
 * reported to the scheduler itself. */
#pragma once

#include "architectures/architecture.h"
#include "sched/scheduler.h"

/* A report for the metrics: one of the architecture's schedulers is about to spend decision time, or has committed. */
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

/* Call this instead of scheduler_propose. Returns whether it filled in `proposal`. */
bool scheduling_propose(struct scheduling *scheduling, int64_t now_us, struct proposal *proposal);

/* Removes a pod from its job queue or transaction. Call this before scheduler_withdraw. */
void scheduling_withdraw(struct scheduling *scheduling, struct queued_pod *queued);

/* Call this before scheduler_update_pod. The pod keeps its place in a job queue or a transaction, and a commit filters
 * it as it then is. Once a scheduler has taken a pod it keeps it, even if new labels would send it to another. */
void scheduling_note_update(struct scheduling *scheduling, struct queued_pod *queued, const struct pod *updated);

/* The next time at which scheduling_propose has work to do even if nothing else happens, or TIME_NEVER. */
int64_t scheduling_next_timer_us(const struct scheduling *scheduling);

/* Call this instead of scheduler_is_in_endless_loop. It also checks LOOP_OF_TRANSACTIONS. */
bool scheduling_is_in_endless_loop(const struct scheduling *scheduling, int64_t now_us);

/* The resources that are offered (Mesos) or granted (YARN), and not yet in use. */
struct resources scheduling_locked(const struct scheduling *scheduling);
