/* Reads a Kubernetes ResourceList. */
#include "model/amounts.h"

#include "model/quantity.h"

amount_list amounts_read(struct read_context *in, const struct doc *map)
{
    VEC(struct amount) found = {0};
    DOC_EACH (entry, field_map(map, in->err)) {
        /* Volcano's controllers write these beside the requests. */
        if (g_str_has_prefix(entry->key, "limits.") || g_str_has_prefix(entry->key, "count/"))
            continue;
        const char *name = entry->key + (g_str_has_prefix(entry->key, "requests.") ? strlen("requests.") : 0);
        int resource = catalog_resource(in->catalog, name, entry->where, in->err);
        if (resource == RESOURCE_UNTRACKED)
            error_unknown(in->err, entry->where, "resource", name,
                          NAMES("cpu", "memory", "pods", "ephemeral-storage", "nvidia.com/gpu"));
        else if (amounts_get((amount_list){found.items, found.count}, resource, -1) < 0)
            vec_push(&found, (struct amount){resource, quantity_field(entry, resource, 0, in->err)});
    }
    amount_list amounts;
    arena_keep(&in->catalog->arena, &amounts, &found);
    return amounts;
}
