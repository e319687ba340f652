/* Integrates the cluster's gauges over time, into samples and into each period's metrics. */
#pragma once

#include "results/period.h"

/* A gauge is a quantity that has a value at each moment, such as the number of pending pods. */
enum gauge {
    GAUGE_REQUESTED, /* This and the next three have one gauge for each measured resource. */
    GAUGE_ALLOCATABLE = GAUGE_REQUESTED + MEASURED_RESOURCES,
    GAUGE_ALLOCATION = GAUGE_ALLOCATABLE + MEASURED_RESOURCES,
    GAUGE_STRANDED = GAUGE_ALLOCATION + MEASURED_RESOURCES,
    /* This and the next have one for CPU and one for memory. */
    GAUGE_IMBALANCE = GAUGE_STRANDED + MEASURED_RESOURCES,
    GAUGE_LIMITS = GAUGE_IMBALANCE + 2,
    GAUGE_NODES = GAUGE_LIMITS + 2,
    GAUGE_NODES_UP,
    GAUGE_NODES_USED,
    GAUGE_NODES_UNPRICED,
    GAUGE_PRICE,
    GAUGE_WATTS, /* NaN once there has been a node whose power is unknown. */
    GAUGE_PODS_PENDING,
    GAUGE_PODS_RUNNING,
    GAUGE_IDLE,
    GAUGE_HAS_REPLICAS,
    GAUGE_NODE_SHARE_MEAN,
    GAUGE_NODE_SHARE_LARGEST,
    GAUGE_ZONE_SHARE_MEAN,
    GAUGE_ZONE_SHARE_LARGEST,
    GAUGE_HAS_TENANTS,
    GAUGE_FAIRNESS,
    /* The rest are the rare gauges, which are integrated only if the scenario can change them. */
    GAUGE_FRAGMENTED,
    GAUGE_HELD,                                     /* By incomplete gangs, for each measured resource. */
    GAUGE_LOCKED = GAUGE_HELD + MEASURED_RESOURCES, /* By schedulers, for each measured resource. */
    GAUGE_USED = GAUGE_LOCKED + MEASURED_RESOURCES, /* Real usage of CPU and of memory. */
    GAUGE_NODES_OVERLOADED = GAUGE_USED + 2,
    GAUGE_COUNT,
};

/* The gauges over a stretch of time. `sums` holds each gauge's integral over that time. */
struct integral {
    double duration_us;
    double sums[GAUGE_COUNT], peaks[GAUGE_COUNT], finals[GAUGE_COUNT];
    bool has_finals;
};

/* Computes the gauges that are too costly to update at every event. It is called once for each sample. */
typedef void gauge_sampler(void *context, double *gauges);

struct timeline {
    double gauges[GAUGE_COUNT]; /* The meter changes these, after it has called timeline_advance. */
    uint64_t preemptions;       /* The meter counts these too. They start at 0 in each sample. */
    int64_t now_us, sample_start_us, sample_end_us, window_end_us;
    bool has_sampled_gauges, has_rare_gauges;
    struct integral sample, *periods;
    const struct scenario *scenario;
    struct results *results;
    gauge_sampler *sample_gauges;
    void *context;
};

void timeline_init(struct timeline *timeline, const struct scenario *scenario, struct results *results,
                   gauge_sampler *sample_gauges, void *context);
void timeline_free(struct timeline *timeline);

/* Moves the clock on to `now_us`. The gauges count as having held their present values until then. */
void timeline_advance(struct timeline *timeline, int64_t now_us);

/* Closes the last sample and fills in the periods' metrics. Returns the time at which the window ended. */
int64_t timeline_finish(struct timeline *timeline);
