/* What is on each node, kept up to date in the gauges, and its totals over the window. */
#pragma once

#include "metrics/timeline.h"

struct account {
    int64_t requested[MEASURED_RESOURCES], limits[2];
    int64_t pods, ordinary_pods;
    int64_t shares[2];                      /* Of CPU and memory, as they stand in the sums. */
    double allocatable[MEASURED_RESOURCES]; /* Zero while the node is down. */
    int64_t since_us;
    double requested_us[MEASURED_RESOURCES], allocatable_us[MEASURED_RESOURCES], used_us, existed_us, price_us;
    uint64_t pods_placed;
    bool exists, up;
    double price, idle_watts, watts_per_millicpu;
    const struct node *node;
};

struct accounts {
    VEC(struct account) by_node;
    struct timeline *timeline;
    int64_t share_sums[2], share_squares[2];
    double most_requested[MEASURED_RESOURCES];
    int64_t busiest_us[MEASURED_RESOURCES];
};

void accounts_count_pod(struct accounts *accounts, const struct pod_instance *instance, int sign);
void accounts_update_machine(struct accounts *accounts, const struct machine *machine);

/* At the end of an instant: sets the gauges that follow from the others. */
void accounts_derive(struct accounts *accounts, double *gauges);

/* Sets the limit gauges, which otherwise only rise. */
void accounts_survey(const struct accounts *accounts, double *gauges);

/* One for each node, by id. */
void accounts_report(struct accounts *accounts, struct results *results);
