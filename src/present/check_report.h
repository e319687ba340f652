/* The output of `podsim check`: what podsim understood of its inputs, as a report or as JSON. */
#pragma once

#include <stdio.h>

#include "present/report.h"
#include "study/inventory.h"

void check_report_write(struct report *report, const struct inventory *inventory);
void check_report_print_json(const struct inventory *inventory, FILE *out);

/* Returns the kubectl command that fetches the missing kinds of object, or NULL if none is missing. The caller frees
 * it. */
char *check_report_fetch_line(const struct inventory *inventory);

/* Writes the part of the report that describes the trace. */
void check_report_write_trace(struct report *report, const struct inventory *inventory);
