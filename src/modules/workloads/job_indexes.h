/* The completion indexes of a Job that has a backoffLimitPerIndex or a successPolicy. Each of its pods keeps its index
 * in `slot`. Mirrors pkg/controller/job/indexed_job_utils.go and success_policy.go. */
#pragma once

#include "modules/workloads/controller.h"

/* For a pod of the input that is left over when all the indexes have pods or have finished. */
#define NO_INDEX SIZE_MAX

/* All zero is a Job without indexes. */
struct job_indexes {
    const struct job_spec *spec;
    struct job_index *all;
    size_t next_fresh;   /* Every lower index has had a pod. */
    VEC(size_t) retries; /* The indexes that need another pod, lowest first. */
    int64_t failed;      /* How many indexes have failed for good. */
    int64_t *matches;    /* For each rule of the successPolicy, how many of its indexes have succeeded. */
    bool meets_success_policy;
};

/* Starts from the Job's status, and gives the pods that it already has their indexes. */
void job_indexes_init(struct job_indexes *indexes, const struct controller *job);
void job_indexes_free(struct job_indexes *indexes);

/* Takes an index for a new pod, from the `room` lowest that need one. Returns NO_INDEX if there is none, and then
 * lowers `retry_us` to the time at which the backoff of one of them ends. */
size_t job_indexes_take(struct job_indexes *indexes, int64_t room, int64_t now_us, int64_t *retry_us);

void job_indexes_note_success(struct job_indexes *indexes, size_t index);
/* Returns whether the index has failed for good. */
bool job_indexes_note_failure(struct job_indexes *indexes, size_t index, enum failure_action action, int64_t now_us);
