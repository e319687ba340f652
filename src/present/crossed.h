/* Presents an experiment in which several variants are crossed with a sweep, so that each runs at every point of the
 * sweep. Each variant is then also compared with the first variant at the same swept values. */
#pragma once

#include "present/headline.h"
#include "present/report.h"

/* Writes a verdict for each variant and metric, and returns whether it wrote any. It writes none if the experiment
 * is not crossed. */
bool crossed_write_verdicts(struct report *report, const struct experiment *experiment,
                            const struct metric_choice *shown);

/* Writes a table of differences for each metric, or nothing if the experiment is not crossed. */
void crossed_write_tables(struct report *report, const struct experiment *experiment,
                          const struct metric_choice *shown);
