/* Which rows of a trace make up one job. */
#pragma once

#include "model/workload.h"

/* Ties the rows that `after` or a gang connects, in the order of their times. One row stands for each job when --load
 * draws its copies, and this way the same row does however the file was sorted. A generated row stands for itself even
 * in a gang, so the rows of the streams named in `generated` are not tied to anything. */
void jobs_tie_in_time_order(struct workload *workload, symbol_list generated);
