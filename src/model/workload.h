/* A trace, and what one survey of it found. */
#pragma once

#include "model/trace.h"

enum { SHAPE_SAMPLE_SIZE = 64 };

/* The size of a pod. */
struct shape {
    int64_t millicpu, memory_bytes, gpu_milli;
};

struct workload {
    struct trace *trace;
    size_t event_count, pod_count;
    int64_t last_event_us;
    bool deletes_pods;
    struct map awaited;       /* The pod_identity of each pod that some `after` names. */
    VEC(struct shape) shapes; /* A fair sample of the pods. */
};
