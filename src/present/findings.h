/* Presents the results of any experiment, in the form that suits the command that made it. */
#pragma once

#include "present/headline.h"
#include "present/report.h"

/* Writes the summary of a single run, a comparison, or the answer of `tune` or `capacity`. */
void findings_write(struct report *report, const struct experiment *experiment, const struct metric_choice *chosen);

/* Prints what findings_write writes, and where the results are saved. */
void findings_print(const struct experiment *experiment, const struct metric_choice *chosen, FILE *out);

/* Prints the stored answer of `tune` or `capacity` as JSON. */
void findings_print_answer(const struct experiment *experiment, FILE *out);
