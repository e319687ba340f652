/* Completion times and slowdowns by the jobs' size and length. */
#pragma once

#include "present/article.h"
#include "store/experiment.h"

/* Writes nothing unless the workload has jobs of several pods. */
void job_tables_write(struct article *article, const struct experiment *experiment);
