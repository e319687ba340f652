/* Measures how many replicas the long-running workloads lack, and how long they take to get them back. */
#pragma once

#include "results/period.h"
#include "world/pod_instance.h"

/* Set the scenario; the rest starts as zeroes. */
struct availability {
    const struct scenario *scenario;
    VEC(struct workload_availability) workloads;
    struct map numbers; /* From a workload's name to its index. */
    VEC(struct period_availability) periods;
    int64_t last_change_us;
};

void availability_note_pod(struct availability *availability, const struct pod_instance *instance, int64_t now_us);
void availability_note_replicas(struct availability *availability, symbol workload, int64_t change, int64_t now_us);

/* A workload that still lacks replicas is counted until the window's end, or until the last change to any workload
 * if that is later. */
void availability_report(struct availability *availability, int64_t window_end_us, struct results *results);
void availability_free(struct availability *availability);
