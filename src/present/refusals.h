/* Says which workloads the API server refused pods to, and why. */
#pragma once

#include "present/report.h"
#include "store/experiment.h"
#include "text/json_writer.h"

/* Adds the sentences for the run. `prefix` begins the first of them, and may be empty. */
void refusals_write(struct report *report, const struct stored_run *run, const char *prefix);
/* Writes the list `refused`. */
void refusals_put(struct json *json, const struct stored_run *run);
