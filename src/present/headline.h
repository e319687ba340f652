/* Which of the many metrics to show when the user has named none. */
#pragma once

#include "store/experiment.h"

struct metric_choice {
    enum metric items[METRIC_LIMIT];
    size_t count;
};

/* Does nothing if it is there already. */
void metric_choice_add(struct metric_choice *choice, enum metric metric);

/* If the choice has a wait or a completion figure, adds the pods that some variant left unserved. */
void metric_choice_add_unserved(struct metric_choice *choice, const struct experiment *experiment);
struct metric_choice all_metrics(void);

/* Whether the variants' means differ. */
bool metric_varies(const struct experiment *experiment, enum metric metric);

/* The most telling first: what a search aimed at, then the usual ones that are not zero or unknown throughout. */
struct metric_choice headline_metrics(const struct experiment *experiment);

/* The first `most` of those, with the ones in which the variants differ put first. */
struct metric_choice leading_metrics(const struct experiment *experiment, size_t most);

/* What packing puts at risk, where the experiment has any of it. */
struct metric_choice risk_metrics(const struct experiment *experiment);
