/* Searches a grid of settings: an even sample first, then steps from the best, and last back towards the user's own
 * values wherever that costs nothing. Its steps depend on the results alone, never on the number of threads. */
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
    uint16_t choices[PARAMETER_LIMIT];
    struct variant *variant;
    double costs[OBJECTIVE_LIMIT]; /* Lower is better. */
    double unserved;  /* How far it is behind for serving less; 0 if it serves all, or as much as is allowed. */
    double violation; /* 0 if it meets every limit. */
    size_t changes;
};

struct search {
    struct experiment_runner *runner;
    const struct doc *settings;
    parameter_array parameters;
    struct objective objectives[OBJECTIVE_LIMIT]; /* The first picks the winner. */
    size_t objective_count;
    limit_list limits;
    double unseen[TOTAL_OVER_TIME + 1]; /* The share of each kind of total that lies beyond the runs' window. */
    struct seeds seeds;
    size_t most_candidates;
    VEC(struct candidate) candidates; /* The first is the baseline. */
};

/* Loads every value of every knob once, so that a bad one is refused before any run. */
bool search_check(struct search *search, struct error *err);
bool search_run(struct search *search, struct error *err);
const struct candidate *search_best(const struct search *search);
/* Whether serving less counts against a candidate. It does not in a fill, or where a limit says how much is allowed. */
bool search_minds_unserved(const struct search *search);
/* Whether it meets the limits, and no other that does is better in one objective and no worse in the other. */
bool search_is_on_front(const struct search *search, const struct candidate *candidate);
