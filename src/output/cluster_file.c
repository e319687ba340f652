#include "output/cluster_file.h"

#include <inttypes.h>

#include "input/dumps/reduced_object.h"
#include "model/node_doc.h"
#include "model/pod_doc.h"
#include "text/doc_reader.h"
#include "text/time_text.h"
#include "text/yaml_writer.h"
#include "world/feed.h"

/* Frees the arena that the object is in. */
static void write_object(struct cluster_file *file, struct doc *object, struct arena *arena)
{
    aliases_apply(file->aliases, arena, object);
    g_autofree char *text = yaml_text(object);
    fprintf(file->out, "---\n%s", text);
    file->objects++;
    arena_free(arena);
}

static struct doc *object_called(struct arena *arena, const char *kind, const char *name)
{
    struct doc *object = doc_new(arena, DOC_MAP, (struct where){0});
    doc_append(object, "apiVersion", doc_new_string(arena, "v1", object->where));
    doc_append(object, "kind", doc_new_string(arena, kind, object->where));
    pod_doc_set(arena, object, "metadata", "name", name);
    return object;
}

static void put_number(struct arena *arena, struct doc *object, const char *section, const char *key, int64_t number)
{
    doc_put(doc_ensure(arena, object, section, DOC_MAP), key,
            doc_new_scalar(arena, FORMAT("%" PRId64, number), object->where));
}

/* How long a recording's pods took to terminate becomes their grace period. */
static struct doc *doc_of(struct cluster_file *file, struct arena *arena, const struct pod_spec *spec)
{
    struct doc *pod = pod_doc_restore(arena, spec->doc);
    if (file->scenario->shutdown_us < spec->grace_us)
        put_number(arena, pod, "spec", "terminationGracePeriodSeconds",
                   (file->scenario->shutdown_us + SECOND_US / 2) / SECOND_US);
    if (!spec->gated)
        doc_remove(doc_ensure(arena, pod, "spec", DOC_MAP), "schedulingGates");
    return pod;
}

static void pin(struct arena *arena, struct doc *pod, symbol node)
{
    static const char text[] =
        "{spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
        "[{matchFields: [{key: metadata.name, operator: In, values: []}]}]}}}}}";
    struct doc *affinity = doc_read_text(text, pod->where, arena, &(struct error){0}), *values = affinity;
    while (values->last)
        values = values->last;
    doc_append(values, NULL, doc_new_string(arena, node, pod->where));
    doc_merge(arena, pod, affinity);
}

static void write_pod(struct cluster_file *file, const struct listed_pod *listed)
{
    struct arena arena = {0};
    struct doc *pod = object_called(&arena, "Pod", listed->name);
    doc_merge(&arena, pod, doc_of(file, &arena, listed->spec));
    if (listed->uid)
        pod_doc_set(&arena, pod, "metadata", "uid", FORMAT("%zu", file->objects));
    else
        pod_doc_annotate(&arena, pod, ANNOTATION_ADMITTED, "true");
    if (listed->created_s)
        pod_doc_set(&arena, pod, "metadata", "creationTimestamp", date_format(listed->created_s * SECOND_US).text);
    if (listed->grace_left_us >= 0) {
        pod_doc_set(&arena, pod, "metadata", "deletionTimestamp", date_format(listed->created_s * SECOND_US).text);
        put_number(&arena, pod, "metadata", "deletionGracePeriodSeconds", listed->grace_left_us / SECOND_US);
    }
    if (*listed->node)
        pod_doc_set(&arena, pod, "spec", "nodeName", listed->node);
    else if (listed->pinned)
        pin(&arena, pod, listed->pinned);
    if (listed->is_finite)
        pod_doc_set(&arena, pod, "spec", "restartPolicy", "Never");
    if (listed->start_time_s)
        pod_doc_set(&arena, pod, "status", "startTime", date_format(listed->start_time_s * SECOND_US).text);
    if (*listed->nominated_node)
        pod_doc_set(&arena, pod, "status", "nominatedNodeName", listed->nominated_node);
    write_object(file, pod, &arena);
}

/* The first of a name keeps it. */
static const char *unused_name(struct cluster_file *file, const char *kind, const char *name)
{
    uint64_t key = hash_text(hash_text(0, kind), name);
    size_t uses = GPOINTER_TO_SIZE(map_get(&file->uses, key)) + 1;
    map_put(&file->uses, key, GSIZE_TO_POINTER(uses));
    return uses == 1 ? arena_format(&file->arena, "%s", name)
                     : arena_format(&file->arena, "%s%c%zu", name, COPY_MARK, uses);
}

void cluster_file_write(struct cluster_file *file)
{
    const struct scenario *scenario = file->scenario;
    struct arena arena = {0};
    FOR_EACH (node, scenario->nodes) {
        unused_name(file, "Node", (*node)->name);
        write_object(file, node_spec_doc(&arena, scenario->catalog, *node), &arena);
    }
    FOR_EACH (object, scenario->objects->documents) {
        /* A recording's DaemonSets have their pods in the trace, which gets templates of its own. */
        bool is_recorded = scenario->workload->recording && doc_text_is(*object, "kind", "DaemonSet") &&
                           doc_at(*object, "metadata.uid");
        if (!is_recorded && !doc_text_is(*object, "kind", "PodTemplate"))
            write_object(file, doc_copy(&arena, *object), &arena);
    }
    FOR_EACH (pod, scenario->pods)
        write_pod(file, *pod);
}

static bool is_blank(const struct pod_spec *spec)
{
    const struct doc *body = doc_get(spec->doc, "spec");
    return !spec->labels.count && !spec->priority && !spec->workload && spec->owner.type == OWNER_NONE &&
           !doc_get(spec->doc, "ownerExists") && !doc_get(body, "affinity");
}

const char *cluster_file_pod_template(struct cluster_file *file, const struct pod_spec *spec)
{
    const char *name = map_get(&file->templates, (uintptr_t)spec);
    if (name || is_blank(spec))
        return name ? name : "";
    const char *stem = *spec->owner.name ? spec->owner.name : spec->workload ? strrchr(spec->workload, '/') + 1 : "pod";
    map_put(&file->templates, (uintptr_t)spec, name = unused_name(file, spec->namespace, stem));
    struct arena arena = {0};
    struct doc *object = object_called(&arena, "PodTemplate", name);
    pod_doc_set(&arena, object, "metadata", "namespace", spec->namespace);
    struct doc *template = doc_append(object, "template", doc_of(file, &arena, spec));
    doc_remove(template, "status");
    pod_doc_annotate(&arena, template, ANNOTATION_ADMITTED, "true");
    write_object(file, object, &arena);
    return name;
}

const char *cluster_file_node_template(struct cluster_file *file, const struct node_spec *node)
{
    struct arena arena = {0};
    const char *name = unused_name(file, "Node", node->name);
    struct doc *object = node_spec_doc(&arena, file->scenario->catalog, node);
    pod_doc_set(&arena, object, "metadata", "name", name);
    pod_doc_annotate(&arena, object, ANNOTATION_TEMPLATE, "true");
    write_object(file, object, &arena);
    return name;
}

void cluster_file_free(struct cluster_file *file)
{
    map_free(&file->templates);
    map_free(&file->uses);
    arena_free(&file->arena);
}
