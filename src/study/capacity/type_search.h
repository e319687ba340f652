/* Chooses the cheapest instance type for each of the planner's pools. */
#pragma once

#include "study/capacity/planner.h"
#include "study/capacity/type_candidates.h"

/* The answer and its runners-up. */
enum { RANKED_TYPES = 4 };

/* What the search found for one pool, with the other pools as they were at the time. */
struct type_choice {
    size_t pool;
    const struct trial *own;                  /* The fewest of the pool's present nodes, or NULL. */
    const struct trial *ranked[RANKED_TYPES]; /* The cheapest come first, and NULL fills the rest. */
    /* How many types suit the pool, how many of those lack a price, and how many were simulated. */
    size_t types, unpriced, tried;
};

typedef LIST(struct type_choice) type_choices;

/* `start` is the best trial with the pools' own nodes. Returns the trial with the chosen types, which is not met if
 * none will do. A pool that no type can serve keeps its nodes. The runner owns the choices. */
const struct trial *type_search(struct planner *planner, const struct type_offer *offer, const struct trial *start,
                                type_choices *choices);
void type_choices_put(const struct planner *planner, struct json *json, type_choices choices);
