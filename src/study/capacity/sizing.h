/* `podsim capacity size`: the fewest nodes, the cheapest mix of pools or the cheapest instance types that meet the
 * requirements. */
#pragma once

#include "study/capacity/planner.h"
#include "study/capacity/type_candidates.h"

struct sizing_request {
    const struct doc *loads; /* A list of the factors to size for, or NULL for today's load. */
    struct type_offer offer; /* Empty if the pools keep their types. */
    bool is_mix;             /* Several pools may trade nodes. Otherwise each is shrunk in turn. */
    size_t budget;           /* Limits the trials of each search for a mix. */
};

/* Finds and stores the answer, for the pools that the planner has been given. Returns false if it was stopped. */
bool sizing_run(struct planner *planner, const struct sizing_request *request, bool *is_found);
