/* The arithmetic of Volcano's drf, proportion and overcommit plugins. */
#pragma once

#include "sched/batch/ledger.h"

/* The largest share of any one of the cluster's resources that the job has been allocated. */
double job_dominant_share(const struct ledger *ledger, const struct batch_job *job);

/* Sets each queue's `cap` and `deserved`. */
void queues_divide(struct ledger *ledger);

/* What the queue has been allocated over what it deserves, in the resource where that ratio is highest. */
double queue_share(const struct ledger *ledger, const struct batch_queue *queue);

/* Whether the queue has all that it deserves of every resource. */
bool queue_is_overused(const struct ledger *ledger, const struct batch_queue *queue);

/* Whether the queue stays within what it deserves if it gets the pod. */
bool queue_is_allocatable(const struct ledger *ledger, const struct batch_queue *queue, const struct pod *pod);

/* Why a job cannot be admitted, or NULL if it can. Its minimum must have been worked out. */
const char *admission_refusal(const struct ledger *ledger, const struct batch_policy *policy,
                              const struct batch_job *job);
