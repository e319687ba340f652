/* Reads Pod objects from dumps and recordings, and infers the PriorityClasses and RuntimeClasses that they need. */
#include "readers/dumps/pod_reader.h"

#include "base/clock.h"
#include "base/hash.h"
#include "model/pod_doc.h"
#include "text/field.h"

struct pod_reader pod_reader_begin(struct read_context *in, struct objects *objects, bool keeps_nodes)
{
    return (struct pod_reader){in, objects, keeps_nodes, .first_spec = in->catalog->specs.count};
}

/* Returns a lasting copy of `reduced`. Equal documents share one copy, so memory grows with the number of workloads and
 * not with the number of pods. */
static const struct doc *keep_once(struct pod_reader *pod_reader, const struct doc *reduced)
{
    uint64_t content = doc_hash(0, reduced);
    const struct doc *kept = map_get(&pod_reader->reduced_docs, content);
    if (!kept)
        map_put(&pod_reader->reduced_docs, content, kept = doc_copy(&pod_reader->in->catalog->arena, reduced));
    return kept;
}

static struct doc *class_named(struct arena *arena, const char *name, const char *value, struct where where)
{
    struct doc *class = doc_new(arena, DOC_MAP, where);
    pod_doc_set(arena, class, "metadata", "name", name);
    doc_append(class, "value", doc_new_scalar(arena, value, where));
    return class;
}

/* Returns a new class if the pod names one in this field that no earlier pod did, and otherwise NULL. */
static struct doc *new_class(struct pod_reader *pod_reader, const struct doc *spec, const char *key, const char *value)
{
    const char *name = doc_text_at(spec, key);
    size_t known = map_count(&pod_reader->implied_names);
    return *name && map_number(&pod_reader->implied_names, hash_text(hash_text(0, key), name)) == known
               ? class_named(&pod_reader->in->catalog->arena, name, value, spec->where)
               : NULL;
}

/* An admitted pod has the value of its PriorityClass and the overhead of its RuntimeClass, so the classes can be
 * rebuilt from it. */
static void note_classes(struct pod_reader *pod_reader, const struct doc *spec)
{
    struct arena *arena = &pod_reader->in->catalog->arena;
    struct doc *priority = doc_get(spec, "priority")
                               ? new_class(pod_reader, spec, "priorityClassName", doc_text_at(spec, "priority"))
                               : NULL;
    struct doc *runtime = new_class(pod_reader, spec, "runtimeClassName", "");
    if (priority) {
        doc_copy_keys(arena, priority, spec, NAMES("preemptionPolicy"));
        vec_push(&pod_reader->implied.priority_classes, priority);
    }
    if (runtime && doc_get(spec, "overhead"))
        doc_put(doc_ensure(arena, runtime, "overhead", DOC_MAP), "podFixed",
                doc_copy(arena, doc_get(spec, "overhead")));
    if (runtime)
        vec_push(&pod_reader->implied.runtime_classes, runtime);
}

struct listed_pod pod_reader_read(struct pod_reader *pod_reader, const struct doc *object, bool was_accepted)
{
    struct read_context *in = pod_reader->in;
    struct arena scratch = {0};
    const char *uid = doc_text_at(object, "metadata.uid");
    const struct doc *disruption = condition_of(object, "DisruptionTarget");
    struct doc *reduced = pod_doc_reduce(&scratch, object, was_accepted && !*uid, in->err);
    pod_doc_keep_annotations(in, &scratch, reduced, object);
    struct listed_pod pod = {
        .node = read_symbol(in, doc_at(object, "spec.nodeName")),
        .nominated_node = read_symbol(in, doc_at(object, "status.nominatedNodeName")),
        .pinned = pod_reader->keeps_nodes ? NULL : pod_doc_extract_pinned_node(in, reduced),
        .uid = *uid ? hash_text(0, uid) : 0,
        .created_s = read_timestamp_us(in, doc_at(object, "metadata.creationTimestamp")) / SECOND_US,
        .start_time_s = read_timestamp_us(in, doc_at(object, "status.startTime")) / SECOND_US,
        .grace_left_us = -1,
        .preempted =
            doc_text_is(disruption, "status", "True") && doc_text_is(disruption, "reason", "PreemptionByScheduler"),
        .is_finite = g_strv_contains(NAMES("Never", "OnFailure"), doc_text_at(object, "spec.restartPolicy")),
        .where = object->where,
    };
    if (doc_at(object, "metadata.deletionTimestamp"))
        pod.grace_left_us = field_integer(doc_at(object, "metadata.deletionGracePeriodSeconds"), 30, 0,
                                          TIME_LIMIT_US / SECOND_US, in->err) *
                            SECOND_US;
    if (!pod_reader->keeps_nodes) {
        bool is_agent = g_strv_contains(NAMES("DaemonSet", "Node"), doc_text_at(controller_of(in, object), "kind")) ||
                        annotation_of(object, ANNOTATION_MIRROR);
        pod.pinned = is_agent && *pod.node ? pod.node : pod.pinned;
        doc_remove(doc_ensure(&scratch, reduced, "spec", DOC_MAP), "nodeName");
    }
    if (doc_get(reduced, "admitted"))
        note_classes(pod_reader, doc_get(reduced, "spec"));
    if (doc_get(reduced, "admitted") && !pod_reader->keeps_nodes)
        pod.spec = pod_spec_intern(in, pod_reader->objects, reduced);
    else
        pod.reduced = keep_once(pod_reader, reduced);
    arena_free(&scratch);
    return pod;
}

