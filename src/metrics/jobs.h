/* Gathers pods into jobs. A gang, a run of a Job and a lone pod are each one job; a service's replicas are none. */
#pragma once

#include "metrics/pod_result.h"

/* A job that has ended, or that the run's end found as it was. */
struct job_record {
    symbol namespace;
    const char *name;
    const char *outcome; /* As the database spells it. */
    int64_t pods, millicpu, gpu_milli;
    int64_t created_us, arrived_us;
    int64_t started_us, ended_us; /* TIME_NEVER if it has not. */
    int64_t run_time_us;          /* If it never waited; TIME_NEVER if its pods have no duration. */
    enum pod_result result;
    int64_t pods_abandoned; /* Unserved pods that a failed Job never made. */
    bool is_completed;
    bool was_found_running; /* At time zero, so its arrival is unknown. */
    bool is_one_instance;   /* It is a lone pod that had one life, which has just ended. */
};

/* The record lasts until the call returns. */
typedef void job_listener(void *context, const struct job_record *job);

/* All zero but the listener is ready. */
struct job_tracker {
    job_listener *listener;
    void *context;
    struct map open;                    /* The gangs and Jobs of which some pods are gone. */
    VEC(struct open_job_record *) runs; /* The Jobs among them, in the order in which they were first seen. */
};

/* With POD_EVENT_GONE. */
void jobs_note_pod(struct job_tracker *tracker, const struct pod_instance *instance, enum pod_result result,
                   bool is_run_over);
/* After all of the gang's pods. Returns how it fared. */
enum pod_result jobs_note_gang(struct job_tracker *tracker, const struct gang_run *run);
/* After the world has closed. */
void jobs_finish(struct job_tracker *tracker);
void jobs_free(struct job_tracker *tracker);
