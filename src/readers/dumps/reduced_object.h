/* An object cut down to what podsim reads of it, for writing it out again. */
#pragma once

#include "model/read_context.h"

/* For any kind that is used but Node and Pod. */
struct doc *object_reduce(struct arena *arena, const struct doc *object, const char *kind, struct error *err);

/* A pod or a template from pod_doc_reduce, as Kubernetes would write it. */
struct doc *pod_doc_restore(struct arena *arena, const struct doc *reduced);

/* As much of a finished pod as shows its run time. */
struct doc *finished_pod_reduce(struct arena *arena, const struct doc *pod);
