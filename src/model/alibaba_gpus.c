/* Translates the alibabacloud.com GPU resources, labels and annotations. */
#include "model/alibaba_gpus.h"

#include "model/pod_doc.h"
#include "model/quantity.h"

#define CARD_COUNT "alibabacloud.com/gpu-count"
#define CARD_SHARE "alibabacloud.com/gpu-milli"
#define CARD_MODEL "alibabacloud.com/gpu-card-model"

enum { CARD_LIMIT = 1 << 20 };

void alibaba_gpus_read_node(struct read_context *in, struct node_spec *node, const struct doc *object,
                            const struct doc *allocatable)
{
    const struct doc *cards = doc_get(allocatable, CARD_COUNT), *labels = doc_at(object, "metadata.labels");
    if (cards && !node_spec_allocatable(node, RESOURCE_GPU))
        node_spec_set_allocatable(in->catalog, node, RESOURCE_GPU, quantity_field(cards, RESOURCE_GPU, 0, in->err));
    if (!doc_get(labels, LABEL_GPU_MODEL))
        node_spec_set_label(in->catalog, node, LABEL_GPU_MODEL, field_text(doc_get(labels, CARD_MODEL), "", in->err));
}

bool alibaba_gpus_are_annotated(const struct doc *object)
{
    return annotation_of(object, CARD_COUNT) || annotation_of(object, CARD_SHARE);
}

void alibaba_gpus_copy_to_template(struct arena *arena, const struct doc *workload, struct doc *template)
{
    if (!alibaba_gpus_are_annotated(template))
        doc_copy_keys(arena,
                      doc_ensure(arena, doc_ensure(arena, template, "metadata", DOC_MAP), "annotations", DOC_MAP),
                      doc_at(workload, "metadata.annotations"), NAMES(CARD_COUNT, CARD_SHARE, CARD_MODEL));
}

static bool names_resource(const struct doc *pod, const char *resource)
{
    DOC_EACH (container, doc_at(pod, "spec.containers"))
        if (doc_get(doc_at(container, "resources.requests"), resource) ||
            doc_get(doc_at(container, "resources.limits"), resource))
            return true;
    return false;
}

/* The share is of each card, in thousandths. A count alone means whole cards, and a share alone means one card. */
static int64_t annotated_gpu_milli(const struct doc *pod, struct error *err)
{
    const struct doc *share = annotation_of(pod, CARD_SHARE);
    int64_t cards = field_integer(annotation_of(pod, CARD_COUNT), 1, 0, CARD_LIMIT, err),
            milli = field_integer(share, MILLI, 0, MILLI, err);
    if (share && cards > 1 && milli < MILLI)
        error_at(err, share->where, "ask for whole cards, with a gpu-milli of 1000, or for a share of one card",
                 "this pod asks for a share of each of several GPUs");
    return cards * milli;
}

void alibaba_gpus_read_pod(struct arena *arena, struct doc *reduced, const struct doc *pod, struct error *err)
{
    struct doc *container = (struct doc *)doc_first(doc_at(reduced, "spec.containers"));
    int64_t gpu_milli = container && alibaba_gpus_are_annotated(pod) ? annotated_gpu_milli(pod, err) : 0;
    if (!gpu_milli || names_resource(pod, "nvidia.com/gpu"))
        return;
    for (const char *const *side = NAMES("requests", "limits"); *side; side++)
        pod_doc_set(arena, doc_ensure(arena, container, "resources", DOC_MAP), *side, "nvidia.com/gpu",
                    quantity_format(gpu_milli, RESOURCE_GPU).text);
    g_auto(GStrv) models = g_strsplit(field_text(annotation_of(pod, CARD_MODEL), "", err), "|", -1);
    if (*models)
        pod_doc_require_label(arena, reduced, LABEL_GPU_MODEL, (const char *const *)models);
}
