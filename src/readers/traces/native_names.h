/* Handles the columns of a table that its mapping does not name. Those with the name of a native column are read as
 * that column, and the rest stay unread. */
#pragma once

#include "readers/traces/mapping.h"

/* Adds the columns that have native names to the mapping, and sets its `adopted_names` and `unread_names`. A column
 * whose name often means something else in other tables is marked as ambiguous. */
void native_names_adopt(struct read_context *in, struct mapping *mapping, const struct source *source);

/* Refuses a row that fills an ambiguous column, with a hint on how to say what the column means. */
void native_names_refuse_ambiguous(const struct mapping *mapping, const struct table_row *row, int target);
