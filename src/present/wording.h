/* Numbers as people read them. */
#pragma once

#include <glib.h>

#include "results/results.h"
#include "store/experiment.h"

struct words {
    char text[128];
};

/* Long text is cut. */
struct words words_of(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Three significant digits, or a whole number with its thousands marked. */
struct words words_for_number(double number);

/* "1 pod", "8,152 pods". */
struct words words_for_count(double count, const char *noun);

struct words words_for_bytes(double bytes);
struct words words_for_value(enum unit unit, double value);
/* Puts "≥" before a figure that is only a lower bound. */
struct words words_as_bound(bool is_lower_bound, struct words figure);
/* With that mark where it is due. */
struct words words_for_metric(const struct metrics *metrics, enum metric metric);

/* The unit in which values up to `largest` read best. */
struct scale {
    double factor;
    const char *symbol;
};
struct scale scale_for(enum unit unit, double largest);
/* One for all of an experiment's variants. */
struct scale scale_of(const struct experiment *experiment, enum metric metric);

/* "23.6 ± 0.1", in one unit. A margin of NaN or 0 is left out. */
struct words words_for_mean(enum unit unit, double mean, double margin);
struct words words_in_scale(struct scale scale, double mean, double margin);
/* The same with a sign; a change in a share is in percentage points. */
struct words words_for_change(struct scale scale, double change, double margin);

/* The metric's label as it reads within a sentence. */
struct words words_for_label(enum metric metric);

/* "Mean wait (min)". */
struct words words_for_heading(enum metric metric, struct scale scale);

/* Scenario keys without the stems that they share: "Fit=2, load=1.2". The caller frees it. */
char *shorten_keys(const char *text);

/* The variant's name without its swept values. The caller frees it. */
char *variant_stem(const struct stored_variant *variant);

/* The variant's name with its swept keys shortened, and without the key `left_out`, which may be NULL. The caller frees
 * it. */
char *variant_label(const struct stored_variant *variant, const char *left_out);

/* "a, b and c". The caller frees it. */
char *join_in_prose(const GPtrArray *items);

/* A sentence on why policies cannot show their worth in this run, or NULL if they can. The caller frees it. */
char *remark_on_load(const struct metrics *metrics);
