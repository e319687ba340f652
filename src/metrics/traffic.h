/* Measures the share of the workloads' demand that was above the requests of their pods that were up. */
#pragma once

#include "results/period.h"
#include "world/pod_instance.h"

struct traffic {
    const struct scenario *scenario;
    VEC(struct served_workload) workloads;
    struct map by_workload;
    VEC(struct period_traffic) periods;
};

void traffic_init(struct traffic *traffic, const struct scenario *scenario);
void traffic_note_pod(struct traffic *traffic, const struct pod_instance *instance, int64_t now_us);
void traffic_report(struct traffic *traffic, int64_t window_end_us, struct results *results);
void traffic_free(struct traffic *traffic);
