/* Tables of completion times and slowdowns, broken down by the size and the length of the jobs. */
#pragma once

#include "present/article.h"
#include "store/experiment.h"

/* Writes nothing unless the workload has jobs of several pods. */
void job_tables_write(struct article *article, const struct experiment *experiment);
