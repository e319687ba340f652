/* Everything that a module's file needs. The module's table itself, struct module, is described in world/module.h. */
#pragma once

#include "readers/dumps/kinds.h"
#include "readers/load_context.h"
#include "results/results.h"
#include "text/keys.h"
#include "world/world.h"

struct loaded_workload;

/* What a module's hooks get while a scenario is loaded. */
struct module_loading {
    struct read_context *in;    /* For errors and warnings. Its catalog's arena lasts as long as the scenario. */
    const struct doc *document; /* The whole scenario, with the command line's flags laid over it. */
    struct scenario *scenario;  /* As far as it has been loaded. */
    const struct loaded_workload *workload;
};

/* A metric of a module. The module sets its value in its `report` hook, unless one of the later members says how podsim
 * can work it out. If the module does not run, the value is 0, or unknown for a baseline. */
struct module_metric {
    struct metric_info info;
    /* The metric adds up the changes in the logged events of this type, for the window and for each slice. */
    const struct logged_event_type *counts;
    /* The metric is the value that the metric of this name has when the scenario runs without the module. */
    const char *baseline_of;
    const char *baseline_label; /* Its row in the summary's table of results with and without the module. */
};

/* Refuses a scenario whose few lines stand for more events than a run could get through. `setting` may be NULL. */
static inline void check_run_size(struct read_context *in, const struct doc *setting, double count, double limit,
                                  const char *what, const char *hint)
{
    if (count > limit)
        error_at(in->err, setting ? setting->where : (struct where){0}, hint,
                 "about %.2g %s would be past the limit of %.0f", count, what, limit);
}
