/* NodeResourcesFit's three scoring strategies. */
#pragma once

#include "plugins/resources/scored_resources.h"
#include "sched/fast/hooks.h"

enum fit_strategy { LEAST_ALLOCATED, MOST_ALLOCATED, REQUESTED_TO_CAPACITY_RATIO };

struct fit_scoring {
    enum fit_strategy strategy;
    scored_resources resources;
    int32_t shape[SCORE_MAX + 1]; /* The score at each percentage of use. */
};

struct fit_scoring fit_scoring_read(struct read_context *in, const struct doc *strategy);

int64_t fit_score(const struct fit_scoring *scoring, const struct pod *pod, const struct node *node);

/* The score_batch hook of sched/fast/hooks.h. */
bool fit_score_batch(const struct fit_scoring *scoring, const struct cycle *cycle, struct span span, int32_t weight,
                     int32_t *totals);
