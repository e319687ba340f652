/* Makes a copy of an object that is safe to give away. The copy has only the fields listed in writers/fields.c, and its
 * names are replaced with aliases if those are in use. */
#pragma once

#include "writers/aliases.h"

/* Returns the copy, in `arena`. The object's kind must be one that podsim reads. */
struct doc *redact_object(struct aliases *aliases, struct arena *arena, const struct doc *object);
