/* The bounds that LimitRanges put on the containers, pods and claims of a namespace. */
#pragma once

#include "model/pod.h"

enum limit_type { LIMIT_CONTAINER, LIMIT_POD, LIMIT_CLAIM };

/* What one item of a LimitRange says about one resource. Each amount may be UNSTATED. */
struct limit_bound {
    symbol namespace, name; /* Those of its LimitRange. */
    symbol resource_name;
    enum limit_type type;
    int resource; /* A claim's storage has the id of memory, which has the same unit. */
    int64_t min, max, max_ratio_milli;
    int64_t defaults[SIDE_COUNT];
};
typedef VEC(struct limit_bound) limit_bounds;

void limit_range_read(struct read_context *in, const struct doc *object, limit_bounds *bounds);

/* Returns whether the pod breaks one of its namespace's `bounds`, and then appends the API server's message to `why`.
 * Without `in_full`, the message leaves out the pod's own amount, so that many pods share it. */
bool limit_ranges_refuse_pod(const limit_bounds *bounds, const struct pod *pod, bool in_full, GString *why);
bool limit_ranges_refuse_claim(const limit_bounds *bounds, const struct claim *claim, GString *why);

/* Whether the pod lacks a default that a new pod would get, because it is older than the LimitRange. */
bool limit_ranges_would_default(const limit_bounds *bounds, const struct pod_spec *spec);
/* Returns the spec with those defaults. */
const struct pod_spec *limit_ranges_default(struct catalog *catalog, const limit_bounds *bounds,
                                            const struct pod_spec *spec);
