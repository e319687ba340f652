/* One HorizontalPodAutoscaler at work. */
#pragma once

#include "modules/pod_autoscaler/replica_calculator.h"

#define SYNC_PERIOD_US (15 * SECOND_US)

struct dated_count {
    int64_t time_us, count;
};

typedef VEC(struct dated_count) dated_counts;

struct metric_state {
    const struct demand_curve *curve; /* NULL if the workload has none for it. */
    size_t cursor;                    /* How far that has been read. */
    struct grouped_pods pods;
};

struct scaler {
    struct controller *controller;
    /* Before this time a sync would do as the last one did, unless the controller's count of changes has moved on. */
    int64_t repeats_until_us;
    uint64_t changes_seen;
    bool is_stopped;

    const struct pod_autoscaler *spec;
    struct metric_state *metrics;
    double load;
    int64_t grouped_until_us; /* Until then the metrics' groups of pods hold, on the same condition. */
    /* Its recent recommendations, of which a run of equal ones has the time of its last, and its recent changes. */
    dated_counts recommendations, changes;
    bool has_recommended;              /* At the last sync. */
    int64_t memory_us, last_change_us; /* Recommendations and changes are kept for `memory_us`. */
    /* For noticing an endless loop. Without a window the demand is constant, so the only progress is the start. */
    struct progress input;
    int32_t max_replicas;
    int64_t capped_us; /* When it first wanted more replicas than that, or TIME_NEVER. */
};

/* The scaler lasts as long as the world. */
struct scaler *scaler_create(struct controller *controller, const struct pod_autoscaler *spec);
void scaler_free(struct scaler *scaler);

/* Whether a sync at this time can be skipped. */
static inline bool scaler_would_repeat(const struct scaler *scaler, int64_t time_us)
{
    return time_us < scaler->repeats_until_us && scaler->changes_seen == scaler->controller->changes;
}

/* Sets the workload's replicas, and returns whether to sync again after SYNC_PERIOD_US. */
bool scaler_sync(struct scaler *scaler);
