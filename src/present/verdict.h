/* Puts the findings of a comparison into sentences. */
#pragma once

#include "present/headline.h"
#include "present/report.h"
#include "study/statistics.h"

/* Up to this many variants are described one by one. With more, the results are described metric by metric. */
enum { FEW_VARIANTS = 4 };

void verdicts_write(struct report *report, const struct experiment *experiment, const struct metric_choice *shown);

/* Returns a sentence that compares the monthly cost of two variants, or NULL if the costs are equal or not
 * comparable. The caller frees it. */
char *verdict_on_cost(const struct experiment *experiment, const struct stored_variant *variant,
                      const struct stored_variant *baseline);

/* Given the number of findings of each kind, returns clauses such as "; not comparable: 2" for those that are not
 * comparable or not clear across slices. The caller frees the text. */
char *verdict_count_others(const size_t findings[FINDING_COUNT]);
