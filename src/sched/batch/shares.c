/* Mirrors the drf, proportion and overcommit plugins in pkg/scheduler/plugins of volcano-sh/volcano. */
#include "sched/batch/shares.h"

#include <math.h>

/* Volcano takes amounts within this of each other to be equal. */
#define TOLERANCE 0.1

#define FOR_EACH_RESOURCE(resource, ledger) \
    for (int resource = RESOURCE_CPU; resource < (ledger)->resources; resource++)

static double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : part > 0;
}

double job_dominant_share(const struct ledger *ledger, const struct batch_job *job)
{
    double share = 0;
    FOR_EACH_RESOURCE (resource, ledger)
        share = fmax(share, share_of((double)job->allocated[resource], (double)ledger->total[resource]));
    return share;
}

static void set_caps(struct ledger *ledger)
{
    FOR_EACH_RESOURCE (resource, ledger) {
        double unreserved = (double)ledger->total[resource];
        FOR_EACH (queue, ledger->queues)
            unreserved -= (double)amounts_get((*queue)->spec.guarantee, resource, 0);
        FOR_EACH (item, ledger->queues) {
            struct batch_queue *queue = *item;
            int64_t capability = amounts_get(queue->spec.capability, resource, INT64_MAX);
            /* For CPU and memory, 0 is no limit. */
            capability = !capability && resource <= RESOURCE_MEMORY ? INT64_MAX : capability;
            queue->cap[resource] =
                fmin((double)capability, fmax(unreserved, 0) + (double)amounts_get(queue->spec.guarantee, resource, 0));
            queue->deserved[resource] = 0;
        }
    }
}

/* Gives the queue its `part` of what remains, and adds what it gained to `given`. Returns whether it can take no
 * more. */
static bool give_share(const struct ledger *ledger, struct batch_queue *queue, const double *remaining, double part,
                       double *given)
{
    bool is_covered = true, has_changed = false;
    FOR_EACH_RESOURCE (resource, ledger) {
        double request = (double)queue->allocated[resource] + (double)queue->waiting[resource],
               old = queue->deserved[resource];
        double deserved = fmax(fmin(old + remaining[resource] * part, fmin(queue->cap[resource], request)),
                               (double)amounts_get(queue->spec.guarantee, resource, 0));
        is_covered &= request < deserved + TOLERANCE;
        has_changed |= deserved != old;
        given[resource] += deserved - old;
        queue->deserved[resource] = deserved;
    }
    return is_covered || !has_changed;
}

void queues_divide(struct ledger *ledger)
{
    set_caps(ledger);
    VEC(struct batch_queue *) wanting = {0};
    FOR_EACH (queue, ledger->queues)
        if ((*queue)->job_count)
            vec_push(&wanting, *queue);
    double remaining[RESOURCE_LIMIT] = {0};
    FOR_EACH_RESOURCE (resource, ledger)
        remaining[resource] = (double)ledger->total[resource];
    for (bool goes_on = true; goes_on && wanting.count;) {
        double weights = 0, given[RESOURCE_LIMIT] = {0};
        size_t kept = 0;
        FOR_EACH (queue, wanting)
            weights += (*queue)->spec.weight;
        FOR_EACH (queue, wanting)
            if (!give_share(ledger, *queue, remaining, (*queue)->spec.weight / weights, given))
                wanting.items[kept++] = *queue;
        wanting.count = kept;
        bool has_changed = false, has_some = false;
        FOR_EACH_RESOURCE (resource, ledger) {
            double left = fmax(remaining[resource] - given[resource], 0);
            has_changed |= remaining[resource] - left > TOLERANCE / 1000;
            has_some |= left >= TOLERANCE;
            remaining[resource] = left;
        }
        goes_on = has_changed && has_some;
    }
    vec_free(&wanting);
}

double queue_share(const struct ledger *ledger, const struct batch_queue *queue)
{
    double share = 0;
    FOR_EACH_RESOURCE (resource, ledger)
        if (queue->deserved[resource] >= TOLERANCE)
            share = fmax(share, (double)queue->allocated[resource] / queue->deserved[resource]);
    return share;
}

bool queue_is_overused(const struct ledger *ledger, const struct batch_queue *queue)
{
    FOR_EACH_RESOURCE (resource, ledger)
        if ((double)queue->allocated[resource] + TOLERANCE <= queue->deserved[resource])
            return false;
    return true;
}

bool queue_is_allocatable(const struct ledger *ledger, const struct batch_queue *queue, const struct pod *pod)
{
    FOR_EACH_RESOURCE (resource, ledger) {
        int64_t request = pod_request(pod, resource).amount;
        if (request && (double)(queue->allocated[resource] + request) >= queue->deserved[resource] + TOLERANCE)
            return false;
    }
    return true;
}

const char *admission_refusal(const struct ledger *ledger, const struct batch_policy *policy,
                              const struct batch_job *job)
{
    FOR_EACH_RESOURCE (resource, ledger) {
        double wanted = (double)job->minimum[resource], taken = (double)ledger->awaited[resource];
        if (wanted == 0)
            continue;
        if (policy->has_proportion &&
            wanted + (double)job->queue->promised[resource] >= job->queue->cap[resource] + TOLERANCE)
            return "not admitted: its queue is at its cap";
        FOR_EACH (queue, ledger->queues)
            taken += (double)(*queue)->allocated[resource];
        if (policy->overcommit_factor > 0 &&
            wanted + taken >= policy->overcommit_factor * (double)ledger->total[resource] + TOLERANCE)
            return "not admitted: the cluster is overcommitted";
    }
    return NULL;
}
