/* Writes the scheduler configuration that `podsim tune --out-config` saves. */
#pragma once

#include "study/experiment_runner.h"

/* Returns the variant's scheduler configuration as YAML to deploy, under a comment that gives the verdict and the
 * changes. It adds a warning for whatever would not carry over to a real cluster. The caller frees the text. */
char *tuned_config_text(const struct variant *tuned, const char *verdict, struct warnings *warnings);
