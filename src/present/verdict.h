/* A comparison's findings in sentences. */
#pragma once

#include "present/article.h"
#include "present/headline.h"
#include "study/statistics.h"

/* Up to this many variants are gone through one by one; more, metric by metric. */
enum { FEW_VARIANTS = 4 };

void verdicts_write(struct article *article, const struct experiment *experiment, const struct metric_choice *shown);

/* The sentence on what a variant costs by the month beside another; NULL if they cost the same. The caller frees it. */
char *verdict_on_cost(const struct experiment *experiment, const struct stored_variant *variant,
                      const struct stored_variant *baseline);
/* The clauses for the findings that are neither better nor worse for a reason. The caller frees them. */
char *verdict_count_others(const size_t findings[FINDING_COUNT]);
