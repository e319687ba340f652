/* Presents the answers of `podsim capacity`, from the JSON that is stored with their experiments. */
#pragma once

#include "present/report.h"
#include "store/experiment.h"

void answer_write_fit(struct report *report, const struct experiment *experiment);
void answer_write_size(struct report *report, const struct experiment *experiment);
void answer_write_headroom(struct report *report, const struct experiment *experiment);
void answer_write_survival(struct report *report, const struct experiment *experiment);

/* Adds the table of today's cluster against the answer that only a page has. The report of a size has its own. */
void answer_add_overview(struct report *report, const struct doc *answer);

/* The parts of a size's report: what it saves; the change of each pool, and the risk; and the cheapest types. */
void answer_add_saving(struct report *report, const struct doc *answer);
void answer_add_changes(struct report *report, const struct doc *answer);
void answer_add_runners_up(struct report *report, const struct doc *answer);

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

/* Says in a clause who is down or stays short after the answer's losses. The caller frees the text. */
char *answer_describe_downtime(const struct doc *answer);

/* If `size` or `headroom` cannot tell whether its answer survives, says so, and how to find out. */
void answer_add_unknown(struct report *report, const struct doc *answer, const char *what);

/* Returns the value by which trials are ordered: the load, the number of nodes or, for several pools or types, the
 * monthly cost of those pools. */
double answer_place_of(const struct doc *answer, const struct doc *trial);

/* Whether the trials of a size differ only in one pool's number of nodes. */
bool answer_is_by_nodes(const struct doc *answer);

/* Whether some workload is still short of replicas when the run ends. */
bool loss_is_endless(const struct doc *loss);
