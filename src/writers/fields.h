/* The allowlist of fields for each kind of object that podsim reads. `podsim convert` writes these fields and no
 * others. */
#pragma once

#include "readers/dumps/field_table.h"

#define ANNOTATION_AVOID_PODS "scheduler.alpha.kubernetes.io/preferAvoidPods"

/* Returns the table of a kind's top-level fields, or NULL for a kind that podsim does not read. */
const struct field *fields_of_kind(const char *kind);

/* Finds a key in a table. Returns NULL if podsim does not read that key. */
const struct field *fields_find(const struct field *fields, const char *key);
