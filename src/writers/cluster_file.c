/* Chooses the objects that go into the cluster file, and writes each one through redact_object. */
#include "writers/cluster_file.h"

#include "model/pod_doc.h"
#include "readers/dumps/kinds.h"
#include "text/yaml_writer.h"
#include "world/scenario.h"
#include "writers/conversion_doc.h"
#include "writers/device_docs.h"
#include "writers/object_docs.h"
#include "writers/redact.h"

/* `namespace` is "" for a kind that has none. */
static uint64_t identity_of(const char *kind, const char *namespace, const char *name)
{
    return hash_text(hash_text(hash_text(0, kind), *namespace ? namespace : "default"), name);
}

static bool has_written(const struct cluster_file *file, const char *kind, const char *namespace, const char *name)
{
    return map_get(&file->written, identity_of(kind, namespace, name));
}

/* Resets the scratch arena afterwards, so an `object` that is in that arena is no longer valid. */
static void write_object(struct cluster_file *file, const struct doc *object)
{
    map_put(&file->written,
            identity_of(doc_text_at(object, "kind"), doc_text_at(object, "metadata.namespace"),
                        doc_text_at(object, "metadata.name")),
            file);
    g_autofree char *text = yaml_text(redact_object(file->scenario->catalog, file->aliases, &file->scratch, object));
    fprintf(file->out, "---\n%s", text);
    file->objects++;
    arena_reset(&file->scratch);
}

/* The first object that wants a name gets it, and later ones get NAME~2 and so on. */
static const char *unused_name(struct cluster_file *file, const char *kind, const char *namespace, const char *wanted)
{
    uint64_t key = identity_of(kind, namespace, wanted);
    size_t uses = GPOINTER_TO_SIZE(map_get(&file->uses, key));
    const char *name = NULL;
    do
        name = ++uses == 1 ? arena_format(&file->arena, "%s", wanted)
                           : arena_format(&file->arena, "%s%c%zu", wanted, COPY_MARK, uses);
    while (has_written(file, kind, namespace, name));
    map_put(&file->uses, key, GSIZE_TO_POINTER(uses));
    return name;
}

static void write_node(struct cluster_file *file, const struct node_spec *node, const char *name)
{
    write_object(file, node_doc(&file->scratch, file->scenario->catalog, file->aliases, node, name));
}

/* Writes all the input's nodes in their own order, even if a setting resizes their pool, because that setting will do
 * so again in the replay. The nodes of the pools that the settings define come after them. */
static void write_nodes(struct cluster_file *file)
{
    FOR_EACH (node, file->scenario->objects->nodes) {
        if ((*node)->is_derived)
            continue;
        write_node(file, *node, (*node)->name);
        if ((*node)->is_template)
            map_put(&file->templates, (uintptr_t)*node, (*node)->name);
    }
    FOR_EACH (node, file->scenario->fleet->nodes)
        if ((*node)->is_derived)
            write_node(file, *node, (*node)->name);
}

/* In a scenario with a recording, a dumped workload makes no pods, but its selector still says which pods are spread
 * together. So write it without its template, and it is read back as only a selector. */
static void write_selector_of(struct cluster_file *file, const struct doc *workload, const char *kind)
{
    struct arena *arena = &file->scratch;
    if (!g_strv_contains(NAMES("ReplicaSet", "StatefulSet", "ReplicationController"), kind))
        return;
    struct doc *copy = doc_copy(arena, workload), *spec = doc_ensure(arena, copy, "spec", DOC_MAP);
    doc_remove(spec, "template");
    doc_remove(doc_ensure(arena, copy, "metadata", DOC_MAP), "ownerReferences");
    write_object(file, copy);
}

static void write_device_object(struct cluster_file *file, const struct doc *object)
{
    object = device_doc_prepare(&file->scratch, &file->scenario->objects->devices, file->aliases, object);
    if (object)
        write_object(file, object);
}

static void write_documents(struct cluster_file *file)
{
    FOR_EACH (object, file->scenario->objects->documents) {
        const char *kind = doc_text_at(*object, "kind");
        if (file->scenario->workload->recording && g_strv_contains(workload_kinds, kind) &&
            doc_at(*object, "metadata.uid"))
            write_selector_of(file, *object, kind);
        else if (g_strv_contains(device_kinds, kind))
            write_device_object(file, *object);
        else if (strcmp(kind, "PodTemplate") != 0) /* The rows of the trace get templates of their own. */
            write_object(file, *object);
    }
}

