/* The summary of a single run, as a report or as JSON. */
#pragma once

#include "present/report.h"
#include "store/experiment.h"

void summary_write(struct report *report, const struct experiment *experiment, const struct stored_variant *variant,
                   const struct stored_run *run);
/* `change` is what a what-if changed, or NULL. */
void summary_print_json(struct store *store, const struct stored_variant *variant, const struct stored_run *run,
                        const struct doc *change, FILE *out);
