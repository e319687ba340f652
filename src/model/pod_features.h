/* The fields of a pod that older versions of Kubernetes accept and ignore. */
#pragma once

#include "model/read_context.h"

/* Returns a reduced pod document without the fields that the catalog's version ignores. It is the document itself if
 * it has none of them, and otherwise a copy in the arena. */
const struct doc *pod_without_ignored_fields(struct read_context *in, struct arena *arena, const struct doc *pod);
