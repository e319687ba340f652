/* Expands families into types, and keeps a pool from types that would be cheap only because they cannot do its work:
 * those of another architecture, with shared CPUs, or with another GPU. */
#include "study/capacity/type_candidates.h"

#include "instances/cloud.h"
#include "scenario/demand_profile.h"

/* Returns the cloud that --catalog names, or else that of the first node with a cloud's type. It may be NULL. */
static const struct cloud *cloud_of_cluster(const struct scenario *scenario)
{
    const struct cloud *cloud = scenario->fleet->types->only_cloud;
    FOR_EACH (pool, scenario->fleet->pools) {
        FOR_EACH (node, pool->node_templates) {
            symbol name = node_instance_type(scenario->catalog, *node);
            cloud = !cloud && name ? cloud_of_type(name) : cloud;
        }
    }
    return cloud;
}

/* Offers the types of the list that the word stands for. Returns whether there were any. */
static bool offer_word(const struct scenario *scenario, const symbol_array *names, const char *word,
                       struct type_offer *offer)
{
    const struct type_list *list = scenario->fleet->types;
    bool is_all = strcmp(word, "all") == 0, has_any = false;
    FOR_EACH (name, *names) {
        struct instance_type type;
        if (!(is_all || type_name_matches(*name, word)) || !type_list_find(list, *name, &type))
            continue;
        size_t at = 0;
        while (at < offer->types.count && offer->types.items[at].type.name != *name)
            at++;
        vec_cover(&offer->types, at);
        offer->types.items[at] = (struct offered_type){type, offer->types.items[at].is_named || !is_all};
        has_any = true;
    }
    offer->is_all |= is_all;
    return has_any;
}

void type_offer_read(struct catalog *catalog, const struct scenario *scenario, const struct doc *flag,
                     struct type_offer *offer, struct error *err)
{
    symbol_array names = {0}, all = {0};
    if (flag) {
        type_list_names(catalog, scenario->fleet->types, &names);
        type_list_offer(catalog, scenario->fleet->types, cloud_of_cluster(scenario), &scenario->objects->nodes, &all);
    }
    DOC_EACH (value, flag) {
        g_auto(GStrv) words = g_strsplit(*value->text ? value->text : " ", ",", -1);
        for (char **word = words; *word; word++) {
            if (offer_word(scenario, strcmp(g_strstrip(*word), "all") == 0 ? &all : &names, *word, offer))
                continue;
            if (strcmp(*word, "all") == 0)
                error_at(err, value->where, "give --catalog aws, gcp, azure or a CSV file",
                         "no node has a cloud's instance type, so it is not clear which types to try");
            else
                error_at(err, value->where,
                         "write all, families such as m6i, n2-standard or Ds_v5, or types such as m6i.large; they must "
                         "be of the catalog, if one is given",
                         "unknown instance type or family '%s'", *word);
        }
    }
    vec_free(&names);
    vec_free(&all);
}

static const char *arch_of(const struct scenario *scenario, const struct node_spec *node)
{
    symbol arch = node ? labels_get(node->labels, catalog_find(scenario->catalog, "kubernetes.io/arch")) : NULL;
    return arch ? arch : AMD64;
}

/* Whether the pool has pods, and each of their images also runs on some node of this architecture. */
static bool is_proven_on(const struct scenario *scenario, const struct pool *pool, const char *arch)
{
    struct map nodes = {0}, proven = {0};
    FOR_EACH (node, scenario->objects->nodes)
        map_put(&nodes, (uintptr_t)(*node)->name, *node);
    size_t own_images = 0, proven_images = 0;
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH (pod, scenario->objects->pods) {
            const struct node_spec *node = map_get(&nodes, (uintptr_t)pod->node);
            FOR_EACH (image, pod->spec->images) {
                if (!pass && node && strcmp(arch_of(scenario, node), arch) == 0)
                    map_put(&proven, (uintptr_t)*image, node);
                /* A pod that has no node yet may come to the pool too. */
                if (pass && (node ? fleet_pool_of(scenario->fleet, node) == pool : !pod->uid)) {
                    own_images++;
                    proven_images += map_get(&proven, (uintptr_t)*image) != NULL;
                }
            }
        }
    }
    map_free(&nodes);
    map_free(&proven);
    return own_images && proven_images == own_images;
}

instance_types type_offer_for_pool(const struct type_offer *offer, const struct scenario *scenario,
                                   const struct pool *pool)
{
    const struct node_spec *model = pool ? pool->node_templates.items[0] : NULL;
    symbol own_type = pool && pool->count ? node_instance_type(scenario->catalog, model) : NULL;
    bool needs_gpus = model ? node_spec_gpus(model) > 0 : demand_profile_of(scenario, true).peak.of[AMOUNT_GPU] > 0;
    const char *own_arch = arch_of(scenario, model), *other_arch = strcmp(own_arch, ARM64) == 0 ? AMD64 : ARM64;
    bool runs_on_both = pool && is_proven_on(scenario, pool, other_arch);
    instance_types types = {0};
    FOR_EACH (offered, offer->types) {
        const struct instance_type *type = &offered->type;
        bool has_arch = strcmp(type->arch, own_arch) == 0 || (runs_on_both && strcmp(type->arch, other_arch) == 0);
        if (offered->is_named || (has_arch && type_can_stand_in(type->name, type->gpus, own_type, needs_gpus)))
            vec_push(&types, type);
    }
    return types;
}
