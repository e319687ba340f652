/* Variants against their baseline. An empty choice of metrics stands for the headline ones. */
#pragma once

#include "present/article.h"
#include "present/headline.h"
#include "study/statistics.h"

void comparison_write(struct article *article, const struct experiment *experiment, const struct metric_choice *chosen);

/* Without the title and the verdicts. */
void comparison_write_evidence(struct article *article, const struct experiment *experiment,
                               const struct metric_choice *chosen);

void comparison_write_tables(struct article *article, const struct experiment *experiment,
                             const struct metric_choice *shown, enum replication replication);

void comparison_print_json(const struct experiment *experiment, FILE *out);
