/* Counts down each job's waiting pods, to time the placing of the whole job. world/jobs.c says which pods make a
 * job. */
#include "metrics/job_times.h"

#include <math.h>

#include "cluster/locality.h"

struct period_jobs {
    struct period period;
    double jobs[2], waited_us[2]; /* For batch jobs, and then for service jobs. */
    double pods_with_input, local_pods;
};

void job_times_init(struct job_times *times, const struct scenario *scenario)
{
    for (size_t i = 0; i < period_count(scenario); i++)
        vec_push(&times->periods, (struct period_jobs){period_at(scenario, i)});
}

/* Only a pod's first instance counts, and only if it went through the scheduler. */
static bool is_counted(const struct pod_instance *instance)
{
    return instance_pod(instance)->instance_number == 1 && !instance->was_found_placed;
}

static struct open_job *find(struct job_times *times, uint64_t id)
{
    return times->latest.id == id && times->latest.waiting ? &times->latest : map_get(&times->others, id);
}

void job_times_note_arrival(struct job_times *times, const struct pod_instance *instance)
{
    if (!instance->queued.job || !is_counted(instance))
        return;
    struct open_job *job = find(times, instance->queued.job);
    if (!job && times->latest.waiting)
        map_put(&times->others, times->latest.id, g_memdup2(&times->latest, sizeof times->latest));
    if (!job)
        *(job = &times->latest) =
            (struct open_job){instance->queued.job, instance->arrived_us, 0, instance->queued.is_service};
    job->waiting++;
}

void job_times_note_wait_over(struct job_times *times, const struct pod_instance *instance, int64_t time_us,
                              bool is_left_out)
{
    if (!is_counted(instance))
        return;
    struct open_job lone = {0, instance->arrived_us, 1, instance->queued.is_service};
    struct open_job *job = instance->queued.job ? find(times, instance->queued.job) : &lone;
    job->is_left_out |= is_left_out;
    if (--job->waiting)
        return;
    FOR_EACH (period, times->periods) {
        if (job->is_left_out || !period_holds(period->period, job->arrived_us))
            continue;
        period->jobs[job->is_service]++;
        period->waited_us[job->is_service] += (double)MAX(time_us - job->arrived_us, 0);
    }
    if (job != &lone && job != &times->latest) {
        map_remove(&times->others, job->id);
        g_free(job);
    }
}

void job_times_note_locality(struct job_times *times, const struct cluster *cluster,
                             const struct pod_instance *instance)
{
    /* A pod is data-local if at least half of its input is on its own node. */
    bool is_local = locality_shares_of(cluster, instance_pod(instance)->input, instance->node).local >= 0.5;
    FOR_EACH (period, times->periods) {
        if (!period_holds(period->period, instance->first_arrived_us))
            continue;
        period->pods_with_input++;
        period->local_pods += is_local;
    }
}

static double mean_if_any(double sum, double count)
{
    return count > 0 ? sum / count : NAN;
}

void job_times_report(const struct job_times *times, struct results *results)
{
    for (size_t i = 0; i < times->periods.count; i++) {
        const struct period_jobs *period = &times->periods.items[i];
        double *values = period_values(results, i), batch_s = period->waited_us[0] / SECOND_US,
               service_s = period->waited_us[1] / SECOND_US;
        values[METRIC_JOB_WAIT] = ratio(batch_s + service_s, period->jobs[0] + period->jobs[1]);
        values[METRIC_BATCH_JOB_WAIT] = mean_if_any(batch_s, period->jobs[0]);
        values[METRIC_SERVICE_JOB_WAIT] = mean_if_any(service_s, period->jobs[1]);
        values[METRIC_DATA_LOCAL] = mean_if_any(period->local_pods, period->pods_with_input);
    }
}

void job_times_free(struct job_times *times)
{
    vec_free(&times->periods);
    map_free_with(&times->others, g_free);
}
