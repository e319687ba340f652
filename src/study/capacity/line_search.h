/* Searches in one dimension for the fewest nodes that are enough. Either one pool varies, or several vary together. */
#pragma once

#include "study/capacity/planner.h"

struct line {
    struct planner *planner;
    double load;
    struct sizes fixed; /* The sizes of the pools that do not vary. */
    uint64_t varying;   /* A bit for each of the planner's pools that varies. */
    size_t max;         /* If this is not 0, no larger size is tried. */
    bool adds_to_fixed; /* A size is a number of nodes that each varying pool gets beyond those in `fixed`. */
};

/* Returns the trial in which each varying pool has this size, clamped to the pool's min and max. */
const struct trial *line_trial(const struct line *line, size_t size);

/* Returns the smallest trial that is enough, on the assumption that more nodes are never worse. If no size is
 * enough, it returns the trial at which more nodes stopped helping. */
const struct trial *line_search(const struct line *line, size_t guess);

/* Tries the sizes within `reach` of `size`, which must be enough. It continues downwards for as long as it finds
 * smaller sizes that are enough. */
void line_check_around(const struct line *line, size_t size, size_t reach);

/* Whether the size is so small that line_check_around tries every size below it. */
bool line_is_short(size_t size);
