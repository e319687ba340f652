/* Reads and matches the selectors of a deletecollection. The fields are those of ToSelectableFields in
 * pkg/registry/core/pod/strategy.go, and of NodeToSelectableFields in pkg/registry/core/node/strategy.go. */
#include "readers/recordings/collections.h"

enum field_name { NAME, NAMESPACE, NODE_NAME, SCHEDULER_NAME, PHASE, UNSCHEDULABLE, FIELD_COUNT };
static const char *const field_names[] = {"metadata.name",
                                          "metadata.namespace",
                                          "spec.nodeName",
                                          "spec.schedulerName",
                                          "status.phase",
                                          "spec.unschedulable",
                                          NULL};

/* Returns the selector in this parameter of the URI, or NULL if there is none. */
static const struct doc *parameter_of(struct arena *arena, const struct doc *event, const char *name)
{
    const char *query = strchr(doc_text_at(event, "requestURI"), '?');
    g_auto(GStrv) parameters = g_strsplit(query ? query + 1 : "", "&", -1);
    for (char **parameter = parameters; *parameter; parameter++) {
        if (!g_str_has_prefix(*parameter, name) || (*parameter)[strlen(name)] != '=')
            continue;
        const char *escaped = g_strdelimit(*parameter + strlen(name) + 1, "+", ' ');
        g_autofree char *text = g_uri_unescape_string(escaped, NULL);
        return doc_new_string(arena, text ? text : escaped, event->where);
    }
    return NULL;
}

const struct collection *collection_read(struct read_context *in, const struct doc *event)
{
    struct arena scratch = {0};
    struct collection collection = {selector_read_text(in, parameter_of(&scratch, event, "labelSelector")),
                                    selector_read_text(in, parameter_of(&scratch, event, "fieldSelector")),
                                    .where = event->where};
    FOR_EACH (requirement, collection.fields.requirements)
        if (!g_strv_contains(field_names, requirement->key))
            collection.unknown_field = requirement->key;
    arena_free(&scratch);
    return arena_copy(&in->catalog->arena, &collection, sizeof collection);
}

bool collection_is_understood(struct read_context *in, const struct objects *objects,
                              const struct collection *collection)
{
    if (collection->unknown_field && objects->admission.skips_unknown)
        warnings_add(in->warnings, "%s: a deletecollection by the field %s is left out", PLACE(collection->where),
                     collection->unknown_field);
    else if (collection->unknown_field)
        error_at(in->err, collection->where,
                 "log it at the level RequestResponse, which lists what was deleted; or --skip-unknown leaves it out",
                 "this deletecollection selects by the field %s, which podsim does not keep",
                 collection->unknown_field);
    return !collection->unknown_field;
}

static bool matches(const struct collection *collection, label_set labels, const char *const values[FIELD_COUNT])
{
    FOR_EACH (requirement, collection->fields.requirements) {
        bool is_equal = false;
        for (size_t field = 0; field < FIELD_COUNT; field++)
            FOR_EACH (value, requirement->values)
                is_equal |= strcmp(requirement->key, field_names[field]) == 0 &&
                            strcmp(*value, values[field] ? values[field] : "") == 0;
        if (is_equal != (requirement->test == MATCH_IN))
            return false;
    }
    return !collection->labels.present || selector_matches(&collection->labels, labels);
}

bool collection_has_pod(const struct collection *collection, const struct recorded_pod *pod,
                        const struct pod_spec *spec, bool is_running)
{
    const char *phase = pod->has_succeeded            ? "Succeeded"
                        : has_happened(pod->finished) ? "Failed"
                        : is_running                  ? "Running"
                                                      : "Pending";
    return matches(collection, spec->labels,
                   (const char *[FIELD_COUNT]){[NAME] = pod->name,
                                               [NAMESPACE] = spec->namespace,
                                               [NODE_NAME] = pod->node,
                                               [SCHEDULER_NAME] = spec->scheduler_name,
                                               [PHASE] = phase});
}

bool collection_has_node(const struct collection *collection, const struct node_spec *node)
{
    return matches(
        collection, node->labels,
        (const char *[FIELD_COUNT]){[NAME] = node->name, [UNSCHEDULABLE] = node->cordoned ? "true" : "false"});
}
