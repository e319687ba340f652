/* Formats numbers, metrics and variant names for people to read. */
#pragma once

#include <glib.h>

#include "results/results.h"
#include "store/experiment.h"

/* A short string that is returned by value, so that nobody has to free it. */
struct short_text {
    char text[128];
};

/* Formats like printf, and truncates text that is too long. */
struct short_text short_text_format(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Gives three significant digits, or a whole number with thousands separators. */
struct short_text humanize_number(double number);

/* Gives "1 pod" or "8,152 pods". */
struct short_text humanize_count(double count, const char *noun);

struct short_text humanize_bytes(double bytes);
struct short_text humanize_value(enum unit unit, double value);

/* Puts "≥" before the figure if it is only a lower bound. */
struct short_text mark_lower_bound(bool is_lower_bound, struct short_text figure);

/* Formats a run's metric in its unit, with "≥" if it is only a lower bound. */
struct short_text humanize_metric(const struct metrics *metrics, enum metric metric);

/* A unit for display: the factor that converts a value to it, and its symbol. */
struct scale {
    double factor;
    const char *symbol;
};

/* Returns the unit in which values up to `largest` read best. */
struct scale scale_for(enum unit unit, double largest);

/* Returns one unit that suits the metric in all of the experiment's variants. */
struct scale scale_of(const struct experiment *experiment, enum metric metric);

/* Gives "23.6 ± 0.1", with both numbers in a unit that suits the mean. A margin of NaN or 0 is left out. */
struct short_text humanize_mean(enum unit unit, double mean, double margin);

/* Like humanize_mean, but in the given unit. */
struct short_text humanize_in_scale(struct scale scale, double mean, double margin);

/* Like humanize_in_scale, but with a sign. A change in a share is given in percentage points. */
struct short_text humanize_change(struct scale scale, double change, double margin);

/* Gives the metric's label as it reads in the middle of a sentence. */
struct short_text humanize_label(enum metric metric);

/* Gives the metric's label with its unit, such as "Mean wait (min)". */
struct short_text humanize_heading(enum metric metric, struct scale scale);

/* Removes the common prefixes from the scenario keys in a text, which leaves "Fit=2, load=1.2", for example. The
 * caller frees the result. */
char *shorten_keys(const char *text);

/* Returns the variant's name without its swept values. The caller frees it. */
char *variant_stem(const struct stored_variant *variant);

/* Returns the variant's name with its swept keys shortened, and without the key `left_out`, which may be NULL. The
 * caller frees it. */
char *variant_label(const struct stored_variant *variant, const char *left_out);

/* Joins strings as "a, b and c". The caller frees the result. */
char *join_in_prose(const GPtrArray *items);

/* Returns a sentence on why this run's load cannot show a difference between policies, or NULL if it can. The caller
 * frees it. */
char *remark_on_load(const struct metrics *metrics);
