/* Builds each job's record from its pods as they end, and hands the record to a listener. */
#include "metrics/jobs.h"

#include <math.h>

#include "world/scenario.h"

struct open_job_record {
    struct job_record record;
    const struct job_run *run; /* Set for a simulated Job, and NULL if the pods come from a trace. */
    int64_t completed, running, waiting;
    int64_t last_end_us;
    double run_time_sum_us;
    bool has_endless_pod;
};

/* The record of a job before its first pod. Its run time grows to the longest of its pods' durations. */
static const struct job_record no_pods = {.created_us = TIME_NEVER, .arrived_us = TIME_NEVER, .started_us = TIME_NEVER};

static bool is_in_gang(const struct pod_instance *instance)
{
    return instance_pod(instance)->gang && instance_pod(instance)->gang->spec->origin != GANG_NOT_FOUND;
}

/* A recorded pod names its Job by uid. A pod that only uses a Job's template has no such uid. */
static bool is_of_recorded_job(const struct pod_instance *instance)
{
    const struct owner *owner = &instance_pod(instance)->spec->owner;
    return owner->type == OWNER_JOB && *owner->uid;
}

static bool is_replica(const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    return instance->owned || spec->is_node_agent ||
           (instance_is_service(instance) && instance->duration_us == TIME_NEVER && spec->owner.type != OWNER_NONE);
}

static void add_pod(struct open_job_record *job, const struct pod_instance *instance, enum pod_result result,
                    bool is_run_over)
{
    struct job_record *record = &job->record;
    const struct pod *pod = instance_pod(instance);
    /* The pod was still running or waiting when the run ended. */
    bool is_left = is_run_over && (instance->phase != PHASE_TERMINATING || instance->outcome == OUTCOME_RUNNING);
    /* A controller replaces a disrupted pod, so that pod does not add to the job's size. */
    bool is_replaced =
        instance->owned && !is_left && instance->outcome != OUTCOME_COMPLETED && instance->outcome != OUTCOME_DELETED;
    if (!is_replaced || !record->pods) {
        record->pods++;
        record->millicpu += pod->requests.cpu.amount;
        record->gpu_milli += pod_requests_gpus(&pod->requests);
        job->run_time_sum_us += instance->duration_us == TIME_NEVER ? 0 : (double)instance->duration_us;
    }
    record->created_us = MIN(record->created_us, instance->created_us);
    record->arrived_us = MIN(record->arrived_us, instance->first_arrived_us);
    record->started_us = MIN(record->started_us, instance->was_placed ? instance->first_bound_us : TIME_NEVER);
    record->run_time_us = MAX(record->run_time_us, instance->duration_us == TIME_NEVER ? 0 : instance->duration_us);
    record->result = MAX(record->result, result);
    record->was_found_running |= instance->was_found_placed;
    job->has_endless_pod |= instance->duration_us == TIME_NEVER;
    job->completed += !is_left && instance->outcome == OUTCOME_COMPLETED;
    job->running += is_left && instance->phase >= PHASE_RUNNING;
    job->waiting += is_left && instance->phase < PHASE_RUNNING;
    job->last_end_us = MAX(job->last_end_us, is_left ? 0 : instance->ended_us);
}

/* Completes the record and reports it. `ending` is the job's outcome if it has no pods left, or NULL if it has not
 * ended. */
static void close_job(struct job_tracker *tracker, struct open_job_record *job, const char *ending)
{
    struct job_record *record = &job->record;
    bool has_ended = ending && !job->running && !job->waiting;
    bool is_running = job->running && record->started_us != TIME_NEVER;
    record->outcome = has_ended ? ending : outcome_names[is_running ? OUTCOME_RUNNING : OUTCOME_PENDING];
    record->is_completed = record->outcome == outcome_names[OUTCOME_COMPLETED];
    record->ended_us = has_ended ? job->last_end_us : TIME_NEVER;
    record->run_time_us = job->has_endless_pod ? TIME_NEVER : record->run_time_us;
    tracker->listener(tracker->context, record);
}