/* Writes a class that podsim made up. Those have no `kind`, unlike the classes that came from the files. */
static void write_class(struct cluster_file *file, const char *kind, const char *version, const struct doc *class)
{
    if (doc_get(class, "kind") || has_written(file, kind, "", doc_text_at(class, "metadata.name")))
        return;
    struct doc *object = object_doc(&file->scratch, kind, NULL, NULL);
    doc_put_text(&file->scratch, object, "apiVersion", version);
    doc_merge(&file->scratch, object, class);
    write_object(file, object);
}

/* podsim assumes that some classes and claims exist because real pods name them. In the replay those pods may be only
 * rows of the trace, which imply nothing, so the objects are written out. */
static void write_implied_objects(struct cluster_file *file)
{
    const struct objects *objects = file->scenario->objects;
    FOR_EACH (class, objects->admission.priority_classes)
        write_class(file, "PriorityClass", "scheduling.k8s.io/v1", *class);
    FOR_EACH (class, objects->admission.runtime_classes)
        write_class(file, "RuntimeClass", "node.k8s.io/v1", *class);
    FOR_EACH (claim, objects->storage.claims)
        if (!has_written(file, "PersistentVolumeClaim", claim->namespace, claim->name))
            write_object(file, claim_doc(&file->scratch, claim));
}

static void expect_owners(struct cluster_file *file)
{
    FOR_EACH (controller, file->scenario->objects->controllers)
        aliases_expect_owner(file->aliases, controller->name);
    FOR_EACH (spec, file->scenario->catalog->specs)
        aliases_expect_owner(file->aliases, (*spec)->owner.name);
}

void cluster_file_write(struct cluster_file *file, uint64_t seed)
{
    expect_owners(file);
    const struct doc *conversion = conversion_doc(&file->scratch, file->scenario, seed);
    if (conversion)
        write_object(file, conversion);
    write_nodes(file);
    write_documents(file);
    write_implied_objects(file);
    FOR_EACH (pod, file->scenario->objects->pods)
        write_object(file, listed_pod_doc(&file->scratch, pod, file->objects));
}

/* Returns whether a row that gives only the namespace gets this same spec, and so needs no template. */
static bool is_blank(struct cluster_file *file, const struct pod_spec *spec)
{
    struct arena *arena = &file->scratch;
    struct doc *blank = pod_doc_blank(arena, spec->doc->where);
    if (doc_at(spec->doc, "metadata.namespace"))
        pod_doc_set(arena, blank, "metadata", "namespace", spec->namespace);
    const struct doc *admitted = admit_pod(&file->scenario->objects->admission, blank, arena, &(struct error){0});
    return doc_hash(0, admitted) == doc_hash(0, spec->doc);
}

static const char *write_pod_template(struct cluster_file *file, const struct pod_spec *spec)
{
    const char *stem = *spec->owner.name ? spec->owner.name
                       : spec->workload  ? strrchr(spec->workload, '/') + 1
                                         : "pod",
               *name = unused_name(file, "PodTemplate", spec->namespace, stem);
    struct doc *object = object_doc(&file->scratch, "PodTemplate", spec->namespace, name);
    doc_append(object, "template", template_doc(&file->scratch, spec));
    write_object(file, object);
    return name;
}

const char *cluster_file_pod_template(struct cluster_file *file, const struct pod_spec *spec)
{
    const char *name = map_get(&file->templates, (uintptr_t)spec);
    if (!name)
        map_put(&file->templates, (uintptr_t)spec, name = is_blank(file, spec) ? "" : write_pod_template(file, spec));
    return name;
}

const char *cluster_file_node_template(struct cluster_file *file, const struct node_spec *node)
{
    const char *name = map_get(&file->templates, (uintptr_t)node);
    if (name)
        return name;
    map_put(&file->templates, (uintptr_t)node, name = unused_name(file, "Node", "", node->name));
    struct node_spec template = *node;
    template.is_template = template.is_derived = true;
    write_node(file, &template, name);
    return name;
}

void cluster_file_free(struct cluster_file *file)
{
    map_free(&file->templates);
    map_free(&file->uses);
    map_free(&file->written);
    arena_free(&file->arena);
    arena_free(&file->scratch);
}
