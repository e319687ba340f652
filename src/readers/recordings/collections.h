/* A deletecollection request, which deletes all the pods of a namespace, or all the nodes, that its selectors match.
 * See Store.DeleteCollection in staging/src/k8s.io/apiserver/pkg/registry/generic/registry/store.go. */
#pragma once

#include "model/objects.h"
#include "model/recording.h"

struct collection {
    struct selector labels, fields; /* Each is the null selector if the request has none. */
    const char *unknown_field;      /* A field that it selects by and that podsim does not keep, or NULL. */
    struct where where;
};

/* Reads the selectors in the request's URI. The result is in the catalog's arena. */
const struct collection *collection_read(struct read_context *in, const struct doc *event);

/* Returns whether podsim can tell what the request deletes. If not, it sets an error, or with --skip-unknown warns. */
bool collection_is_understood(struct read_context *in, const struct objects *objects,
                              const struct collection *collection);

/* `spec` is the pod's present one, and `is_running` says whether its phase has reached Running. */
bool collection_has_pod(const struct collection *collection, const struct recorded_pod *pod,
                        const struct pod_spec *spec, bool is_running);
bool collection_has_node(const struct collection *collection, const struct node_spec *node);