/* Finds or creates the open record of the pod's gang or Job. */
static struct open_job_record *open_job(struct job_tracker *tracker, const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    const void *key = is_in_gang(instance) ? (const void *)instance_pod(instance)->gang
                      : instance->job      ? (const void *)instance->job
                                           : spec->owner.uid;
    struct open_job_record *job = map_get(&tracker->open, (uintptr_t)key);
    if (job)
        return job;
    job = g_memdup2(&(struct open_job_record){no_pods, instance->job}, sizeof *job);
    job->record.namespace = spec->namespace;
    job->record.name = instance->job ? instance->job->name : spec->owner.name;
    map_put(&tracker->open, (uintptr_t)key, job);
    if (!is_in_gang(instance))
        vec_push(&tracker->runs, job);
    return job;
}

void jobs_note_pod(struct job_tracker *tracker, const struct pod_instance *instance, enum pod_result result,
                   bool is_run_over)
{
    if (is_in_gang(instance) || instance->job || is_of_recorded_job(instance)) {
        add_pod(open_job(tracker, instance), instance, result, is_run_over);
    } else if (!is_replica(instance)) {
        struct open_job_record lone = {no_pods};
        lone.record.namespace = instance_pod(instance)->spec->namespace;
        lone.record.name = instance_pod(instance)->name;
        lone.record.is_one_instance = instance_pod(instance)->instance_number <= 1 && instance->phase != PHASE_BETWEEN;
        add_pod(&lone, instance, result, is_run_over);
        close_job(tracker, &lone, outcome_names[instance->outcome]);
    }
}

enum pod_result jobs_note_gang(struct job_tracker *tracker, const struct gang_run *run)
{
    g_autofree struct open_job_record *job = map_get(&tracker->open, (uintptr_t)&run->gang);
    if (!job)
        return POD_SERVED;
    map_remove(&tracker->open, (uintptr_t)&run->gang);
    const struct gang_spec *spec = run->gang.spec;
    g_autofree char *copy = run->copy ? g_strdup_printf("%s%c%u", spec->name, COPY_MARK, run->copy + 1) : NULL;
    job->record.name = copy ? copy : spec->name;
    job->record.started_us = run->started_us;
    close_job(tracker, job, outcome_names[job->completed >= spec->min_members ? OUTCOME_COMPLETED : OUTCOME_DELETED]);
    return job->record.result;
}

/* Completes a simulated Job's record, and returns its outcome, or NULL if it has not ended. The Job's size is its
 * number of completions, however many pods it has created so far. Its ideal run time assumes waves of `parallelism`
 * pods. */
static const char *finish_run(struct open_job_record *job)
{
    const struct job_run *run = job->run;
    struct job_record *record = &job->record;
    int64_t pods = MAX(run->completions == NO_COMPLETIONS ? run->parallelism : run->completions, 1);
    double scale = (double)pods / (double)record->pods, waves = ceil((double)pods / (double)MAX(run->parallelism, 1));
    record->run_time_us = MAX(record->run_time_us,
                              (int64_t)MIN(waves * job->run_time_sum_us / (double)record->pods, (double)TIME_LIMIT_US));
    record->millicpu = (int64_t)MIN(round(scale * (double)record->millicpu), (double)QUANTITY_LIMIT);
    record->gpu_milli = (int64_t)MIN(round(scale * (double)record->gpu_milli), (double)QUANTITY_LIMIT);
    record->pods = pods;
    record->pods_abandoned = run->pods_abandoned;
    record->result = run->pods_abandoned ? POD_UNSERVED : record->result;
    if (job->completed >= (run->completions == NO_COMPLETIONS ? 1 : pods))
        return outcome_names[OUTCOME_COMPLETED];
    return run->has_failed ? "failed" : run->has_ended ? outcome_names[OUTCOME_DELETED] : NULL;
}

void jobs_finish(struct job_tracker *tracker)
{
    FOR_EACH (job, tracker->runs)
        close_job(tracker, *job,
                  (*job)->run ? finish_run(*job)
                              : outcome_names[(*job)->completed ? OUTCOME_COMPLETED : OUTCOME_DELETED]);
}

void jobs_free(struct job_tracker *tracker)
{
    map_free_with(&tracker->open, g_free);
    vec_free(&tracker->runs);
}
