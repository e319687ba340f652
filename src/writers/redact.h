/* Makes a copy of an object that is safe to give away. The copy has only the fields listed in writers/fields.c or by a
 * module, and its names are replaced with aliases if those are in use. */
#pragma once

#include "model/catalog.h"
#include "writers/aliases.h"

/* Returns the copy, in `arena`. The object's kind must be one that podsim reads. */
struct doc *redact_object(const struct catalog *catalog, struct aliases *aliases, struct arena *arena,
                          const struct doc *object);
