/* The documents of the files that are applied, as an API server would receive them. */
#pragma once

#include "readers/overlay/overlay.h"

typedef VEC(struct doc *) applied_documents;

/* Reads the documents into `arena`, and gives each its namespace. Of two with the same name, the later one counts.
 * `objects` is the cluster that they are for. The caller frees the array. */
applied_documents applied_documents_read(struct read_context *in, struct arena *arena, struct overlay_request request,
                                         const struct objects *objects);
