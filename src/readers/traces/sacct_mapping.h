/* The bundled mapping for the exports of Slurm's sacct. It is code and not a file in mappings/, because an export may
 * have any choice of fields, and the same fact may be in any of several. */
#pragma once

#include "readers/traces/mapping.h"

#define SACCT_MAPPING_NAME "sacct"

/* Returns whether the source is an export of sacct. `is_expected` means that the user has named this mapping, and then
 * any one of sacct's fields is enough. */
bool sacct_recognises(const struct source *source, bool is_expected);

/* Adds the export's fields to a mapping, and makes it read their values as Slurm means them. With `fills_in`, each
 * native column that the mapping does not name is taken from the fields that suit it. This also calls
 * native_names_adopt. */
void sacct_extend_mapping(struct read_context *in, struct mapping *mapping, const struct source *source, bool fills_in);
