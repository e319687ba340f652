/* One instance of a pod, as schedulers and plugins see it. A pod that is submitted again, as after a preemption, is
 * a new instance. */
#pragma once

#include "base/hash.h"
#include "model/input_data.h"
#include "model/pod_spec.h"

struct pod {
    const struct pod_spec *spec;
    struct pod_requests requests;
    int32_t priority;
    uint32_t instance_number; /* Counts from 1. */
    uint64_t submission;      /* Rises with each instance that is submitted. It breaks ties. */
    uint64_t random_bits;     /* A hash of the seed, the pod's identity and the instance number. */
    /* When it started, for ordering victims. It is negative for a pod that was running at time zero. */
    int64_t start_s;
    const char *name;
    symbol pinned;                  /* The one node that it may be on, as for a DaemonSet's pod; else NULL. */
    struct gang *gang;              /* Or NULL. */
    const struct input_data *input; /* Or NULL. */
};

static inline uint64_t pod_identity(const struct pod_spec *spec, const char *name)
{
    return hash_text(hash_text(0, spec->namespace), name);
}

static inline void pod_draw_random_bits(struct pod *pod, uint64_t seed)
{
    pod->random_bits = hash_mix(hash_mix(seed, pod_identity(pod->spec, pod->name)), pod->instance_number);
}

/* The pod's equivalence class. Every plugin that declares its dependencies treats the pods of one class alike. A pod
 * with its own claims or a pinned node is in a class by itself. */
static inline uint64_t pod_class(const struct pod *pod)
{
    uint64_t class = XXH3_64bits_withSeed(&pod->requests, sizeof pod->requests,
                                          (uint64_t)pod->spec->index << 32 | (uint32_t)pod->priority);
    return pod->spec->has_own_claims || pod->pinned ? hash_mix(class, pod->submission) : class;
}

static inline const struct other_request *pod_other_request(const struct pod *pod, int resource)
{
    FOR_EACH (other, pod->spec->other_requests)
        if (other->resource == resource)
            return other;
    return NULL;
}

static inline struct request pod_request(const struct pod *pod, int resource)
{
    if (resource == RESOURCE_CPU)
        return pod->requests.cpu;
    if (resource == RESOURCE_MEMORY)
        return pod->requests.memory;
    if (resource == RESOURCE_GPU)
        return (struct request){.amount = pod->requests.gpu_milli, .scored = pod->requests.gpu_milli};
    const struct other_request *other = pod_other_request(pod, resource);
    return other ? (struct request){.amount = other->amount, .scored = other->scored} : (struct request){0};
}

/* Adds the pod's requests to `amounts`, which is indexed by resource, or subtracts them if `sign` is -1. The count
 * of pods is left as it is. */
static inline void pod_add_requests(const struct pod *pod, int64_t *amounts, int sign)
{
    amounts[RESOURCE_CPU] += sign * pod->requests.cpu.amount;
    amounts[RESOURCE_MEMORY] += sign * pod->requests.memory.amount;
    amounts[RESOURCE_GPU] += sign * pod->requests.gpu_milli;
    FOR_EACH (other, pod->spec->other_requests)
        amounts[other->resource] += sign * other->amount;
}
