/* Where several variants are crossed with a sweep, each is also set against the first at the same swept values. */
#pragma once

#include "present/article.h"
#include "present/headline.h"

/* These write nothing unless the variants are crossed with a sweep. The first returns whether it wrote. */
bool crossed_write_verdicts(struct article *article, const struct experiment *experiment,
                            const struct metric_choice *shown);
void crossed_write_tables(struct article *article, const struct experiment *experiment,
                          const struct metric_choice *shown);
