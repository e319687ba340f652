/* Groups pods into jobs for the results. A gang, a run of a Job and a lone pod are each one job. The replicas of a
 * long-running workload are not jobs. */
#pragma once

#include "metrics/pod_result.h"

/* A job that has ended, or a job as it was at the end of the run. */
struct job_record {
    symbol namespace;
    const char *name;
    const char *outcome; /* As the database spells it. */
    int64_t pods, millicpu, gpu_milli;
    int64_t created_us, arrived_us;
    int64_t started_us, ended_us; /* TIME_NEVER if it has not started, or not ended. */
    int64_t run_time_us;          /* Its length if it never had to wait; TIME_NEVER if a pod has no duration. */
    enum pod_result result;
    int64_t pods_abandoned; /* The pods that a failed Job never created. They count as unserved. */
    bool is_completed;
    bool was_found_running; /* It was running at time zero, so its arrival is unknown. */
    bool is_one_instance;   /* It is a lone pod whose only instance has just ended. */
};

/* The record is valid only during the call. */
typedef void job_listener(void *context, const struct job_record *job);

/* Set the listener and its context; the rest starts as zeroes. */
struct job_tracker {
    job_listener *listener;
    void *context;
    struct map open;                    /* The gangs and Jobs of which some pods are gone. */
    VEC(struct open_job_record *) runs; /* Only the Jobs of those, in the order in which they were first seen. */
};

/* Call this on POD_EVENT_GONE. */
void jobs_note_pod(struct job_tracker *tracker, const struct pod_instance *instance, enum pod_result result,
                   bool is_run_over);
/* Call this after all of the gang's pods are gone. Returns the worst of their results. */
enum pod_result jobs_note_gang(struct job_tracker *tracker, const struct gang_run *run);
/* Reports the Jobs. Call this after the world has finished. */
void jobs_finish(struct job_tracker *tracker);
void jobs_free(struct job_tracker *tracker);
