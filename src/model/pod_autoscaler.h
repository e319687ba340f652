/* A HorizontalPodAutoscaler, as the input describes it. */
#pragma once

#include "model/read_context.h"

/* An autoscaler does nothing while a metric is within this share of its target. */
#define AUTOSCALER_TOLERANCE 0.1

enum scaling_target { TARGET_UTILIZATION, TARGET_AVERAGE_VALUE, TARGET_VALUE };

struct scaling_metric {
    symbol name;      /* "cpu", "memory", or the name of a custom metric. */
    symbol container; /* Empty for the whole pod. */
    bool is_per_pod;  /* Otherwise there is one total, as for a queue's length. */
    enum scaling_target kind;
    double target; /* A percentage for TARGET_UTILIZATION; otherwise thousandths of the metric's unit. */
};

struct scaling_policy {
    bool is_percent;
    int32_t value;
    int64_t period_us;
};

/* The values of selectPolicy. */
enum policy_choice { SELECT_POLICY_MAX, SELECT_POLICY_MIN, SELECT_POLICY_DISABLED };

struct scaling_rules {
    int64_t window_us;
    enum policy_choice choice;
    LIST(struct scaling_policy) policies;
};

/* One of status.currentMetrics. A value that the status lacks is NaN. */
struct observed_metric {
    symbol name, container;
    bool is_per_pod;
    double percent, average_milli, value_milli;
};

struct autoscaler_status {
    int32_t replicas;
    LIST(struct observed_metric) metrics;
};

/* The total of one metric over all of a workload's pods. */
struct observed_demand {
    symbol name, container;
    double milli;
};

struct pod_autoscaler {
    symbol namespace, name;
    symbol workload; /* NAMESPACE/KIND/NAME */
    int32_t min_replicas, max_replicas;
    LIST(struct scaling_metric) metrics;
    bool has_behavior, is_dumped;
    struct scaling_rules up, down;
    struct autoscaler_status status;
    symbol custom_owner; /* As in struct controller_spec. */
    struct where where;
};

struct pod_autoscaler pod_autoscaler_read(struct read_context *in, const struct doc *object);
