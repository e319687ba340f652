/* What a run makes of the input's pods and workloads at time zero. */
#pragma once

#include "study/inventory.h"

struct checked_start {
    /* The pods of the cluster's files are each in one of the first three. */
    struct holding bound, pending, left_out;
    struct holding terminating; /* Among the bound ones. */
    size_t on_absent_nodes;     /* Among those that are left out. */

    struct holding workloads; /* Without the DaemonSets. */
    holding_groups kinds;     /* Here the DaemonSets' pods are those of all nodes together. */
    struct holding daemons;   /* On the node where they ask for most. */
    bool daemons_differ;      /* Between nodes. */
};

void checked_start_take(struct checked_start *start, const struct inventory *inventory);
void checked_start_free(struct checked_start *start);
