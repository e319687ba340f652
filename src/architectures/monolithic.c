/* One job at a time, placed on the cluster as it is when the decision time is over. */
#include "architectures/parts.h"

static bool work(struct scheduling *scheduling)
{
    if (scheduling->turns.count || !scheduling->pods_in_line)
        return false;
    const struct queued_job *job = line_first(scheduling, scheduling->workers.items[0].line);
    struct transaction *transaction = transaction_create(job->worker);
    for (struct queued_pod *queued = job->first; queued; queued = queued->next)
        transaction_pick(scheduling, transaction, queued, NULL);
    transaction_seal(scheduling, transaction, worker_spend(scheduling, job->worker, 0, 1, job->pods));
    return true;
}

const struct model model_monolithic = {.has_one_line = true, .work = work};
