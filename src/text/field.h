/* Typed values out of a document. Absent or null gives the fallback. A value of the wrong type gives the fallback too,
 * and an error that points at it. */
#pragma once

#include "text/doc.h"

const struct doc *field_map(const struct doc *value, struct error *err);
const struct doc *field_list(const struct doc *value, struct error *err);
const char *field_text(const struct doc *value, const char *fallback, struct error *err);
bool field_bool(const struct doc *value, bool fallback, struct error *err);
int64_t field_integer(const struct doc *value, int64_t fallback, int64_t least, int64_t most, struct error *err);
double field_number(const struct doc *value, double fallback, double least, double most, struct error *err);
int64_t field_duration_us(const struct doc *value, int64_t fallback, struct error *err);

/* The index of the value among the NULL-terminated `choices`. */
int field_choice(const struct doc *value, int fallback, const char *const *choices, struct error *err);

/* The value at `path`; if there is none, an error. */
const struct doc *field_required(const struct doc *map, const char *path, struct error *err);

/* `map`, after refusing any key that is repeated, or is not among the NULL-terminated `keys` (NULL allows any). */
const struct doc *field_strict_map(const struct doc *map, const char *const *keys, struct error *err);
