/* The bundled mapping for the exports of Slurm's sacct. It is code and not a file in mappings/, because an export may
 * have any choice of fields, and the same fact may be in any of several. */
#pragma once

#include "readers/traces/mapping.h"

#define SACCT_MAPPING_NAME "sacct"

/* `is_expected` means that the user has named this mapping, so that any of the fields is enough. */
bool sacct_recognises(const struct source *source, bool is_expected);

/* Adds the export's fields to a mapping, and makes it read their values as Slurm means them. With `fills_in`, the
 * native columns that the mapping does not name get the fields that suit them. This does the work of native_names_adopt
 * too. */
void sacct_extend_mapping(struct read_context *in, struct mapping *mapping, const struct source *source, bool fills_in);
