/* Keeps the disruption budgets up to date, for preemption and for evictions. */
#pragma once

#include "world/state.h"

struct budgets {
    struct world *world;
    VEC(struct budget_status) statuses;
    VEC(struct budget_list *) by_spec;
    uint64_t changes; /* Rises whenever a budget is worked out anew. */
};

void budgets_init(struct budgets *budgets, struct world *world);
void budgets_free(struct budgets *budgets);

void budgets_note_pod(struct budgets *budgets, const struct pod_instance *instance);
void budgets_note_scaling(struct budgets *budgets);

/* Whether the eviction API would let this running pod go. If not, `why` (which may be NULL) is told which budget
 * stands in the way. */
bool budgets_allow_eviction(struct budgets *budgets, const struct pod_instance *instance, GString *why);

bool budgets_cover(struct budgets *budgets, const struct pod_spec *spec);
/* Whether every budget that covers such pods allows a disruption. */
bool budgets_have_room(struct budgets *budgets, const struct pod_spec *spec);
