/* Mirrors the part of DropDisabledPodFields, in pkg/api/pod/util.go, that concerns a pod's requests. */
#include "model/pod_features.h"

#include "model/features.h"

const struct doc *pod_without_ignored_fields(struct read_context *in, struct arena *arena, const struct doc *pod)
{
    bool drops_resources = doc_at(pod, "spec.resources") && !read_has_feature(in, FEATURE_POD_LEVEL_RESOURCES);
    /* A reduced status has only what describes a resize. */
    bool drops_status =
        doc_first(doc_get(pod, "status")) && !read_has_feature(in, FEATURE_IN_PLACE_POD_VERTICAL_SCALING);
    if (!drops_resources && !drops_status)
        return pod;
    struct doc *copy = doc_copy(arena, pod);
    if (drops_resources)
        doc_remove(doc_ensure(arena, copy, "spec", DOC_MAP), "resources");
    if (drops_status)
        doc_remove(copy, "status");
    return copy;
}
