/* The descheduler. It only evicts; the scheduler may put the replacement back where the pod was. */
#pragma once

#include "modules/cluster_snapshot.h"
#include "modules/workloads/budgets.h"

/* All zero is off. */
struct descheduler {
    struct workloads *workloads;
    struct budgets *budgets;
    struct cluster_snapshot *snapshot; /* NULL until a fit is asked for. */
    struct timer timer;
};

void descheduler_start(struct descheduler *descheduler, struct workloads *workloads, struct budgets *budgets);
void descheduler_free(struct descheduler *descheduler);
