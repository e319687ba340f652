/* A trace, and what one survey of it found. */
#pragma once

#include "base/hash.h"
#include "model/recording.h"
#include "model/trace.h"

enum { SHAPE_SAMPLE_SIZE = 64 };

/* The size of a pod. */
struct shape {
    int64_t millicpu, memory_bytes, gpu_milli;
};

struct omission {
    const char *reason;
    size_t rows;
};

struct assumed_value {
    const char *key, *meaning;
    const struct doc *value;
};

/* What a reader made of the files of one format. */
struct reader_report {
    const char *format, *remark;
    size_t rows;
    VEC(struct omission) omissions;
    VEC(struct assumed_value) assumptions;
};

struct workload {
    struct trace *trace;
    const struct generator *generator; /* Adds other events for each seed; or NULL. */
    VEC(struct reader_report) reports;
    const struct recording *recording; /* What the trace, or part of it, was made from; or NULL. */
    size_t event_count, pod_count;
    int64_t last_event_us;
    int64_t origin_us;   /* The date of time zero, since 1970; 0 if it is unknown. */
    bool is_recorded;    /* It is a recording, or was converted from one. */
    int64_t shutdown_us; /* How long the recorded pods usually took to terminate; TIME_NEVER if that is unknown. */
    bool deletes_pods, shares_gpus, states_usage;
    struct map awaited; /* By the pod_identity of each row that some `after` names: how many pods it has. */
    struct map jobs;    /* From the hash of a pod's name to that of another pod in its job, and so on to one that stands
                           for all. */
    VEC(struct shape) shapes; /* A fair sample of the pods. */
};

/* What is worked out before any run, such as sizes and slices, sees the events that are generated for this seed. */
enum { SURVEY_SEED = 1 };

/* The trace's events and the generated ones, in order. */
struct workload_cursor *workload_open(const struct workload *workload, uint64_t seed);
void workload_close(struct workload_cursor *cursor);

/* Use one of the two. They give NULL at the end, and an event lasts until the next call. The first gives each of a
 * row's pods singly. */
const struct trace_event *workload_next(struct workload_cursor *cursor);
const struct trace_event *workload_next_row(struct workload_cursor *cursor);

/* Equal for pods that a row, `after` or a group ties together. */
static inline uint64_t workload_job_of(const struct workload *workload, const char *name)
{
    uint64_t job = XXH3_64bits(name, (size_t)(strchrnul(name, MEMBER_MARK) - name));
    for (const void *other; (other = map_get(&workload->jobs, job));)
        job = GPOINTER_TO_SIZE(other);
    return job;
}
