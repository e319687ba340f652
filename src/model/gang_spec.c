/* Reads PodGroups, and the labels and annotations by which pods join them. */
#include "model/gang_spec.h"

#include "base/clock.h"

const struct gang_spec *gang_spec_read(struct read_context *in, const struct doc *object)
{
    const struct doc *spec = field_map(doc_get(object, "spec"), in->err);
    refuse_misspelt_keys(spec,
                         NAMES("minMember", "minResources", "scheduleTimeoutSeconds", "queue", "priorityClassName"),
                         NAMES("minTaskMember"), in->err);
    struct gang_spec gang = {
        .namespace = read_namespace(in, object),
        .name = read_symbol(in, field_required(object, "metadata.name", in->err)),
        .min_members = (int32_t)field_integer(doc_get(spec, "minMember"), 1, 0, INT32_MAX, in->err),
        .min_resources = amounts_read(in, doc_get(spec, "minResources")),
        .timeout_us = field_integer(doc_get(spec, "scheduleTimeoutSeconds"), 0, 0, INT32_MAX, in->err) * SECOND_US,
        .queue = *doc_text_at(spec, "queue") ? read_symbol(in, doc_get(spec, "queue")) : NULL,
        .priority_class = read_symbol(in, doc_get(spec, "priorityClassName")),
        .where = object->where,
    };
    gang.min_members = MAX(gang.min_members, 1);
    for (const char *const *key = NAMES("minTaskMember", "networkTopology"); *key; key++)
        if (doc_first(doc_get(spec, *key)))
            warnings_add_once(in->warnings, *key, "%s: a PodGroup's %s is not modelled",
                              PLACE(doc_get(spec, *key)->where), *key);
    return arena_copy(&in->catalog->arena, &gang, sizeof gang);
}

symbol gang_named_by(struct read_context *in, const struct doc *pod)
{
    const struct doc *labels = doc_at(pod, "metadata.labels");
    const struct doc *names[] = {doc_get(labels, LABEL_POD_GROUP), doc_get(labels, LABEL_OLD_POD_GROUP),
                                 annotation_of(pod, ANNOTATION_GROUP), annotation_of(pod, ANNOTATION_VOLCANO_GROUP)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*field_text(names[i], "", in->err))
            return read_symbol(in, names[i]);
    return NULL;
}
