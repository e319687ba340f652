/* The values that a sweep gave one key, for use as an axis. */
#pragma once

#include "present/charts/chart.h"

struct swept_key {
    const char *name;
    struct short_text title;
    /* The values as text. They ascend if all are numbers or durations, and are otherwise in the sweep's order. */
    GPtrArray *values;
    bool is_numeric;
};

/* Finds the swept key called `name`, which may be only the key's last part. If `name` is NULL, it finds the first
 * swept key that is not `other`. Free the key whether or not this succeeds. */
bool swept_key_find(const struct chart_request *request, const char *name, const char *other, struct swept_key *key,
                    struct error *err);

/* Parses a number, or a duration as seconds. Returns NaN for any other text. */
double swept_number(const char *value);
void swept_key_free(struct swept_key *key);

/* Returns the index of the variant's value among the key's values. */
size_t swept_place(const struct swept_key *key, const struct stored_variant *variant);

/* Returns an axis on which the values are evenly spaced. */
struct axis swept_axis(const struct swept_key *key);
