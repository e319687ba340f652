/* Which kinds of object podsim reads, and how it tells them apart. */
#pragma once

#include "model/objects.h"

/* A kind of object that a module reads from the cluster's files. */
struct object_kind {
    const char *name;
    const char *group; /* The API group of a custom resource, such as "karpenter.sh". NULL for Kubernetes' own kinds. */
    /* Adds the object to `objects`. Without this hook the document is kept whole in `objects->module_documents`, for
     * the module to read when it is configured. */
    void (*read)(struct read_context *in, struct objects *objects, const struct doc *object);
};

/* Returns NULL unless a module reads this object, which is of this kind. */
const struct object_kind *module_kind_of(const struct catalog *catalog, const struct doc *object, const char *kind);

/* NULL-terminated. */
extern const char *const workload_kinds[];

/* The object's own or, as some tools leave it out, the one that its fields suggest; "" if they suggest none. */
const char *kind_of(const struct doc *object);

/* Whether it bears on scheduling. A kind that is one slip away from such a one is an error. */
bool kind_is_used(const struct catalog *catalog, const struct doc *object, const char *kind, struct error *err);

/* The template of its pods, or NULL. */
const struct doc *template_of(const struct doc *object, const char *kind);
