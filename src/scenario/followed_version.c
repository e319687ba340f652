/* Reads the key `kubernetes`, and finds the newest kubelet in a dump and a recording. */
#include "scenario/followed_version.h"

const struct key version_keys[] = {
    {"kubernetes", KEY_TEXT, NULL, "the [version of Kubernetes](versions.md) to follow, such as `1.33` or `1.34.1`",
     .otherwise = "the input's, else 1.34"},
    {0},
};

struct kubernetes_version version_read(const struct doc *value, struct error *err)
{
    struct kubernetes_version version = {0};
    const char *text = field_text(value, NULL, err);
    if (text && !kubernetes_version_parse(text, &version))
        error_at(
            err, value->where,
            FORMAT("write it like 1.33 or v1.34.1; podsim knows 1.%d to 1.%d", KUBERNETES_OLDEST, KUBERNETES_NEWEST),
            "bad Kubernetes version '%s'", text);
    /* A program that takes 1.30 for a number writes it as 1.3. */
    else if (text && version.minor < 10)
        error_at(err, value->where, FORMAT("if you mean 1.%d0, write it in quotes", version.minor),
                 "podsim cannot follow Kubernetes %s", text);
    return version;
}

static void raise_to_kubelet(struct kubernetes_version *newest, const struct node_spec *node)
{
    if (node && kubernetes_version_precedes(*newest, node->kubelet_version))
        *newest = node->kubelet_version;
}

struct kubernetes_version version_in_input(const struct objects *objects, const struct workload *workload)
{
    struct kubernetes_version newest = {0};
    FOR_EACH (node, objects->nodes)
        raise_to_kubelet(&newest, *node);
    if (workload && workload->recording)
        FOR_EACH (node, workload->recording->nodes)
            FOR_EACH (state, node->states)
                raise_to_kubelet(&newest, state->spec);
    return newest;
}
