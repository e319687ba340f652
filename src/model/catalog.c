/* Interns strings, and numbers the kinds of resource. */
#include "model/catalog.h"

static int add_resource(struct catalog *catalog, const char *name)
{
    int id = catalog->resource_count++;
    catalog->resources[id] = (struct resource){
        .name = catalog_intern(catalog, name),
        .shortage = id == RESOURCE_PODS ? "Too many pods" : arena_format(&catalog->arena, "Insufficient %s", name),
        .extended = strchr(name, '/') && !strstr(name, "kubernetes.io/"),
    };
    return id;
}

struct catalog *catalog_create(void)
{
    struct catalog *catalog = g_new0(struct catalog, 1);
    catalog->kubernetes = kubernetes_follow((struct kubernetes_version){0});
    catalog->symbols = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *name = NAMES("pods", "cpu", "memory", "ephemeral-storage", "nvidia.com/gpu"); *name; name++)
        add_resource(catalog, *name);
    catalog->known.empty = catalog_intern(catalog, "");
    catalog->known.default_pool = catalog->known.default_namespace = catalog_intern(catalog, "default");
    catalog->known.default_scheduler = catalog_intern(catalog, "default-scheduler");
    catalog->known.hostname = catalog_intern(catalog, LABEL_HOSTNAME);
    catalog->known.zone = catalog_intern(catalog, LABEL_ZONE);
    catalog->known.region = catalog_intern(catalog, LABEL_REGION);
    catalog->known.beta_zone = catalog_intern(catalog, "failure-domain.beta.kubernetes.io/zone");
    catalog->known.beta_region = catalog_intern(catalog, "failure-domain.beta.kubernetes.io/region");
    catalog->known.unschedulable = catalog_intern(catalog, "node.kubernetes.io/unschedulable");
    catalog->known.unreachable = catalog_intern(catalog, "node.kubernetes.io/unreachable");
    catalog->known.not_ready = catalog_intern(catalog, "node.kubernetes.io/not-ready");
    catalog->known.deletion_candidate = catalog_intern(catalog, "DeletionCandidateOfClusterAutoscaler");
    catalog->known.to_be_deleted = catalog_intern(catalog, "ToBeDeletedByClusterAutoscaler");
    return catalog;
}

void catalog_destroy(struct catalog *catalog)
{
    if (!catalog)
        return;
    g_hash_table_destroy(catalog->symbols);
    vec_free(&catalog->specs);
    map_free(&catalog->specs_by_content);
    map_free(&catalog->derived);
    FOR_EACH (copy, catalog->pipe_copies)
        if (copy->file)
            fclose(copy->file);
    vec_free(&catalog->pipe_copies);
    arena_free(&catalog->arena);
    g_free(catalog);
}

symbol catalog_find(const struct catalog *catalog, const char *text)
{
    return g_hash_table_lookup(catalog->symbols, text);
}

symbol catalog_intern(struct catalog *catalog, const char *text)
{
    symbol found = catalog_find(catalog, text);
    if (found)
        return found;
    char *copy = arena_text(&catalog->arena, text, strlen(text));
    g_hash_table_add(catalog->symbols, copy);
    return copy;
}

int catalog_resource(struct catalog *catalog, const char *name, struct where where, struct error *err)
{
    for (int id = 0; id < catalog->resource_count; id++)
        if (strcmp(catalog->resources[id].name, name) == 0)
            return id;
    bool scalar = g_str_has_prefix(name, "hugepages-") || g_str_has_prefix(name, "attachable-volumes-") ||
                  strstr(name, "kubernetes.io/") || (strchr(name, '/') && !g_str_has_prefix(name, "requests."));
    if (!scalar)
        return RESOURCE_UNTRACKED;
    if (catalog->resource_count < RESOURCE_LIMIT)
        return add_resource(catalog, name);
    error_at(err, where, "remove the resources that no pod requests", "'%s' is past the limit of %d kinds of resource",
             name, RESOURCE_LIMIT);
    return RESOURCE_UNTRACKED;
}
