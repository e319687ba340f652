/* Reads applied manifests into a cluster's objects, in place of the objects of the same names, and deletes objects. */
#include "readers/overlay/overlay.h"

#include "model/devices/inventory.h"
#include "model/object_lookup.h"
#include "readers/dumps/device_links.h"
#include "readers/dumps/kinds.h"
#include "readers/dumps/manifests.h"
#include "readers/overlay/applied_documents.h"
#include "readers/overlay/workload_updates.h"

struct overlay {
    struct read_context *in;
    struct objects *objects;
    struct object_changes *changes;
    struct workload_updates workloads;
    VEC(struct object_name) applied;
    VEC(struct pod_autoscaler) old_autoscalers;
    struct map old_nodes; /* By name. */
};

static struct overlay overlay_begin(struct read_context *in, struct objects *objects, struct object_changes *changes)
{
    struct overlay overlay = {in, objects, changes, workload_updates_begin(in, objects, changes)};
    FOR_EACH (node, objects->nodes)
        map_put(&overlay.old_nodes, (uintptr_t)(*node)->name, *node);
    return overlay;
}

static uint64_t hash_of_devices(const struct node_spec *node)
{
    return node->devices ? node->devices->content : 0;
}

/* A node's spec has its devices, so a running world hears of a change to a ResourceSlice as one to its node. */
static void report_changed_devices(struct overlay *overlay)
{
    if (overlay->objects->devices.has_changed)
        device_links_make(overlay->in, overlay->objects, overlay->in->catalog->specs.count);
    FOR_EACH (node, overlay->objects->nodes) {
        const struct node_spec *old = map_get(&overlay->old_nodes, (uintptr_t)(*node)->name);
        if (old && hash_of_devices(old) != hash_of_devices(*node))
            vec_insert(&overlay->changes->applied, 0, (struct object){"Node", *node});
    }
}

static void overlay_end(struct overlay *overlay)
{
    workload_updates_end(&overlay->workloads);
    report_changed_devices(overlay);
    map_free(&overlay->old_nodes);
    vec_free(&overlay->applied);
    vec_free(&overlay->old_autoscalers);
}

/* Returns a lasting copy of what a running world needs to know of the object, or NULL if it needs nothing. */
static const void *value_for_world(const struct overlay *overlay, struct object_name name)
{
    static const struct {
        const char *kind;
        size_t size;
    } copied[] = {{"Pod", sizeof(struct listed_pod)},
                  {"ResourceQuota", sizeof(struct resource_quota)},
                  {"PodDisruptionBudget", sizeof(struct budget)},
                  {"HorizontalPodAutoscaler", sizeof(struct pod_autoscaler)}};
    if (g_strv_contains(workload_kinds, name.kind) || g_str_has_prefix(name.kind, "PersistentVolume"))
        return NULL;
    const void *value = objects_find(overlay->objects, name);
    for (size_t i = 0; value && i < COUNT_OF(copied); i++)
        if (g_strcmp0(name.kind, copied[i].kind) == 0)
            return arena_copy(&overlay->in->catalog->arena, value, copied[i].size);
    return value;
}

static void remove_object(struct overlay *overlay, struct object_name name)
{
    overlay->workloads.changes_admission |=
        g_strv_contains(NAMES("LimitRange", "PriorityClass", "RuntimeClass", "Namespace"), name.kind);
    overlay->changes->has_supporting |=
        !g_strv_contains(workload_kinds, name.kind) &&
        !g_strv_contains(NAMES("Node", "Pod", "ResourceQuota", "PodDisruptionBudget", "HorizontalPodAutoscaler"),
                         name.kind);
    objects_remove(overlay->objects, name);
}

static void make_room_for(void *context, struct object_name name)
{
    struct overlay *overlay = context;
    const struct pod_autoscaler *scaler =
        strcmp(name.kind, "HorizontalPodAutoscaler") == 0 ? objects_find(overlay->objects, name) : NULL;
    if (scaler)
        vec_push(&overlay->old_autoscalers, *scaler);
    remove_object(overlay, name);
    vec_push(&overlay->applied, name);
}

/* Applying an object leaves its status as it is. */
static void restore_statuses(struct overlay *overlay)
{
    FOR_EACH (old, overlay->old_autoscalers)
        FOR_EACH (scaler, overlay->objects->autoscalers)
            if (scaler->namespace == old->namespace && scaler->name == old->name)
                scaler->status = old->status;
}

/* Puts the cluster's pods back before the applied ones. A pod keeps running if its requests are still the same. */
static void restore_pods(struct overlay *overlay, listed_pods *earlier)
{
    listed_pods applied = overlay->objects->pods;
    overlay->objects->pods = *earlier;
    FOR_EACH (pod, applied) {
        if (!pod->spec)
            continue;
        struct object_name name = {catalog_intern(overlay->in->catalog, "Pod"), pod->spec->namespace,
                                   catalog_intern(overlay->in->catalog, pod->name)};
        const struct listed_pod *old = objects_find(overlay->objects, name);
        if (old && !*pod->node && memcmp(&old->spec->requests, &pod->spec->requests, sizeof pod->spec->requests) == 0)
            pod->node = old->node;
        objects_remove(overlay->objects, name);
        vec_push(&overlay->objects->pods, *pod);
        vec_push(&overlay->changes->applied,
                 (struct object){"Pod", arena_copy(&overlay->in->catalog->arena, pod, sizeof *pod)});
    }
    vec_free(&applied);
}

/* The reader sees only the applied pods and names. Otherwise it would take a changed object for a duplicate, and a
 * custom resource for one whose operator has acted already. */
