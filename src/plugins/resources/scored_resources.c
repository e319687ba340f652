/* Reads a list of resources and their weights from a plugin's arguments. */
#include "plugins/resources/scored_resources.h"

scored_resources scored_resources_read(struct read_context *in, const struct doc *list, int32_t highest_weight)
{
    static const struct scored_resource defaults[] = {{RESOURCE_CPU, 1}, {RESOURCE_MEMORY, 1}};
    scored_resources result = {defaults, COUNT_OF(defaults)};
    if (!doc_first(field_list(list, in->err)))
        return result;
    VEC(struct scored_resource) found = {0};
    DOC_EACH (item, list) {
        const char *name =
            field_text(doc_get(field_strict_map(item, NAMES("name", "weight"), in->err), "name"), "", in->err);
        int32_t weight = (int32_t)field_integer(doc_get(item, "weight"), 1, 0, highest_weight, in->err);
        int resource = catalog_resource(in->catalog, name, item->where, in->err);
        if (resource > RESOURCE_PODS)
            vec_push(&found, (struct scored_resource){resource, MAX(weight, 1)});
        else
            warnings_add(in->warnings, "%s: kube-scheduler never scores the resource '%s', so it counts for nothing",
                         item->where.file, name);
    }
    if (found.count > RESOURCE_LIMIT)
        error_at(in->err, list->where, "name each resource once", "the list is past the limit of %d resources",
                 RESOURCE_LIMIT);
    arena_keep(&in->catalog->arena, &result, &found);
    return result;
}
