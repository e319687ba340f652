/* The monolithic architecture. It decides on one job at a time, and places the job's pods on the cluster as it is
 * when the decision time is over. */
#include "architectures/parts.h"

static bool work(struct scheduling *scheduling)
{
    if (scheduling->transactions.count || !scheduling->pods_in_job_queues)
        return false;
    const struct queued_job *job = job_queue_first(scheduling, scheduling->workers.items[0].job_queue);
    struct transaction *transaction = transaction_create(job->worker);
    for (struct queued_pod *queued = job->first; queued; queued = queued->next)
        transaction_pick(scheduling, transaction, queued, NULL);
    transaction_submit(scheduling, transaction, worker_spend(scheduling, job->worker, 0, 1, job->pods));
    return true;
}

const struct model model_monolithic = {.shares_job_queue = true, .work = work};
