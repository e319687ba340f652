/* Which kinds of object podsim reads, and how it tells them apart. */
#pragma once

#include "model/objects.h"
#include "readers/dumps/field_table.h"

/* A kind of object that a module reads from the cluster's files. */
struct object_kind {
    const char *name;
    const char *group; /* The API group of a custom resource, such as "karpenter.sh". NULL for Kubernetes' own kinds. */
    /* The fields that the module reads, besides the name and the namespace. Only Kubernetes' own kinds, whose fields
     * are in writers/fields.c, may leave this out. */
    const struct field *fields;
    /* Adds the object to `objects`. Without this hook the document is kept whole in `objects->module_documents`, for
     * the module to read when it is configured. */
    void (*read)(struct read_context *in, struct objects *objects, const struct doc *object);
    bool is_cluster_wide; /* Its objects have no namespace. */
    /* For a kind of podsim's own, which holds what a module needs of some other objects, such as a program's flags. It
     * sees every object of the files, and returns the fields of a new object of this kind, or NULL. */
    struct doc *(*derive)(struct arena *arena, const struct doc *object, const char *kind);
};

/* Returns NULL unless a module reads this object, which is of this kind. */
const struct object_kind *module_kind_of(const struct catalog *catalog, const struct doc *object, const char *kind);

/* The kinds that have a pod template and a controller, with a NULL at the end. */
extern const char *const workload_kinds[];

/* Returns the object's kind. Some tools leave that out, and then this returns the kind that its fields suggest, or
 * "". */
const char *kind_of(const struct doc *object);

/* Whether the apiVersion is that of a custom resource, which may have the same kind as one of Kubernetes' own. */
bool is_custom_resource(const char *version);

/* Whether podsim reads a kind of this name in some API group, custom kinds aside. */
bool kind_name_is_known(const struct catalog *catalog, const char *kind);

/* Whether objects of this kind affect scheduling. In a hand-written object, a kind that looks like a typo of such a
 * kind is an error. */
bool kind_is_used(const struct catalog *catalog, const struct doc *object, const char *kind, struct error *err);

/* Whether the object is of a kind that podsim reads, and that has no namespace. */
bool kind_is_cluster_wide(const struct catalog *catalog, const struct doc *object);

/* Returns the object's pod template, or NULL. */
const struct doc *template_of(const struct doc *object, const char *kind);
