/* Presents the answers of `podsim capacity`, from the JSON that is stored with their experiments. */
#pragma once

#include "present/report.h"
#include "store/experiment.h"

void answer_write_fit(struct report *report, const struct experiment *experiment);
void answer_write_size(struct report *report, const struct experiment *experiment);
void answer_write_headroom(struct report *report, const struct experiment *experiment);
void answer_write_survival(struct report *report, const struct experiment *experiment);

/* The functions below are shared by the answers and their charts. */

/* Describes the requirements and the losses to survive. The caller frees the text. */
char *answer_targets(const struct doc *answer);

/* Adds a table of the trials: for `size` those at the answer's own load, and for `headroom` all. If there are many,
 * it keeps those nearest to the answer. */
void answer_add_trials(struct report *report, const struct doc *answer);

/* Says which peak of the CronJobs the answer holds, and what was assumed about them. */
void answer_add_cron_jobs(struct report *report, const struct doc *answer);

/* Adds a table of the workloads that each loss lists under `key`, which is "short" or "stuck". */
void answer_add_workloads(struct report *report, const struct doc *losses, const char *key, const char *heading);

/* Returns the value by which trials are ordered: the load, the number of nodes or, for a mix of pools, the cost. */
double answer_place_of(const struct doc *answer, const struct doc *trial);

/* Whether some workload is still short of replicas when the run ends. */
bool loss_is_endless(const struct doc *loss);