static void read_objects(struct overlay *overlay, const applied_documents *documents, bool skips_unknown)
{
    struct objects *objects = overlay->objects;
    listed_pods earlier_pods = objects->pods;
    struct map seen = objects->seen;
    objects->pods = (listed_pods){0};
    objects->seen = (struct map){0};
    struct manifests manifests = manifests_begin(overlay->in, objects, false);
    manifests.before_reading = make_room_for;
    manifests.context = overlay;
    size_t descriptions = objects->kind_descriptions.count;
    for (size_t i = 0; i < documents->count && !failed(overlay->in->err); i++)
        manifests_add(&manifests, documents->items[i]);
    for (size_t i = 0; i < descriptions; i++)
        vec_push(&manifests.custom.descriptions, objects->kind_descriptions.items[i]);
    manifests_expand(&manifests, skips_unknown);
    manifests_make_specs(&manifests, objects);
    workload_updates_prepare(&overlay->workloads, &manifests.workloads);
    manifests_link(&manifests, &objects->pods);
    manifests_end(&manifests);
    workload_updates_merge(&overlay->workloads);
    restore_pods(overlay, &earlier_pods);
    map_put_all(&objects->seen, &seen);
    map_free(&seen);
}

struct overlay_request overlay_request_read(const struct doc *settings, const struct doc *paths,
                                            struct provenance *provenance, struct error *err)
{
    return (struct overlay_request){paths, doc_at(settings, "cluster.namespace"),
                                    field_bool(doc_get(settings, "skipUnknown"), false, err), provenance};
}

void overlay_apply(struct read_context *in, struct overlay_request request, struct objects *objects,
                   struct object_changes *changes)
{
    struct arena arena = {0};
    applied_documents documents = applied_documents_read(in, &arena, request, objects);
    struct overlay overlay = overlay_begin(in, objects, changes);
    read_objects(&overlay, &documents, request.skips_unknown);
    restore_statuses(&overlay);
    /* Nodes, quotas and budgets come before the workloads, so that these already apply to the new pods. */
    size_t at = 0;
    FOR_EACH (name, overlay.applied) {
        const void *value = strcmp(name->kind, "Pod") == 0 ? NULL : value_for_world(&overlay, *name);
        if (value) {
            vec_insert(&changes->applied, at, (struct object){name->kind, value});
            at++;
        }
    }
    overlay_end(&overlay);
    vec_free(&documents);
    arena_free(&arena);
}

typedef VEC(struct object_name) object_names;

/* Lists the workloads, then the pods and the custom resources that own workloads, and then all else. Each group ends
 * with a zeroed name. */
static object_names list_names(struct catalog *catalog, const struct objects *objects)
{
    object_names names = {0};
    FOR_EACH (controller, objects->controllers)
        vec_push(&names, (struct object_name){controller->kind_name, controller->namespace, controller->name});
    vec_push(&names, (struct object_name){0});
    FOR_EACH (pod, objects->pods)
        vec_push(&names, (struct object_name){"Pod", pod->spec->namespace, pod->name});
    vec_push(&names, (struct object_name){0});
    FOR_EACH (name, objects->names)
        if (!g_strv_contains(workload_kinds, name->kind))
            vec_push(&names, *name);
    vec_push(&names, (struct object_name){0});
    return names;
}

static struct object_name find_name(struct read_context *in, const object_names *names, const struct doc *setting)
{
    const char *text = field_text(setting, "", in->err);
    struct object_name found = {0};
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    FOR_EACH (name, *names) {
        if (!name->kind && found.kind)
            return found;
        if (!name->kind)
            continue;
        g_ptr_array_add(known, (char *)name->name);
        if (found.kind && object_name_matches(*name, text))
            error_at(in->err, setting->where, "write one of these in full", "'%s' could be %s/%s/%s or %s/%s/%s", text,
                     found.namespace, found.kind, found.name, name->namespace, name->kind, name->name);
        found = object_name_matches(*name, text) ? *name : found;
    }
    g_ptr_array_add(known, NULL);
    error_unknown(in->err, setting->where, "object", text, (const char *const *)known->pdata);
    return found;
}

static void delete_object(struct overlay *overlay, struct object_name name)
{
    struct objects *objects = overlay->objects;
    symbol symbol_of_name = workload_symbol(overlay->in->catalog, name.namespace, name.kind, name.name);
    const void *value = value_for_world(overlay, name);
    if (value)
        vec_push(&overlay->changes->deleted, (struct object){name.kind, value});
    for (size_t i = objects->controllers.count; i--;)
        if (objects->controllers.items[i].workload == symbol_of_name ||
            objects->controllers.items[i].custom_owner == symbol_of_name)
            workload_updates_drop(&overlay->workloads, i);
    for (size_t i = objects->autoscalers.count; i--;) {
        const struct pod_autoscaler *scaler = &objects->autoscalers.items[i];
        if (scaler->custom_owner == symbol_of_name)
            delete_object(overlay, (struct object_name){"HorizontalPodAutoscaler", scaler->namespace, scaler->name});
    }
    map_put(&overlay->workloads.replaced_owners, (uintptr_t)symbol_of_name, overlay);
    remove_object(overlay, name);
}

void overlay_delete(struct read_context *in, const struct doc *name, struct objects *objects,
                    struct object_changes *changes)
{
    object_names names = list_names(in->catalog, objects);
    struct object_name found = find_name(in, &names, name);
    struct overlay overlay = overlay_begin(in, objects, changes);
    if (!failed(in->err))
        delete_object(&overlay, found);
    FOR_EACH (other, names)
        if (!failed(in->err) && strcmp(found.kind, "Namespace") == 0 && other->namespace == found.name)
            delete_object(&overlay, *other);
    overlay_end(&overlay);
    vec_free(&names);
}

void object_changes_free(struct object_changes *changes)
{
    vec_free(&changes->deleted);
    vec_free(&changes->applied);
}
