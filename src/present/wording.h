/* Numbers as people read them. */
#pragma once

#include "metrics/results.h"

struct words {
    char text[96];
};

/* Three significant digits, or a whole number with its thousands marked. */
struct words words_for_number(double number);

/* "1 pod", "8,152 pods". */
struct words words_for_count(double count, const char *noun);

struct words words_for_bytes(double bytes);
struct words words_for_value(enum unit unit, double value);
struct words words_for_metric(const struct metrics *metrics, enum metric metric);

/* A sentence on why policies cannot show their worth in this run, or NULL if they can. The caller frees it. */
char *remark_on_load(const struct metrics *metrics);
