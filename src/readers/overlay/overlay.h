/* Lays manifests over a cluster's objects as `kubectl apply` would, and takes objects out as `kubectl delete` would. */
#pragma once

#include "readers/load_context.h"
#include "world/object.h"

/* What a running world must do to follow a change to the objects. */
struct object_changes {
    VEC(struct object) deleted, applied; /* The values are in the catalog's arena. */
    bool has_supporting;                 /* Objects that are not in those lists changed too, such as claims. */
};

/* Applies the files or folders in `paths`, which is a setting. An object without a namespace goes into `namespace`,
 * which is a setting too, and may be NULL. */
struct overlay_request {
    const struct doc *paths, *namespace;
    bool skips_unknown;
    struct provenance *provenance;
};

/* Returns the request for these paths, with the scenario's settings for the rest. */
struct overlay_request overlay_request_read(const struct doc *settings, const struct doc *paths,
                                            struct provenance *provenance, struct error *err);

/* Both change `objects`, which must be the caller's own copy, and add to `changes`. */
void overlay_apply(struct read_context *in, struct overlay_request request, struct objects *objects,
                   struct object_changes *changes);
/* `name` is a setting that object_name_matches takes. Without a kind, it means a workload or else a pod. */
void overlay_delete(struct read_context *in, const struct doc *name, struct objects *objects,
                    struct object_changes *changes);

void object_changes_free(struct object_changes *changes);
