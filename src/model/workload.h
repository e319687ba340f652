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

struct workload {
    struct trace *trace;
    const struct recording *recording; /* What the trace, or part of it, was made from; or NULL. */
    size_t event_count, pod_count;
    int64_t last_event_us;
    int64_t origin_us; /* The date of time zero, since 1970; 0 if it is unknown. */
    bool deletes_pods, shares_gpus, has_gangs, states_usage;
    struct map awaited; /* The pod_identity of each pod that some `after` names. */
    struct map jobs;    /* From the hash of a pod's name to that of another pod in its job, and so on to one that stands
                           for all. */
    VEC(struct shape) shapes; /* A fair sample of the pods. */
};

/* Equal for pods that `after` or a group ties together. */
static inline uint64_t workload_job_of(const struct workload *workload, const char *name)
{
    uint64_t job = hash_text(0, name);
    for (const void *other; (other = map_get(&workload->jobs, job));)
        job = GPOINTER_TO_SIZE(other);
    return job;
}
