/* Finds which rows of a trace make up one job. */
#pragma once

#include "model/workload.h"

/* Links the rows that `after` or a gang connects into jobs, in the order of their times. When --load draws the copies
 * of a job, one of its rows stands for it. Linking in time order makes that the same row however the file was sorted.
 * The rows of the streams named in `generated` are not linked, because a generated row stands for itself even in a
 * gang. */
void jobs_link_in_time_order(struct workload *workload, symbol_list generated);
