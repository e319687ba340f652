/* Chooses which of the many metrics to show when the user has named none. */
#pragma once

#include "store/experiment.h"

struct metric_choice {
    enum metric items[METRIC_LIMIT];
    size_t count;
};

/* Does nothing if the metric is in the choice already, or is METRIC_NONE. */
void metric_choice_add(struct metric_choice *choice, enum metric metric);

/* A wait or a completion time can look good because pods went unserved. If the choice has such a metric, this adds
 * the count of unserved pods if any variant has some, and that of unplaceable pods if it varies. */
void metric_choice_add_unserved(struct metric_choice *choice, const struct experiment *experiment);
struct metric_choice all_metrics(void);

/* Whether the variants' means differ. */
bool metric_varies(const struct experiment *experiment, enum metric metric);

/* Returns the metrics with the most telling first: those that a search or a requirement names, and then the usual
 * ones that are not zero or unknown throughout. */
struct metric_choice headline_metrics(const struct experiment *experiment);

/* Returns at most `max_count` of the headline metrics. Those in which the variants differ come first. */
struct metric_choice leading_metrics(const struct experiment *experiment, size_t max_count);

/* Returns the metrics that show the risks of tight packing, as far as the experiment has them. */
struct metric_choice risk_metrics(const struct experiment *experiment);
