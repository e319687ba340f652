/* The output of `podsim verify`: how far podsim agrees with a recording, as a report or as JSON. */
#pragma once

#include <stdio.h>

#include "present/article.h"
#include "sim/verification.h"

void verify_report_write(struct article *article, const struct verification *verification, size_t max_shown);
void verify_report_print_json(const struct verification *found, FILE *out);
