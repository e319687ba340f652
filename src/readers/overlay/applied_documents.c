/* Does what kubectl and Helm do to manifests before they send them. */
#include "readers/overlay/applied_documents.h"

#include "model/object_lookup.h"
#include "model/pod_doc.h"
#include "readers/dumps/kinds.h"
#include "text/doc_reader.h"

struct reading {
    struct read_context *in;
    struct arena *arena;
    const struct objects *objects;
    const char *namespace; /* NULL if the user gave none. */
    applied_documents documents;
    struct map numbers; /* From an object's name to its index among the documents. */
};

/* `helm template` also prints the hooks that run only in a test, a rollback or an uninstallation. */
static bool is_idle_hook(const struct doc *object)
{
    const struct doc *hook = annotation_of(object, "helm.sh/hook");
    return hook && hook->text && !strstr(hook->text, "-install") && !strstr(hook->text, "-upgrade");
}

/* kubectl would take the namespace from the user's context. Guessing wrongly would run a workload twice. */
static void refuse_unclear_namespace(const struct reading *reading, const struct doc *object)
{
    const char *name = doc_text_at(object, "metadata.name"), *elsewhere = NULL;
    FOR_EACH (controller, reading->objects->controllers) {
        if (strcmp(controller->name, name) != 0 || strcmp(controller->kind_name, kind_of(object)) != 0)
            continue;
        if (controller->namespace == reading->in->catalog->known.default_namespace)
            return;
        elsewhere = controller->namespace;
    }
    if (elsewhere)
        error_at(reading->in->err, object->where,
                 FORMAT("add --namespace %s to replace that one, or --namespace default to run beside it", elsewhere),
                 "the %s %s has no namespace, and the cluster has one of that name in %s", kind_of(object), name,
                 elsewhere);
}

static void settle_namespace(const struct reading *reading, struct doc *object)
{
    if (kind_is_cluster_wide(reading->in->catalog, object))
        doc_remove(doc_ensure(reading->arena, object, "metadata", DOC_MAP), "namespace");
    else if (!*doc_text_at(object, "metadata.namespace") && reading->namespace)
        pod_doc_set(reading->arena, object, "metadata", "namespace", reading->namespace);
    else if (!*doc_text_at(object, "metadata.namespace"))
        refuse_unclear_namespace(reading, object);
}

/* An object that was exported from a cluster and edited still has what that cluster filled in. A Node's status is its
 * size, and a volume's says whether it is free, so those stay. */
static void drop_server_fields(struct arena *arena, struct doc *object)
{
    doc_remove(doc_ensure(arena, object, "metadata", DOC_MAP), "uid");
    if (!g_strv_contains(NAMES("Node", "PersistentVolume", "VerticalPodAutoscaler"), kind_of(object)))
        doc_remove(object, "status");
}

static void read_document(void *context, const struct doc *given, struct error *err)
{
    struct reading *reading = context;
    struct doc *object = doc_copy(reading->arena, given);
    if (!field_map(doc_get(object, "metadata"), err)) {
        vec_push(&reading->documents, object);
        return;
    }
    if (is_idle_hook(object))
        return;
    doc_put(object, "kind", doc_new_string(reading->arena, kind_of(object), object->where));
    settle_namespace(reading, object);
    drop_server_fields(reading->arena, object);
    struct object_name name = object_name_read(reading->in, object, kind_of(object));
    /* A claim or a volume that exists keeps its binding, whatever its manifest leaves out. */
    if (g_str_has_prefix(name.kind, "PersistentVolume") && objects_find(reading->objects, name))
        return;
    uint64_t key = hash_address(hash_address(hash_address(0, name.kind), name.namespace), name.name);
    size_t earlier = *name.name ? GPOINTER_TO_SIZE(map_get(&reading->numbers, key)) : 0;
    if (earlier &&
        doc_text_is(reading->documents.items[earlier - 1], "apiVersion", doc_text_at(object, "apiVersion"))) {
        reading->documents.items[earlier - 1] = object;
        return;
    }
    vec_push(&reading->documents, object);
    map_put(&reading->numbers, key, GSIZE_TO_POINTER(reading->documents.count));
}

static void read_file(void *context, struct source *source)
{
    struct reading *reading = context;
    doc_read_each(source, read_document, reading, reading->in->err);
}

applied_documents applied_documents_read(struct read_context *in, struct arena *arena, struct overlay_request request,
                                         const struct objects *objects)
{
    struct reading reading = {in, arena, objects, field_text(request.namespace, NULL, in->err)};
    read_paths(in, request.paths, request.provenance, read_file, &reading);
    if (!reading.documents.count)
        error_at(in->err, request.paths->where, "give manifests, such as the output of helm template",
                 "there is no object to apply");
    map_free(&reading.numbers);
    return reading.documents;
}
