/* Knows in which of the lists of struct objects each kind is kept. */
#include "model/object_lookup.h"

/* Whether the item, which has a namespace and a name, is the object, and the object is of this kind. */
#define IS(of_kind, item) (is_called(name, of_kind, (item)->name) && (item)->namespace == name.namespace)

#define FIND(list, matches) \
    FOR_EACH (item, list) \
        if (matches) \
    return item

#define REMOVE(list, matches) \
    do { \
        size_t kept = 0; \
        FOR_EACH (item, list) \
            if (!(matches)) \
                (list).items[kept++] = *item; \
        (list).count = kept; \
    } while (0)

static bool is_called(struct object_name name, const char *kind, const char *text)
{
    return strcmp(name.name, text) == 0 && strcmp(name.kind, kind) == 0;
}

static bool is_document_of(struct object_name name, const struct doc *object)
{
    const char *namespace = doc_text_at(object, "metadata.namespace");
    return is_called(name, doc_text_at(object, "kind"), doc_text_at(object, "metadata.name")) &&
           strcmp(*namespace ? namespace : "default", name.namespace) == 0;
}

const void *objects_find(const struct objects *objects, struct object_name name)
{
    FOR_EACH (node, objects->nodes)
        if (is_called(name, "Node", (*node)->name))
            return *node;
    FOR_EACH (document, objects->module_documents)
        if (is_document_of(name, *document))
            return *document;
    FIND(objects->controllers, IS(item->kind_name, item));
    FIND(objects->pods, is_called(name, "Pod", item->name) && item->spec && item->spec->namespace == name.namespace);
    FIND(objects->budgets, IS("PodDisruptionBudget", item));
    FIND(objects->autoscalers, IS("HorizontalPodAutoscaler", item));
    FIND(objects->tenancy.quotas, IS("ResourceQuota", item));
    FIND(objects->storage.claims, IS("PersistentVolumeClaim", item));
    FIND(objects->storage.volumes, is_called(name, "PersistentVolume", item->name));
    return NULL;
}

static void remove_from_storage(struct storage *storage, struct object_name name)
{
    REMOVE(storage->claims, IS("PersistentVolumeClaim", item));
    REMOVE(storage->volumes, is_called(name, "PersistentVolume", item->name));
    REMOVE(storage->classes, is_called(name, "StorageClass", item->name));
    REMOVE(storage->csi_nodes, is_called(name, "CSINode", item->name));
    REMOVE(storage->drivers_with_capacity, is_called(name, "CSIDriver", *item));
}

static void remove_from_devices(struct device_objects *devices, struct object_name name)
{
    REMOVE(devices->classes, is_called(name, "DeviceClass", item->name));
    REMOVE(devices->slices, is_called(name, "ResourceSlice", item->name));
    REMOVE(devices->claims, IS((*item)->is_template ? "ResourceClaimTemplate" : "ResourceClaim", *item));
    REMOVE(devices->taint_rules, is_called(name, "DeviceTaintRule", item->name));
    REMOVE(devices->quotas, IS("ResourceQuota", item));
    devices->has_changed |= g_strv_contains(device_kinds, name.kind);
}

static void remove_from_rules(struct objects *objects, struct object_name name)
{
    REMOVE(objects->admission.priority_classes, is_called(name, "PriorityClass", doc_text_at(*item, "metadata.name")));
    REMOVE(objects->admission.runtime_classes, is_called(name, "RuntimeClass", doc_text_at(*item, "metadata.name")));
    REMOVE(objects->admission.limit_ranges, is_document_of(name, *item));
    REMOVE(objects->tenancy.limit_bounds, IS("LimitRange", item));
    REMOVE(objects->tenancy.quotas, IS("ResourceQuota", item));
    /* A namespace has at most one ElasticQuota. */
    REMOVE(objects->tenancy.elastic_quotas,
           is_called(name, "ElasticQuota", name.name) && item->namespace == name.namespace);
    REMOVE(objects->tenancy.queues, is_called(name, "Queue", item->name));
    REMOVE(objects->budgets, IS("PodDisruptionBudget", item));
    REMOVE(objects->autoscalers, IS("HorizontalPodAutoscaler", item));
}

void objects_remove(struct objects *objects, struct object_name name)
{
    REMOVE(objects->names, IS(item->kind, item));
    REMOVE(objects->nodes, is_called(name, "Node", (*item)->name));
    REMOVE(objects->pods, is_called(name, "Pod", item->name) && item->spec && item->spec->namespace == name.namespace);
    REMOVE(objects->templates, IS(item->kind, item));
    REMOVE(objects->groups, IS(item->kind, item));
    REMOVE(objects->module_documents, is_document_of(name, *item));
    remove_from_storage(&objects->storage, name);
    remove_from_devices(&objects->devices, name);
    remove_from_rules(objects, name);
    if (strcmp(name.kind, "PodGroup") == 0)
        map_remove(&objects->gangs, gang_identity(name.namespace, name.name));
    if (strcmp(name.kind, "Namespace") == 0)
        map_remove(&objects->namespace_labels, (uintptr_t)name.name);
}

bool object_name_matches(struct object_name name, const char *text)
{
    const char *slash = strrchr(text, '/');
    if (strcmp(slash ? slash + 1 : text, name.name) != 0)
        return false;
    g_auto(GStrv) parts = g_strsplit(text, "/", 0);
    for (char **part = parts; *part && part[1]; part++)
        if (strcmp(*part, name.namespace) != 0 && g_ascii_strcasecmp(*part, name.kind) != 0)
            return false;
    return true;
}
