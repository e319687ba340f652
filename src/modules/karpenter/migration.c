/* Makes the NodePool that a cautious operator would write for a node group: one with its labels, taints, zones,
 * architectures and capacity types, and with any instance type that can do the same work. */
#include "modules/karpenter/settings.h"

#include "instances/instance_type.h"
#include "modules/karpenter/pool_options.h"

/* Keeps the labels on which all the group's nodes agree, and which do not follow from the machine. */
static label_set shared_labels(struct catalog *catalog, const struct pool *group, const struct option_space *space)
{
    VEC(struct label) labels = {0};
    FOR_EACH (label, group->node_templates.items[0]->labels) {
        bool is_shared = !option_space_varies(space, label->key);
        FOR_EACH (node, group->node_templates)
            is_shared &= labels_get((*node)->labels, label->key) == label->value;
        if (is_shared)
            vec_push(&labels, *label);
    }
    label_set kept;
    arena_keep(&catalog->arena, &kept, &labels);
    return kept;
}

static struct requirement requirement_like(struct catalog *catalog, const struct pool *group, const char *key)
{
    symbol_array values = {0};
    struct requirement requirement = {catalog_intern(catalog, key), MATCH_IN};
    FOR_EACH (node, group->node_templates) {
        symbol value = strcmp(key, LABEL_CAPACITY_TYPE) == 0
                           ? catalog_intern(catalog, node_is_spot(catalog, *node) ? "spot" : "on-demand")
                           : labels_get((*node)->labels, requirement.key);
        if (value)
            symbols_add(&values, value);
    }
    arena_keep(&catalog->arena, &requirement.values, &values);
    return requirement;
}

struct node_pool *node_pool_for_group(const struct module_loading *loading, const struct pool *group)
{
    struct catalog *catalog = loading->in->catalog;
    const struct node_spec *model = group->node_templates.items[0];
    struct node_pool *pool = node_pool_read(loading->in, NULL);
    pool->name = group->name;
    pool->taints = model->taints;
    VEC(struct requirement) requirements = {0};
    for (const char *const *key = NAMES("kubernetes.io/arch", LABEL_CAPACITY_TYPE, LABEL_ZONE); *key; key++) {
        struct requirement requirement = requirement_like(catalog, group, *key);
        if (requirement.values.count)
            vec_push(&requirements, requirement);
    }
    arena_keep(&catalog->arena, &pool->requirements, &requirements);
    /* The first search shows which labels follow from the machine. */
    pool_options_find(loading, NULL, pool);
    if (failed(loading->in->err))
        return pool;
    pool->labels = shared_labels(catalog, group, &pool->space);
    pool_options_find(loading, NULL, pool);
    FOR_EACH_TYPE (i, pool->space.table, pool->options.types) {
        const struct node_spec *type = pool->space.table->types.items[i].node;
        bits_assign(pool->options.types, i,
                    type_can_stand_in(type->name, node_spec_allocatable(type, RESOURCE_GPU) > 0,
                                      node_instance_type(catalog, model),
                                      node_spec_allocatable(model, RESOURCE_GPU) > 0));
    }
    if (!pool->problem && !options_count_types(&pool->space, &pool->options))
        pool->problem = "the catalog has none with the GPUs of the group's nodes";
    return pool;
}
