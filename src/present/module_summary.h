/* The parts of a run's summary that the modules' tables declare. */
#pragma once

#include "present/report.h"
#include "results/results.h"

/* Adds the line of each module that did something in the run. */
void module_summary_add_facts(struct sheet *sheet, const struct metrics *metrics);
/* Adds a table for each module that was compared with the same run without it. */
void module_summary_add_baselines(struct report *report, const struct metrics *metrics);
