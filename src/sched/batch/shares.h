/* The arithmetic of the drf, proportion and overcommit plugins. */
#pragma once

#include "sched/batch/ledger.h"

double job_dominant_share(const struct ledger *ledger, const struct batch_job *job);

/* Sets each queue's `cap` and `deserved`. */
void queues_divide(struct ledger *ledger);

/* Of what it deserves, in the resource where that is most. */
double queue_share(const struct ledger *ledger, const struct batch_queue *queue);
bool queue_is_overused(const struct ledger *ledger, const struct batch_queue *queue);
bool queue_has_room_for(const struct ledger *ledger, const struct batch_queue *queue, const struct pod *pod);

/* Why a job that has been sized up cannot be admitted; NULL if it can. */
const char *admission_refusal(const struct ledger *ledger, const struct batch_policy *policy,
                              const struct batch_job *job);
