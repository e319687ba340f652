/* Searches a grid of parameter values for the best candidate.
 *
 * If the whole grid fits in the budget, all of it is tried. Otherwise the search tries an evenly spread sample, then
 * takes random steps from the best candidate, and finally restores each of the user's own values where that costs
 * nothing. The steps depend only on the results, never on the number of threads. */
#pragma once

#include "study/experiment_runner.h"
#include "study/parameters.h"
#include "study/requirement.h"

enum { PARAMETER_LIMIT = 40, OBJECTIVE_LIMIT = 2 };

struct objective {
    enum metric metric;
    enum direction direction;
};

struct candidate {
    uint16_t choices[PARAMETER_LIMIT]; /* For each parameter, an index into its values. */
    struct variant *variant;           /* NULL until the candidate is tried. */
    double costs[OBJECTIVE_LIMIT];     /* One for each objective. Lower is better. */
    /* A penalty for leaving pods unserved. It is 0 if the candidate serves all pods, or if the search allows
     * unserved ones. */
    double unserved;
    double violation; /* How far it misses the requirements; 0 if it meets them all. */
    size_t changes;   /* How many parameters differ from the user's values. */
};

struct search {
    struct experiment_runner *runner;
    const struct doc *settings;
    parameter_array parameters;
    struct objective objectives[OBJECTIVE_LIMIT]; /* The first objective picks the winner. */
    size_t objective_count;
    requirement_list requirements;
    /* For each `enum summation`, the share of such a total that lies outside the window of the search's runs. Totals
     * are scaled up by it before they are checked against a requirement. */
    double held_out_shares[TOTAL_OVER_TIME + 1];
    struct seeds seeds;
    size_t max_candidates;
    VEC(struct candidate) candidates; /* The first is the baseline. */
};

/* Loads each value of each parameter once, so that a bad value is reported before any run is made. */
bool search_check(struct search *search, struct error *err);
bool search_run(struct search *search, struct error *err);
const struct candidate *search_best(const struct search *search);

/* Whether leaving pods unserved counts against a candidate. It does not with --fill, or if a requirement says how
 * many may go unserved. */
bool search_penalizes_unserved(const struct search *search);

/* Whether the candidate is on the Pareto front: it meets the requirements, and no other candidate that meets them is
 * better in one objective and no worse in the other. */
bool search_is_on_front(const struct search *search, const struct candidate *candidate);
