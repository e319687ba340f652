/* The results of one run, as plain data. Most of these structs are rows of the database's tables. */
#pragma once

#include "base/arena.h"
#include "base/warnings.h"
#include "results/metric.h"
#include "world/logged_event.h"

/* The order of the resources in every array that has MEASURED_RESOURCES items. */
enum { CPU, MEMORY, GPU, MEASURED_RESOURCES };

/* The metrics of one period. An unknown value is NaN. */
struct metrics {
    double values[METRIC_LIMIT];
    /* How many of the run's unplaceable pods another variant of the experiment could place. */
    double pods_placed_elsewhere;
};

/* One point of the time series, with the means over its duration. */
struct sample {
    int64_t time_us, duration_us;
    double allocation[MEASURED_RESOURCES], stranded[MEASURED_RESOURCES];
    double pods_running, pods_pending, nodes, nodes_up, nodes_used, cost_per_hour;
    uint64_t preemptions;
    double gpu_fragmentation, usage[2]; /* NaN where they are not measured. */
};

struct tenant_total {
    const char *namespace;
    double dominant_share, dominant_share_peak;
};

/* Who is charged. From PAYER_BOOTING on, the cost is that of capacity which no pod is charged for. */
enum payer_kind {
    PAYER_TENANT, /* A namespace, or a value of the label. */
    PAYER_UNLABELLED,
    PAYER_NODE_AGENTS,
    PAYER_BOOTING,
    PAYER_FAILED,
    PAYER_IDLE,
    PAYER_KIND_COUNT
};

/* Each kind as the database spells it, and the name of its row. */
extern const struct payer_kind_names {
    const char *id, *name;
} payer_kinds[PAYER_KIND_COUNT];

struct cost_total {
    enum payer_kind kind;
    const char *name;
    double per_month, by_resource[MEASURED_RESOURCES];
};

struct scheduler_total {
    const char *name;
    double busy_share, conflicts_per_commit;
    uint64_t commits, conflicts, pods_placed, pods_refused;
};

struct node_total {
    const char *name, *pool, *zone, *instance_type;
    double allocatable[MEASURED_RESOURCES]; /* Cores, bytes and cards. */
    double allocation[MEASURED_RESOURCES];
    double hours, used_hours, cost;
    double added_s, removed_s; /* NaN if the node never joined, or did not leave. */
    uint64_t pods_placed;
    const char *occupancy; /* A JSON array with a percentage for each sample; NULL for most nodes of a large cluster. */
};

struct workload_total {
    const char *namespace, *kind, *name;
    int64_t replicas, available; /* At the end of the run. */
    double unavailable_replica_s;
    uint64_t disruptions;
    double time_to_recover_s; /* The longest of its recoveries. */
    bool has_recovered;
};

/* Why a workload lacks replicas. If its pods have several causes, the last in this list counts. */
enum shortfall_cause { SHORT_NOT, SHORT_FOR_GOOD, SHORT_OF_TIME, SHORT_OF_RESOURCES };

/* A workload that an outage hit, or that lacked replicas at the outage's deadline. */
struct shortfall {
    const char *workload;
    int64_t replicas, missing; /* At the deadline. */
    enum shortfall_cause cause;
    const char *reason;
    double min_up, short_s; /* NaN unless the workload is long-running. */
    bool has_recovered;     /* By the end of the run. */
};

/* The pods of one priority or one namespace. */
struct breakdown {
    const char *dimension, *key;
    uint64_t pods, never_placed, preemptions;
    double wait_mean_s, wait_p50_s, wait_p99_s;
    uint64_t unserved;
};

/* The jobs in one class of size or length. */
struct job_breakdown {
    const char *dimension, *key;
    int64_t position; /* Of the key in its dimension, from the smallest up. */
    uint64_t jobs, completed, unserved;
    double wait_mean_s, completion_mean_s, completion_p99_s, slowdown_mean, slowdown_p99;
};

struct wait_reason {
    const char *reason;
    uint64_t pods;
    double wait_s;
};

struct wait_quantile {
    double fraction, wait_s;
};

/* All zero is empty. */
struct results {
    struct metrics metrics;
    VEC(struct metrics) slices;
    VEC(struct sample) samples;
    VEC(struct node_total) nodes;
    VEC(struct workload_total) workloads;
    VEC(struct tenant_total) tenants;
    VEC(struct cost_total) costs; /* Empty if the cost is unknown. */
    VEC(struct scheduler_total) schedulers;
    VEC(struct shortfall) shortfalls;
    VEC(struct logged_event) event_log;
    VEC(struct breakdown) breakdowns;
    VEC(struct job_breakdown) job_breakdowns;
    VEC(struct wait_reason) wait_reasons; /* The longest total first. */
    VEC(struct wait_quantile) wait_quantiles;
    struct warnings warnings;
    struct arena arena;
};

void results_free(struct results *results);
