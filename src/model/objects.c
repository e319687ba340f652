/* Looks up, copies and frees the cluster's objects. */
#include "model/objects.h"

struct object_name object_name_read(struct read_context *in, const struct doc *object, const char *kind)
{
    return (struct object_name){catalog_intern(in->catalog, kind), read_namespace(in, object),
                                read_symbol(in, doc_at(object, "metadata.name"))};
}

label_set objects_namespace_labels(struct catalog *catalog, const struct objects *objects, symbol namespace)
{
    const label_set *given = map_get(&objects->namespace_labels, (uintptr_t) namespace);
    return labels_with(&catalog->arena, given ? *given : (label_set){0},
                       catalog_intern(catalog, "kubernetes.io/metadata.name"), namespace);
}

const struct kind_count *objects_kind(const struct objects *objects, const char *kind)
{
    FOR_EACH (count, objects->kinds)
        if (count->is_used && strcmp(count->kind, kind) == 0)
            return count;
    return NULL;
}

void objects_copy_supporting(struct objects *objects, const struct objects *from)
{
    vec_append(&objects->templates, from->templates);
    vec_append(&objects->groups, from->groups);
    vec_append(&objects->budgets, from->budgets);
    vec_append(&objects->autoscalers, from->autoscalers);
    map_put_all(&objects->namespace_labels, &from->namespace_labels);
    vec_append(&objects->admission.priority_classes, from->admission.priority_classes);
    vec_append(&objects->admission.runtime_classes, from->admission.runtime_classes);
    vec_append(&objects->admission.limit_ranges, from->admission.limit_ranges);
    objects->admission.skips_unknown = from->admission.skips_unknown;
    storage_append(&objects->storage, &from->storage);
    device_objects_append(&objects->devices, &from->devices);
    tenancy_append(&objects->tenancy, &from->tenancy);
    map_put_all(&objects->gangs, &from->gangs);
    vec_append(&objects->module_documents, from->module_documents);
    vec_append(&objects->kind_descriptions, from->kind_descriptions);
    vec_append(&objects->names, from->names);
    vec_append(&objects->kinds, from->kinds);
    vec_append(&objects->documents, from->documents);
    map_put_all(&objects->seen, &from->seen);
}

void objects_copy(struct objects *objects, const struct objects *from)
{
    objects_copy_supporting(objects, from);
    vec_append(&objects->nodes, from->nodes);
    vec_append(&objects->pods, from->pods);
    vec_append(&objects->controllers, from->controllers);
    objects->finished_pods = from->finished_pods;
}

void objects_free(struct objects *objects)
{
    vec_free(&objects->kind_descriptions);
    vec_free(&objects->names);
    vec_free(&objects->nodes);
    vec_free(&objects->pods);
    vec_free(&objects->templates);
    vec_free(&objects->groups);
    vec_free(&objects->budgets);
    vec_free(&objects->autoscalers);
    vec_free(&objects->controllers);
    vec_free(&objects->module_documents);
    vec_free(&objects->kinds);
    vec_free(&objects->documents);
    map_free(&objects->seen);
    map_free(&objects->namespace_labels);
    vec_free(&objects->admission.priority_classes);
    vec_free(&objects->admission.runtime_classes);
    vec_free(&objects->admission.limit_ranges);
    storage_free(&objects->storage);
    device_objects_free(&objects->devices);
    tenancy_free(&objects->tenancy);
    map_free(&objects->gangs);
}
