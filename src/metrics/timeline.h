/* Integrates the cluster's gauges over time, into samples and into each period's metrics. */
#pragma once

#include "results/period.h"

enum gauge {
    GAUGE_REQUESTED, /* One for each measured resource, like the next three. */
    GAUGE_ALLOCATABLE = GAUGE_REQUESTED + MEASURED_RESOURCES,
    GAUGE_ALLOCATION = GAUGE_ALLOCATABLE + MEASURED_RESOURCES,
    GAUGE_STRANDED = GAUGE_ALLOCATION + MEASURED_RESOURCES,
    GAUGE_IMBALANCE = GAUGE_STRANDED + MEASURED_RESOURCES, /* CPU and memory, like the next. */
    GAUGE_LIMITS = GAUGE_IMBALANCE + 2,
    GAUGE_NODES = GAUGE_LIMITS + 2,
    GAUGE_NODES_UP,
    GAUGE_NODES_USED,
    GAUGE_NODES_UNPRICED,
    GAUGE_PRICE,
    GAUGE_WATTS, /* NaN once a node has had none. */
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
    /* These are integrated only if the scenario can move them. */
    GAUGE_FRAGMENTED,
    GAUGE_HELD,                                     /* By incomplete gangs; one for each measured resource. */
    GAUGE_LOCKED = GAUGE_HELD + MEASURED_RESOURCES, /* By schedulers; likewise. */
    GAUGE_USED = GAUGE_LOCKED + MEASURED_RESOURCES, /* CPU and memory. */
    GAUGE_NODES_OVERLOADED = GAUGE_USED + 2,
    GAUGE_COUNT,
};

struct integral {
    double duration_us;
    double sums[GAUGE_COUNT], peaks[GAUGE_COUNT], finals[GAUGE_COUNT];
    bool has_finals;
};

/* Brings the gauges that are too dear to keep up to date at every event. It is called once for each sample. */
typedef void timeline_survey(void *context, double *gauges);

struct timeline {
    double gauges[GAUGE_COUNT]; /* The owner changes these, after timeline_advance. */
    uint64_t preemptions;       /* Likewise: since the sample began. */
    int64_t now_us, sample_start_us, sample_end_us, window_end_us;
    bool surveyed, has_rare_gauges;
    struct integral sample, *periods;
    const struct scenario *scenario;
    struct results *results;
    timeline_survey *survey;
    void *context;
};

void timeline_init(struct timeline *timeline, const struct scenario *scenario, struct results *results,
                   timeline_survey *survey, void *context);
void timeline_free(struct timeline *timeline);

/* The gauges have held their values until now. */
void timeline_advance(struct timeline *timeline, int64_t now_us);

/* Returns where the window ended. */
int64_t timeline_finish(struct timeline *timeline);
