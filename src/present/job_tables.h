/* Tables of completion times and slowdowns, broken down by the size and the length of the jobs. */
#pragma once

#include "present/report.h"
#include "store/experiment.h"

/* Writes nothing unless the workload has jobs of several pods. */
void job_tables_write(struct report *report, const struct experiment *experiment);
