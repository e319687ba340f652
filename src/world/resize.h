/* How the scenario's `requests` change the pods of one spec. */
#pragma once

#include <math.h>

#include "model/pod_spec.h"

/* The arrays hold CPU and then memory. */
struct resize {
    struct pod_spec spec; /* A copy with the new requests and containers. It is in no catalog, and no pod has it. */
    /* For a pod whose requests are not those of its spec, as a trace's are: a factor, or a new amount if that is not
     * negative. */
    double factors[2];
    int64_t amounts[2];
};

/* Rounds up, so that a request never becomes none. */
static inline int64_t amount_scaled(int64_t amount, double factor)
{
    return (int64_t)ceil((double)amount * factor * (1 - 1e-14));
}

static inline struct pod_requests resize_requests(const struct resize *resize, const struct pod_spec *spec,
                                                  struct pod_requests requests)
{
    struct request *own[] = {&requests.cpu, &requests.memory};
    const struct request usual[] = {spec->requests.cpu, spec->requests.memory},
                         resized[] = {resize->spec.requests.cpu, resize->spec.requests.memory};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        if (own[i]->amount == usual[i].amount)
            *own[i] = resized[i];
        else
            request_override(own[i], resize->amounts[i] >= 0 ? resize->amounts[i]
                                                             : amount_scaled(own[i]->amount, resize->factors[i]));
    }
    return requests;
}
