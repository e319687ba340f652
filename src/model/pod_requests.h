/* A pod's effective request: containers, init containers, sidecars, pod-level resources and overhead together. */
#pragma once

#include "model/read_context.h"

/* What a container without a request counts as in NodeResourcesFit's score. */
enum { ASSUMED_MILLICPU = 100, ASSUMED_MEMORY_BYTES = 200 * 1024 * 1024 };

struct request {
    int64_t amount;
    /* What NodeResourcesFit scores the incoming pod by: it includes the assumed values, and ignores pod-level
     * resources. */
    int64_t scored;
    int64_t placed; /* What the same score counts for the pod once it is on a node. */
    int64_t limit;
};

/* The requests that a trace row can override. Each pod has its own copy of these, and shares the rest with its spec. */
struct pod_requests {
    struct request cpu, memory;
    int64_t gpu_milli;         /* Below 1000, a share of one card. */
    int64_t claimed_gpu_milli; /* The fewest GPUs that can meet its own resource claims. No filter reads this. */
};

/* The GPUs that the pod asks for in either way, for the metrics. */
static inline int64_t pod_requests_gpus(const struct pod_requests *requests)
{
    return requests->gpu_milli + requests->claimed_gpu_milli;
}

/* The QoS classes, from the first to be evicted to the last. */
enum qos { QOS_BEST_EFFORT, QOS_BURSTABLE, QOS_GUARANTEED };

static inline enum qos pod_requests_qos(const struct pod_requests *requests)
{
    struct request cpu = requests->cpu, memory = requests->memory;
    if (!(cpu.amount || cpu.limit || memory.amount || memory.limit))
        return QOS_BEST_EFFORT;
    return cpu.limit && memory.limit && cpu.limit == cpu.amount && memory.limit == memory.amount ? QOS_GUARANTEED
                                                                                                 : QOS_BURSTABLE;
}

/* A request for any resource other than CPU, memory and GPUs. */
struct other_request {
    int resource;
    int64_t amount, scored;
};
typedef LIST(struct other_request) other_requests;

void pod_requests_read(struct read_context *in, const struct doc *pod, struct pod_requests *requests,
                       other_requests *others);

/* How much of the pod's request its containers and its overhead do not account for. */
int64_t pod_requests_pod_level_excess(struct read_context *in, const struct doc *pod, int resource);

/* Sets `milli` to the containers' total for one resource, in thousandths. `side` is "requests" or "limits". Returns
 * false if no container names the resource. */
bool containers_total(const struct doc *pod, const char *side, const char *resource, __int128_t *milli,
                      struct error *err);

/* Replaces the request with `amount`, and raises the limit to match if there is one. */
static inline void request_override(struct request *request, int64_t amount)
{
    request->amount = request->scored = request->placed = amount;
    request->limit = request->limit ? MAX(request->limit, amount) : 0;
}

/* Whether `amount` alone describes the request, so that request_override with that amount would change nothing. */
static inline bool request_is_plain(struct request request)
{
    return request.amount == request.scored && request.amount == request.placed &&
           (!request.limit || request.limit >= request.amount);
}

static inline bool is_sidecar(const struct doc *init_container)
{
    return doc_text_is(init_container, "restartPolicy", "Always");
}

static inline bool is_pod_level_resource(const char *name)
{
    return strcmp(name, "cpu") == 0 || strcmp(name, "memory") == 0 || g_str_has_prefix(name, "hugepages-");
}
