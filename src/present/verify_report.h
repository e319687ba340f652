/* The output of `podsim verify`: how far podsim agrees with a recording, as a report or as JSON. */
#pragma once

#include <stdio.h>

#include "present/report.h"
#include "study/inference/match.h"

struct verified {
    struct verification found;
    struct inference inference;
    bool is_inferred; /* `found` is for the inference's result, and not for the given configuration. */
};

void verify_report_write(struct report *report, const struct verified *verified, size_t max_shown);
void verify_report_print_json(const struct verified *verified, FILE *out);
