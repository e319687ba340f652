/* The time that an architecture's schedulers spend, and how their commits fare. */
#pragma once

#include "metrics/period.h"

struct efforts {
    const struct scenario *scenario;
    VEC(struct toil) toils; /* By period, then by scheduler. */
};

void efforts_note(struct efforts *efforts, const struct effort *effort);
/* After the timeline's report. */
void efforts_report(struct efforts *efforts, struct results *results);
void efforts_free(struct efforts *efforts);
