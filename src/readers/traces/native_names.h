/* Decides what becomes of the columns that a mapping does not name. */
#pragma once

#include "readers/traces/mapping.h"

/* Adds to the mapping the columns that have the names of native ones, and notes in it which those are and which
 * columns stay unread. A column whose name often means something else is marked as doubtful. */
void native_names_adopt(struct read_context *in, struct mapping *mapping, const struct source *source);

/* Refuses a row that fills a doubtful column, with a hint on how to say what the column means. */
void native_names_refuse_doubtful(const struct mapping *mapping, const struct table_row *row, int target);
