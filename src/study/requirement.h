/* A requirement is a bound on a metric, such as wait_p99_s<=30. Users give them with --require. */
#pragma once

#include "study/statistics.h"

struct metric_requirement {
    const char *text;
    enum metric metric;
    bool is_upper, is_strict;
    double bound;
    /* If set, the requirement also fails when any pod is unserved, such as a preemption victim that never runs
     * again. */
    bool forbids_unserved;
};

typedef LIST(struct metric_requirement) requirement_list;

/* Looks up a metric by name. Returns METRIC_NONE, with an error, if there is none. */
enum metric metric_read(const char *name, struct where where, struct error *err);

/* Parses a list of texts such as "wait_p99_s<=30". */
requirement_list requirements_parse(struct arena *arena, const struct doc *texts, struct error *err);

/* Whether adding nodes makes the requirement harder to meet, as with an upper bound on cost. */
bool requirement_is_harder_with_nodes(const struct metric_requirement *requirement);

/* Reports that the metric has no value in this scenario, with a hint on what it needs. */
void metric_refuse_unknown(enum metric metric, struct error *err);

/* Whether one value is within the bound. NaN never is. */
bool requirement_accepts(const struct metric_requirement *requirement, double value);

/* Whether the metric is unknown because the scenario does not define it, and not because pods went unserved. */
bool variant_lacks_metric(const struct stored_variant *variant, enum metric metric);

/* A reason why a variant fails a requirement whatever the metric's value is. */
enum requirement_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_SILENT_EXTENDER,
    OBSTACLE_REFUSED,
    OBSTACLE_UNSERVED,
    OBSTACLE_UNRECOVERED,
    OBSTACLE_NOTHING_PLACED
};
enum requirement_obstacle requirement_obstacle_of(const struct metric_requirement *requirement,
                                                  const struct stored_variant *variant);

/* Describes the obstacle as a clause for a message. The text lasts until the end of the enclosing block. */
#define OBSTACLE_TEXT(obstacle, variant) requirement_obstacle_text(obstacle, variant, (char[ERROR_TEXT_BYTES]){0})
const char *requirement_obstacle_text(enum requirement_obstacle obstacle, const struct stored_variant *variant,
                                      char *buffer);

/* Whether the requirement says how much work may go unserved, as pods_unserved_share<=1% does. */
bool requirement_allows_unserved(const struct metric_requirement *requirement);

/* Whether the variant's whole confidence interval over its seeds is within the bound, and there is no obstacle. With
 * one seed there is no interval, so the mean is used. */
bool requirement_is_met(const struct metric_requirement *requirement, const struct stored_variant *variant);

/* Returns NULL if the variant meets all the requirements. */
const struct metric_requirement *requirements_first_unmet(requirement_list requirements,
                                                          const struct stored_variant *variant);

/* Writes the requirements into an experiment's answer, so that `merge` and `report` can check them later. */
void requirements_put(struct json *json, requirement_list requirements);

/* Reads back what requirements_put wrote. The list is empty if this version of podsim cannot parse it. */
requirement_list requirements_of(struct arena *arena, const struct experiment *experiment);
