/* The sentences and JSON keys that name the version of Kubernetes. */
#include "present/version_note.h"

#include "model/kubernetes.h"

static bool is_first_to_state_it(const struct experiment *experiment, const struct stored_variant *variant)
{
    const struct stored_variant *first = experiment->variants.items;
    while (g_strcmp0(first->unknown_kubernetes, variant->unknown_kubernetes) != 0)
        first++;
    return first == variant;
}

void version_note_write(struct report *report, const struct experiment *experiment)
{
    const char *first = experiment->variants.items[0].kubernetes;
    struct kubernetes_version followed = {0};
    bool needs_remark = first && kubernetes_version_parse(first, &followed) && followed.minor != KUBERNETES_DEFAULT;
    FOR_EACH (variant, experiment->variants) {
        needs_remark &= !variant->unknown_kubernetes && g_strcmp0(variant->kubernetes, first) == 0;
        if (variant->kubernetes && variant->unknown_kubernetes && is_first_to_state_it(experiment, variant))
            report_add(report, BLOCK_VERDICT,
                       "Kubernetes %s was run as %s, the nearest version that podsim knows. Its scheduler may decide "
                       "differently.",
                       variant->unknown_kubernetes, variant->kubernetes);
    }
    if (needs_remark)
        report_add(report, BLOCK_REMARK, "The scheduler is that of Kubernetes %s.", first);
}

void version_note_put(struct json *json, const struct stored_variant *variant)
{
    if (variant->kubernetes)
        json_string(json, "kubernetes", variant->kubernetes);
    if (variant->unknown_kubernetes)
        json_string(json, "unknown_kubernetes", variant->unknown_kubernetes);
}
