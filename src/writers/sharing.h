/* Makes an object fit to be given away: it keeps only the fields in writers/fields.c, under aliases if those are used.
 */
#pragma once

#include "writers/aliases.h"

/* The copy is in `arena`. The object's kind must be one that podsim reads. */
struct doc *object_for_sharing(struct aliases *aliases, struct arena *arena, const struct doc *object);
