/* PodDisruptionBudgets, kept up to date for preemption and for evictions. */
#pragma once

#include "world/world.h"

struct budgets;

struct budgets *budgets_of(const struct world *world);

/* Rises whenever a budget is worked out again. */
uint64_t budgets_version(const struct budgets *budgets);

/* Whether the eviction API would let this running pod go. If it would not, and `why` is not NULL, this appends to `why`
 * which budget stands in the way. */
bool budgets_allow_eviction(struct budgets *budgets, const struct pod_instance *instance, GString *why);

/* Returns a hash of the budgets that select such pods. Pods with the same hash are refused for the same reason. */
uint64_t budgets_covering_hash(struct budgets *budgets, const struct pod_spec *spec);

/* Returns a flag that is set whenever the first budget that selects such pods allows no disruption. It lasts until the
 * cluster's budgets are replaced. The flags lie close together, for callers that look at thousands. */
const bool *budgets_exhausted_flag(struct budgets *budgets, const struct pod_spec *spec);
/* Whether any budget selects pods of this spec. */
bool budgets_cover(struct budgets *budgets, const struct pod_spec *spec);
/* Returns one of the budgets that select such pods, by its index from 0, or NULL after the last. */
const struct budget *budgets_covering_at(struct budgets *budgets, const struct pod_spec *spec, size_t index);
/* Whether some budget that selects such pods has fewer healthy pods than it needs. */
bool budgets_are_broken(struct budgets *budgets, const struct pod_spec *spec);
