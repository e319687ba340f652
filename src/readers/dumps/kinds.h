/* Which kinds of object podsim reads, and how it tells them apart. */
#pragma once

#include "text/doc.h"

/* NULL-terminated. */
extern const char *const workload_kinds[];

/* The object's own or, as some tools leave it out, the one that its fields suggest; "" if they suggest none. */
const char *kind_of(const struct doc *object);

/* Whether it bears on scheduling. A kind that is one slip away from such a one is an error. */
bool kind_is_used(const struct doc *object, const char *kind, struct error *err);

/* The template of its pods, or NULL. */
const struct doc *template_of(const struct doc *object, const char *kind);
