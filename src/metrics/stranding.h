/* Measures stranded resources: those that are free, but on nodes where the workload's pods cannot use them. */
#pragma once

#include "metrics/node_stats.h"

struct stranding {
    /* The shapes' requests. They are negated, so that "at least" in the vector kernel means that the shape fits. */
    _Alignas(32) double negated_millicpu[SHAPE_SAMPLE_SIZE], negated_bytes[SHAPE_SAMPLE_SIZE];
    _Alignas(64) double negated_share[SHAPE_SAMPLE_SIZE], negated_cards[SHAPE_SAMPLE_SIZE];
    uint64_t wanting[MEASURED_RESOURCES]; /* For each resource, a bit for each shape that requests it. */
    enum kernel kernel;
    VEC(struct stranded_node) nodes;
};

void stranding_init(struct stranding *stranding, const struct scenario *scenario);
void stranding_free(struct stranding *stranding);
void stranding_sample(struct stranding *stranding, const struct node_stats *node_stats, double *gauges);
