/* Divides the nodes' cost among the namespaces or the values of a label, with the idle cost apart. */
#pragma once

#include "metrics/node_stats.h"

/* Set `node_stats`, and leave the rest zero. */
struct costs {
    const struct node_stats *node_stats;
    bool is_on; /* Some node has had a price, and the window is not over. */
    VEC(struct node_charges) by_node;
    VEC(struct payer *) payers, by_spec;
    struct map by_name;
    double others_us[PAYER_KIND_COUNT][MEASURED_RESOURCES]; /* The totals of every kind but PAYER_TENANT. */
};

void costs_free(struct costs *costs);

/* Call each of these two just before its counterpart in node_stats.h. The first is needed only while `is_on`. */
void costs_count_pod(struct costs *costs, const struct pod_instance *instance, int sign);
void costs_update_machine(struct costs *costs, const struct machine *machine);

/* Adds the rows to the results, unless the cost is unknown. Call this after timeline_finish and node_stats_report,
 * while the world still has its pods. */
void costs_report(struct costs *costs, const struct world *world, struct results *results);
