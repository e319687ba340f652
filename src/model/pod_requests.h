/* A pod's effective request: containers, init containers, sidecars, pod-level resources and overhead together. */
#pragma once

#include "model/read_context.h"

/* What a container without a request counts as in NodeResourcesFit's score. */
enum { ASSUMED_MILLICPU = 100, ASSUMED_MEMORY_BYTES = 200 * 1024 * 1024 };

struct request {
    int64_t amount;
    int64_t scored; /* As NodeResourcesFit scores the incoming pod: with assumed values, without pod-level ones. */
    int64_t placed; /* As that score counts the pod once it is placed. */
    int64_t limit;
};

/* The part that a trace row can override, and that each pod therefore carries. */
struct pod_requests {
    struct request cpu, memory;
    int64_t gpu_milli; /* Below 1000, a share of one card. */
};

/* From the first to be evicted to the last. */
enum qos { QOS_BEST_EFFORT, QOS_BURSTABLE, QOS_GUARANTEED };

static inline enum qos pod_requests_qos(const struct pod_requests *requests)
{
    struct request cpu = requests->cpu, memory = requests->memory;
    if (!(cpu.amount || cpu.limit || memory.amount || memory.limit))
        return QOS_BEST_EFFORT;
    return cpu.limit && memory.limit && cpu.limit == cpu.amount && memory.limit == memory.amount ? QOS_GUARANTEED
                                                                                                 : QOS_BURSTABLE;
}

struct other_request {
    int resource;
    int64_t amount, scored;
};
typedef LIST(struct other_request) other_requests;

void pod_requests_read(struct read_context *in, const struct doc *pod, struct pod_requests *requests,
                       other_requests *others);

/* How much of the pod's request its containers and its overhead do not account for. */
int64_t pod_requests_pod_level_excess(struct read_context *in, const struct doc *pod, int resource);

/* The containers' total for one resource, in thousandths, from their "requests" or "limits". False if none names it. */
bool containers_total(const struct doc *pod, const char *side, const char *resource, __int128_t *milli,
                      struct error *err);

static inline void request_override(struct request *request, int64_t amount)
{
    request->amount = request->scored = request->placed = amount;
    request->limit = request->limit ? MAX(request->limit, amount) : 0;
}

/* Whether overriding it with its own amount would leave it as it is. */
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
