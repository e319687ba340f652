/* Writes the scheduler configuration that `tune` and `verify` save with --out-config. */
#pragma once

#include "study/experiment_runner.h"

/* Returns the variant's scheduler configuration as YAML to deploy, under a comment that has the heading and the
 * changes. It adds a warning for whatever would not carry over to a real cluster. If `scheduler_name` is not NULL,
 * the configuration is for a second scheduler of that name. The caller frees the text. */
char *tuned_config_text(const struct variant *tuned, const char *heading, const char *scheduler_name,
                        struct warnings *warnings);

/* Sets an error unless a second scheduler can use this name, both for its profile and for its Lease. */
void tuned_config_check_name(const struct doc *name, struct error *err);