void pod_reader_finish(struct pod_reader *pod_reader)
{
    struct catalog *catalog = pod_reader->in->catalog;
    /* A Namespace object may have come later in the files than its pods, so look up their namespace labels again. */
    for (size_t i = pod_reader->first_spec;
         map_count(&pod_reader->objects->namespace_labels) && i < catalog->specs.count; i++) {
        struct pod_spec *spec = (struct pod_spec *)catalog->specs.items[i];
        spec->namespace_labels = objects_namespace_labels(catalog, pod_reader->objects, spec->namespace);
    }
    struct admission *admission = &pod_reader->objects->admission;
    FOR_EACH (class, pod_reader->implied.priority_classes)
        if (!admission_knows_priority_class(admission, doc_text_at(*class, "metadata.name")))
            vec_push(&admission->priority_classes, *class);
    FOR_EACH (class, pod_reader->implied.runtime_classes)
        if (!admission_knows_runtime_class(admission, doc_text_at(*class, "metadata.name")))
            vec_push(&admission->runtime_classes, *class);
    vec_free(&pod_reader->implied.priority_classes);
    vec_free(&pod_reader->implied.runtime_classes);
    map_free(&pod_reader->implied_names);
    map_free(&pod_reader->reduced_docs);
}

void assume_classes(struct read_context *in, struct objects *objects, const struct doc *pod)
{
    struct admission *admission = &objects->admission;
    const char *priority = doc_text_at(pod, "spec.priorityClassName"),
               *runtime = doc_text_at(pod, "spec.runtimeClassName");
    if (*priority && !admission_knows_priority_class(admission, priority)) {
        vec_push(&admission->priority_classes,
                 class_named(&in->catalog->arena, priority,
                             *doc_text_at(pod, "spec.priority") ? doc_text_at(pod, "spec.priority") : "0", pod->where));
        doc_copy_keys(&in->catalog->arena, (struct doc *)vec_last(&admission->priority_classes), doc_get(pod, "spec"),
                      NAMES("preemptionPolicy"));
        if (!doc_at(pod, "spec.priority"))
            warnings_add(in->warnings,
                         "the PriorityClass %s is not in the input, so its pods get the priority 0; add the output of "
                         "'kubectl get priorityclasses -o json' with --cluster",
                         priority);
    }
    if (*runtime && !admission_knows_runtime_class(admission, runtime)) {
        vec_push(&admission->runtime_classes, class_named(&in->catalog->arena, runtime, "", pod->where));
        warnings_add(in->warnings,
                     "the RuntimeClass %s is not in the input, so its new pods get no overhead; add the output of "
                     "'kubectl get runtimeclasses -o json' with --cluster",
                     runtime);
    }
}

int64_t pod_finished_us(struct read_context *in, const struct doc *object)
{
    int64_t latest_us = 0;
    DOC_EACH (status, doc_at(object, "status.containerStatuses")) {
        int64_t finished_us = read_timestamp_us(in, doc_at(status, "state.terminated.finishedAt"));
        latest_us = MAX(latest_us, finished_us);
    }
    return latest_us;
}
