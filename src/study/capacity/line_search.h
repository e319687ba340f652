/* The fewest nodes that are enough, where one pool varies or several do together. */
#pragma once

#include "study/capacity/planner.h"

struct line {
    struct planner *planner;
    double load;
    struct sizes fixed;
    unsigned varying; /* Bits by pool. */
};

const struct trial *line_trial(const struct line *line, size_t size);
/* Takes more nodes to be no worse. If no size is enough, it returns the probe at which they ceased to help. */
const struct trial *line_search(const struct line *line, size_t guess);
/* Tries the sizes next to this one, which is enough, and goes on down while it finds smaller ones that are. */
void line_check_around(const struct line *line, size_t size, size_t reach);
/* Whether every size below has been tried, after that. */
bool line_is_short(size_t size);
