/* Tests whether a cluster survives the loss of zones or nodes at its busiest moment. */
#pragma once

#include "study/capacity/planner.h"

static inline bool loss_plan_is_empty(const struct loss_plan *plan)
{
    return !plan->each_zone && !plan->each_node && !plan->worst_nodes;
}

/* Parses a list in which each item is "zone", "node" or a number of nodes. */
void loss_plan_read(const struct doc *kinds, const struct scenario *scenario, struct loss_plan *plan,
                    struct error *err);
void loss_plan_put(struct json *json, const struct loss_plan *plan);

/* Returns the number of zones that the pools' nodes are in. */
size_t zone_count(const struct scenario *scenario);

/* Runs the trial's cluster once more for each loss in the plan, and records the results in the trial. With
 * `may_stop`, it stops at the first loss that leaves too little room for the pods. */
void losses_try(struct planner *planner, struct trial *trial, bool may_stop);
/* Whether the trial's recovery from some loss depends on a volume that the input lacks. */
bool losses_are_unknown(const struct trial *trial);

/* Writes whether the trial that `size` or `headroom` chose survives, and its losses. It writes nothing without any. */
void losses_put_verdict(const struct planner *planner, struct json *json, const struct trial *trial);

/* Answers `podsim capacity survive`. Returns false if it was stopped. Any requirement makes it a gate, which also
 * fails unless the cluster is known to survive. */
bool survival_run(struct planner *planner, bool *meets_requirements);
