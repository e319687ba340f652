/* Takes zones and nodes from a probe's cluster at its busiest moment. */
#pragma once

#include "study/capacity/planner.h"

static inline bool loss_plan_is_empty(const struct loss_plan *plan)
{
    return !plan->each_zone && !plan->each_node && !plan->worst_nodes;
}

/* From a list of zone, node and numbers. */
void loss_plan_read(const struct doc *kinds, const struct scenario *scenario, struct loss_plan *plan,
                    struct error *err);
void loss_plan_put(struct json *json, const struct loss_plan *plan);
/* How many zones the pools' nodes are in. */
size_t zone_count(const struct scenario *scenario);

/* If it `may_stop`, it does so at the first loss that leaves too little room. */
void losses_try(struct planner *planner, struct trial *trial, bool may_stop);
void losses_put(const struct planner *planner, struct json *json, const struct trial *trial);

/* The whole of `capacity survive`. Returns false if it was stopped. */
bool survival_run(struct planner *planner, bool *meets_limits);
