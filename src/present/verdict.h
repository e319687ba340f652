/* A comparison's findings in sentences. */
#pragma once

#include "present/article.h"
#include "present/headline.h"

/* Up to this many variants are gone through one by one; more, metric by metric. */
enum { FEW_VARIANTS = 4 };

void verdicts_write(struct article *article, const struct experiment *experiment, const struct metric_choice *shown);
