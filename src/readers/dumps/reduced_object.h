/* Copies Kubernetes objects with only the fields that podsim reads, so that they can be kept and written out again. */
#pragma once

#include "model/read_context.h"

/* Reduces an object of any kind that podsim reads, except Node and Pod. */
struct doc *object_reduce(struct arena *arena, const struct doc *object, const char *kind, struct error *err);

/* Like object_reduce, but it copies an object whole if a module has its own table of that kind's fields. */
struct doc *object_keep(struct read_context *in, struct arena *arena, const struct doc *object, const char *kind);

/* Copies a pod or a template that came from pod_doc_reduce, without the keys that podsim added to it. The copy is in
 * the form that Kubernetes would write. */
struct doc *pod_doc_restore(struct arena *arena, const struct doc *reduced);

/* Copies only as much of a finished pod as is needed to show its owner and its run time. */
struct doc *finished_pod_reduce(struct arena *arena, const struct doc *pod);
