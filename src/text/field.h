/* Reads typed values out of a document. A value that is absent or null gives the fallback, or NULL. A value of the
 * wrong type gives the fallback too, and sets an error that points at it. */
#pragma once

#include "text/doc.h"

const struct doc *field_map(const struct doc *value, struct error *err);
const struct doc *field_list(const struct doc *value, struct error *err);
const char *field_text(const struct doc *value, const char *fallback, struct error *err);
bool field_bool(const struct doc *value, bool fallback, struct error *err);
int64_t field_integer(const struct doc *value, int64_t fallback, int64_t min, int64_t max, struct error *err);
double field_number(const struct doc *value, double fallback, double min, double max, struct error *err);
int64_t field_duration_us(const struct doc *value, int64_t fallback, struct error *err);

/* Returns the index of the value among the NULL-terminated `choices`. */
int field_choice(const struct doc *value, int fallback, const char *const *choices, struct error *err);

/* Returns the value at `path`. It is an error if the map is there but lacks the value. */
const struct doc *field_required(const struct doc *map, const char *path, struct error *err);

/* Returns `map`, and sets an error for any key that is repeated or is not among the NULL-terminated `keys`. If
 * `keys` is NULL, any key is allowed. */
const struct doc *field_strict_map(const struct doc *map, const char *const *keys, struct error *err);
