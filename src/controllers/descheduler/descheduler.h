/* The descheduler. It only evicts; the scheduler may put the replacement back where the pod was. */
#pragma once

#include "controllers/sandbox.h"
#include "controllers/workloads/budgets.h"

/* All zero is off. */
struct descheduler {
    struct workloads *workloads;
    struct budgets *budgets;
    struct sandbox *sandbox; /* NULL until a fit is asked for. */
    struct alarm alarm;
};

void descheduler_start(struct descheduler *descheduler, struct workloads *workloads, struct budgets *budgets);
void descheduler_free(struct descheduler *descheduler);
