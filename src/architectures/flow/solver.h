/* Minimum-cost flow. This header is read as C and as C++. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct arc {
    int32_t from, to, capacity, flow;
    int64_t cost;
};

/* Fills in the flows. Returns 0 if the supplies cannot all be routed. */
int solve_flow(const int32_t *supplies, size_t vertex_count, struct arc *arcs, size_t arc_count);

#ifdef __cplusplus
}
#endif
