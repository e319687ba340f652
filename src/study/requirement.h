/* A limit on a metric, such as wait_p99_s<=30. */
#pragma once

#include "study/statistics.h"

struct limit {
    const char *text;
    enum metric metric;
    bool is_upper, is_strict;
    double bound;
};

typedef LIST(struct limit) limit_list;

/* METRIC_COUNT on an error. */
enum metric metric_read(const char *name, struct where where, struct error *err);
/* From a list of texts. */
limit_list limits_read(struct arena *arena, const struct doc *texts, struct error *err);

/* An unknown value meets no limit. */
bool limit_holds(const struct limit *limit, double value);
/* The end of the interval that is nearer to breaking the limit; the mean if there is no interval. */
double limit_worst_case(const struct limit *limit, struct interval interval);
/* The first limit that the variant's interval over its seeds does not meet, or NULL. */
const struct limit *limits_first_unmet(limit_list limits, const struct stored_variant *variant);
