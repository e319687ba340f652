/* A limit on a metric, such as wait_p99_s<=30. */
#pragma once

#include "study/statistics.h"

struct limit {
    const char *text;
    enum metric metric;
    bool is_upper, is_strict;
    double bound;
    bool forbids_unserved; /* It is also unmet if any pod is unserved, such as a victim that never runs again. */
};

typedef LIST(struct limit) limit_list;

/* METRIC_NONE on an error. */
enum metric metric_read(const char *name, struct where where, struct error *err);
/* From a list of texts. */
limit_list limits_read(struct arena *arena, const struct doc *texts, struct error *err);

/* Whether it is one that more nodes make harder to meet, such as a limit on cost. */
bool limit_falls_with_nodes(const struct limit *limit);
/* Says what the metric needs in order to be known. */
void metric_refuse_unknown(enum metric metric, struct error *err);
/* An unknown value meets no limit. */
bool limit_holds(const struct limit *limit, double value);
/* Whether the scenario gives the metric no value, and that is not for want of serving its pods. */
bool variant_lacks_metric(const struct stored_variant *variant, enum metric metric);

/* What keeps a variant from meeting a limit, whatever its figure says. */
enum limit_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_SILENT_EXTENDER,
    OBSTACLE_UNSERVED,
    OBSTACLE_UNRECOVERED,
    OBSTACLE_NOTHING_PLACED
};
enum limit_obstacle limit_obstacle_of(const struct limit *limit, const struct stored_variant *variant);
/* A clause, which lasts until the end of the enclosing block. */
#define OBSTACLE_TEXT(obstacle, variant) limit_obstacle_text(obstacle, variant, (char[ERROR_TEXT_BYTES]){0})
const char *limit_obstacle_text(enum limit_obstacle obstacle, const struct stored_variant *variant, char *buffer);

/* Whether the user says with it how much may go unserved. */
bool limit_allows_unserved(const struct limit *limit);
/* Whether the variant's whole interval over its seeds meets the limit, or its mean if there is no interval. */
bool limit_is_met(const struct limit *limit, const struct stored_variant *variant);

/* NULL if it meets them all. */
const struct limit *limits_first_unmet(limit_list limits, const struct stored_variant *variant);

/* An experiment's answer keeps its limits, for whoever merges or reports it. */
void limits_put(struct json *json, limit_list limits);
limit_list limits_of(struct arena *arena, const struct experiment *experiment);
