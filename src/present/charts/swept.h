/* The values that a sweep gave one key. */
#pragma once

#include "present/charts/chart.h"

struct swept_key {
    const char *name;
    struct words title;
    GPtrArray *values; /* As text: ascending if all are numbers or durations, and else as they came. */
    bool is_numeric;
};

/* `name` may be the key's last part, or NULL for the first swept key that is not `other`. Free it in any case. */
bool swept_key_find(const struct chart_request *request, const char *name, const char *other, struct swept_key *key,
                    struct error *err);
/* A duration counts in seconds. NAN for other text. */
double swept_number(const char *value);
void swept_key_free(struct swept_key *key);

/* The index of the variant's value. */
size_t swept_place(const struct swept_key *key, const struct stored_variant *variant);

/* With a tic for each value, evenly spaced. */
struct axis swept_axis(const struct swept_key *key);
