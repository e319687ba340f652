/* Measures how long jobs wait until their last pod is placed, and how many pods run on the node that has their
 * input. */
#pragma once

#include "results/period.h"

/* A job that still has pods waiting. */
struct open_job {
    uint64_t id;
    int64_t arrived_us;
    size_t waiting;
    bool is_service;
    bool is_left_out; /* No policy could place one of its pods. */
};

struct job_times {
    VEC(struct period_jobs) periods;
    struct open_job latest; /* Most jobs are placed before the next one arrives, and so never enter `others`. */
    struct map others;
};

void job_times_init(struct job_times *times, const struct scenario *scenario);
void job_times_note_arrival(struct job_times *times, const struct pod_instance *instance);
/* Call this when a waiting pod is bound or deleted, or the run is over. */
void job_times_note_wait_over(struct job_times *times, const struct pod_instance *instance, int64_t time_us,
                              bool is_left_out);
void job_times_note_locality(struct job_times *times, const struct cluster *cluster,
                             const struct pod_instance *instance);
void job_times_report(const struct job_times *times, struct results *results);
void job_times_free(struct job_times *times);
