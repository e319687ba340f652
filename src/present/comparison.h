/* Presents an experiment's variants against its baseline. Where `chosen` is empty, the headline metrics are shown. */
#pragma once

#include "present/headline.h"
#include "present/report.h"
#include "study/statistics.h"

void comparison_write(struct report *report, const struct experiment *experiment, const struct metric_choice *chosen);

/* Writes the tables and remarks of comparison_write, without the title and the verdicts. */
void comparison_write_details(struct report *report, const struct experiment *experiment,
                              const struct metric_choice *chosen);

/* Writes a table for each variant or, if there are more than FEW_VARIANTS, for each metric. */
void comparison_write_tables(struct report *report, const struct experiment *experiment,
                             const struct metric_choice *shown, enum replication replication);

void comparison_print_json(const struct experiment *experiment, FILE *out);
