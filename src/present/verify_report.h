/* The output of `podsim verify`: how far podsim agrees with a recording, as a report or as JSON. */
#pragma once

#include <stdio.h>

#include "present/report.h"
#include "sim/verification.h"

void verify_report_write(struct report *report, const struct verification *verification, size_t max_shown);
void verify_report_print_json(const struct verification *found, FILE *out);
