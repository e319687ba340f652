#include "model/objects.h"

label_set objects_namespace_labels(struct catalog *catalog, const struct objects *objects, symbol namespace)
{
    const label_set *given = map_get(&objects->namespace_labels, (uintptr_t) namespace);
    return labels_with(&catalog->arena, given ? *given : (label_set){0},
                       catalog_intern(catalog, "kubernetes.io/metadata.name"), namespace);
}

void objects_free(struct objects *objects)
{
    vec_free(&objects->nodes);
    vec_free(&objects->pods);
    vec_free(&objects->templates);
    vec_free(&objects->groups);
    vec_free(&objects->budgets);
    map_free(&objects->namespace_labels);
    vec_free(&objects->admission.priority_classes);
    vec_free(&objects->admission.runtime_classes);
    vec_free(&objects->admission.limit_ranges);
    storage_free(&objects->storage);
}
