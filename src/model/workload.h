/* The workload of a scenario: its trace, and the facts that were gathered in one pass over the trace. */
#pragma once

#include "base/hash.h"
#include "model/recording.h"
#include "model/trace.h"

enum { SHAPE_SAMPLE_SIZE = 64 };

/* The size of a pod. */
struct shape {
    int64_t millicpu, memory_bytes, gpu_milli;
};

/* Rows that a reader left out, and why. */
struct omission {
    const char *reason;
    size_t rows;
};

/* A value that a reader had to assume, because its format does not state it. */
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
    const struct generator *generator; /* Generates further events for each seed. NULL if there is none. */
    VEC(struct reader_report) reports;
    const struct recording *recording; /* What the trace, or part of it, was made from; or NULL. */
    size_t event_count, pod_count;
    int64_t last_event_us;
    int64_t origin_us;   /* The date of time zero, since 1970; 0 if it is unknown. */
    bool is_recorded;    /* It is a recording, or was converted from one. */
    int64_t shutdown_us; /* How long the recorded pods usually took to terminate; TIME_NEVER if that is unknown. */
    image_list images;   /* The images that the recorded nodes had at any time, as far as pods use them. */
    bool deletes_pods;   /* Or updates them. Either way, pods must be found by their names. */
    bool shares_gpus, states_usage;
    struct map awaited; /* For each row that some `after` names: from its pod_identity to its number of pods. */
    /* A union-find forest over the hashes of pod names. Each maps to another pod of the same job, and the root
     * stands for the job. */
    struct map jobs;
    VEC(struct shape) shapes; /* A fair sample of the pods. */
};

/* Whatever is worked out before any run, such as sizes and slices, uses the events that are generated for this seed. */
enum { SURVEY_SEED = 1 };

/* Opens a cursor over the trace's events and the generated ones, merged in the order of time. */
struct workload_cursor *workload_open(const struct workload *workload, uint64_t seed);
void workload_close(struct workload_cursor *cursor);

/* Returns the next event, or NULL at the end. A row that stands for several pods gives one event for each. The event
 * is valid until the next call. */
const struct trace_event *workload_next(struct workload_cursor *cursor);

/* Like workload_next, but returns such a row as one event. Do not mix the two functions on one cursor. */
const struct trace_event *workload_next_row(struct workload_cursor *cursor);

/* Returns an id that is equal for the pods that a row, an `after` or a group ties together. */
static inline uint64_t workload_job_of(const struct workload *workload, const char *name)
{
    uint64_t job = XXH3_64bits(name, (size_t)(strchrnul(name, MEMBER_MARK) - name));
    for (const void *other; (other = map_get(&workload->jobs, job));)
        job = GPOINTER_TO_SIZE(other);
    return job;
}
