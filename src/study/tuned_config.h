#pragma once

#include "study/experiment_runner.h"

/* The variant's scheduler configuration as a file to deploy, under a comment that gives the verdict and the changes.
 * The notices say what stands between the file and a real cluster. The caller frees the text. */
char *tuned_config_text(const struct variant *tuned, const char *verdict, struct warnings *warnings);
