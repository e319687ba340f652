/* Lists a NodePool's zones, its capacity types and the values of its own labels, and applies its requirements. */
#include "modules/karpenter/pool_options.h"

#include "instances/cloud.h"
#include "model/object_lookup.h"
#include "model/quantity.h"
#include "readers/usual_node.h"
#include "text/number.h"

typedef VEC(choice) choice_array;

static const struct doc *find_class(const struct module_loading *loading, const struct doc *class_ref)
{
    FOR_EACH (object, loading->scenario->objects->module_documents)
        if (doc_text_is(*object, "kind", doc_text_at(class_ref, "kind")) &&
            doc_text_is(*object, "metadata.name", doc_text_at(class_ref, "name")))
            return *object;
    return NULL;
}

/* Pods get the largest disk, less a tenth for eviction and 1Gi that is reserved. */
static struct node_class read_class(struct read_context *in, const struct doc *class_ref, const struct doc *object)
{
    const char *kind = doc_text_at(class_ref, "kind");
    struct node_class class = {strcmp(kind, "EC2NodeClass") == 0   ? &cloud_aws
                               : strcmp(kind, "AKSNodeClass") == 0 ? &cloud_azure
                               : strcmp(kind, "GCENodeClass") == 0 ? &cloud_gcp
                                                                   : NULL,
                               field_integer(doc_at(object, "spec.kubelet.maxPods"), 0, 0, INT32_MAX, in->err)};
    DOC_EACH (disk, field_list(doc_at(object, "spec.blockDeviceMappings"), in->err)) {
        int64_t bytes = quantity_field(doc_at(disk, "ebs.volumeSize"), RESOURCE_EPHEMERAL_STORAGE, 0, in->err);
        class.storage_bytes = MAX(class.storage_bytes, bytes - bytes / 10 - GIB);
    }
    return class;
}

static void add_named_values(const struct requirement *requirement, symbol key, symbol_array *values)
{
    if (requirement->key == key && requirement->test == MATCH_IN)
        FOR_EACH (value, requirement->values)
            symbols_add(values, *value);
}

/* The zones are the scenario's, or else those of the node class's subnets, or else all that the input names. */
static symbol_array list_zones(const struct module_loading *loading, const struct doc *class,
                               const struct node_pool *pool)
{
    struct read_context *in = loading->in;
    symbol_array zones = {0};
    DOC_EACH (zone, doc_at(loading->document, "cluster.zones"))
        symbols_add(&zones, read_symbol(in, zone));
    DOC_EACH (subnet, zones.count ? NULL : field_list(doc_at(class, "status.subnets"), in->err))
        symbols_add(&zones, read_symbol(in, doc_get(subnet, "zone")));
    if (zones.count)
        return zones;
    FOR_EACH (own, loading->scenario->fleet->pools)
        FOR_EACH (zone, own->zones)
            if (**zone)
                symbols_add(&zones, *zone);
    FOR_EACH (requirement, pool->requirements)
        add_named_values(requirement, in->catalog->known.zone, &zones);
    if (!zones.count)
        vec_push(&zones, in->catalog->known.empty);
    return zones;
}

static choice make_zones(const struct module_loading *loading, const struct doc *class, const struct node_pool *pool)
{
    struct catalog *catalog = loading->in->catalog;
    symbol_array zones = list_zones(loading, class, pool);
    if (zones.count > WORD_BITS)
        error_at(loading->in->err, (struct where){0}, "list fewer in cluster.zones",
                 "Karpenter's zones are past the limit of %d", WORD_BITS);
    label_set *values = arena_new(&catalog->arena, label_set, zones.count);
    for (size_t i = 0; i < zones.count && *zones.items[i]; i++) {
        struct node_spec node = {0};
        usual_node_set_zone(catalog, loading->scenario->objects, &node, zones.items[i]);
        if (pool->space.table->cloud == &cloud_aws)
            node_spec_set_label(catalog, &node, "topology.ebs.csi.aws.com/zone", zones.items[i]);
        values[i] = node.labels;
    }
    choice made = {values, MIN(zones.count, WORD_BITS)};
    vec_free(&zones);
    return made;
}

static choice make_choice(struct arena *arena, symbol key, const symbol *values, size_t count)
{
    label_set *labels = arena_new(arena, label_set, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = labels_with(arena, (label_set){0}, key, values[i]);
    return (choice){labels, count};
}

/* Adds the values that the requirement names, or the nearest that meets its bound. */
static void add_telling_values(struct catalog *catalog, const struct requirement *requirement, symbol key,
                               symbol_array *values)
{
    int64_t bound = 0;
    add_named_values(requirement, key, values);
    if (requirement->key == key && requirement->test >= MATCH_GREATER &&
        number_parse_integer(requirement->values.items[0], &bound))
        symbols_add(values, catalog_intern(catalog,
                                           FORMAT("%" G_GINT64_FORMAT,
                                                  saturating_add(bound, requirement->test == MATCH_GREATER ? 1 : -1))));
}

static void add_pods_values(struct catalog *catalog, const struct node_affinity *affinity, symbol key,
                            symbol_array *values)
{
    FOR_EACH (requirement, affinity->selector.requirements)
        add_telling_values(catalog, requirement, key, values);
    FOR_EACH (term, affinity->required.terms)
        FOR_EACH (requirement, term->labels)
            add_telling_values(catalog, requirement, key, values);
    FOR_EACH (term, affinity->preferred)
        FOR_EACH (requirement, term->labels)
            add_telling_values(catalog, requirement, key, values);
}

/* A label of the pool's own can have endless values, as with Exists. It is enough to list those that some pod or the
 * pool tells from the others, and one that nobody names. */
static void add_own_choice(struct read_context *in, const struct node_pool *pool, symbol key, choice_array *choices)
{
    symbol_array all = {0}, allowed = {0};
    vec_push(&all, catalog_intern(in->catalog, "any"));
    FOR_EACH (requirement, pool->requirements)
        add_telling_values(in->catalog, requirement, key, &all);
    FOR_EACH (spec, in->catalog->specs)
        add_pods_values(in->catalog, &(*spec)->node_affinity, key, &all);
    FOR_EACH (value, all) {
        bool is_allowed = true;
        FOR_EACH (requirement, pool->requirements)
            is_allowed &= requirement->key != key || requirement_holds(requirement, *value);
        if (is_allowed)
            vec_push(&allowed, *value);
    }
    if (allowed.count > WORD_BITS || (allowed.count && choices->count == CHOICE_LIMIT))
        error_at(in->err, (struct where){0}, "split it into several NodePools",
                 "the NodePool %s is past the limit of %d labels of its own, with %d values each", pool->name,
                 CHOICE_LIMIT - 2, WORD_BITS);
    else if (allowed.count)
        vec_push(choices, make_choice(&in->catalog->arena, key, allowed.items, allowed.count));
    if (g_regex_match_simple("^(karpenter[.][a-z0-9.]+|eks.amazonaws.com)/(instance|sku)-", key, G_REGEX_RAW, 0))
        warnings_add_once(in->warnings, FORMAT("label %s", key),
                          "podsim does not know which instance types have the label %s, so the NodePool %s's "
                          "requirement on it rules out none",
                          key, pool->name);
    vec_free(&all);
    vec_free(&allowed);
}

static void make_space(const struct module_loading *loading, const struct doc *class_ref, const struct doc *class,
                       struct node_pool *pool)
{
    struct read_context *in = loading->in;
    struct catalog *catalog = in->catalog;
    struct option_space *space = &pool->space;
    choice_array choices = {0};
    vec_push(&choices, make_zones(loading, class, pool));
    vec_push(&choices,
             make_choice(&catalog->arena, catalog_intern(catalog, LABEL_CAPACITY_TYPE),
                         (const symbol[]){catalog_intern(catalog, "spot"), catalog_intern(catalog, "on-demand")},
                         CAPACITY_TYPES));
    struct node_spec common = {.labels = pool->labels};
    node_spec_set_label(catalog, &common, LABEL_NODE_POOL, pool->name);
    node_spec_set_label(catalog, &common, "beta.kubernetes.io/os", "linux");
    if (doc_get(class_ref, "group")) {
        g_autofree char *kind = g_ascii_strdown(doc_text_at(class_ref, "kind"), -1);
        node_spec_set_label(catalog, &common, FORMAT("%s/%s", doc_text_at(class_ref, "group"), kind),
                            doc_text_at(class_ref, "name"));
    }
    space->labels = common.labels;
    FOR_EACH (requirement, pool->requirements) {
        space->choices.items = choices.items;
        space->choices.count = choices.count;
        if (!option_space_varies(space, requirement->key) && !labels_get(space->labels, requirement->key))
            add_own_choice(in, pool, requirement->key, &choices);
    }
    arena_keep(&catalog->arena, &space->choices, &choices);
}

size_t pool_count_values(const struct node_pool *pool, const struct options *options, struct min_values wanted)
{
    /* Karpenter counts what the types offer, and so every zone and capacity type. */
    struct options offered = *options;
    memcpy(offered.choices, options_all(&pool->space).choices, sizeof offered.choices);
    symbol_array values = {0};
    options_list_values(&pool->space, &offered, wanted.key, wanted.count, &values);
    size_t count = MIN(values.count, wanted.count);
    vec_free(&values);
    return count;
}

const struct min_values *pool_unmet_min_values(const struct node_pool *pool, const struct options *options,
                                               const size_t *counts)
{
    FOR_EACH (wanted, pool->min_values) {
        size_t count = counts ? counts[wanted - pool->min_values.items] : wanted->count;
        if (pool_count_values(pool, options, (struct min_values){wanted->key, count}) < count)
            return wanted;
    }
    return NULL;
}

static const char *apply_requirements(struct arena *arena, struct node_pool *pool)
{
    pool->options = options_all(&pool->space);
    FOR_EACH (label, pool->labels)
        if (!options_require(&pool->space, &pool->options,
                             &(struct requirement){label->key, MATCH_IN, {&label->value, 1}}))
            return arena_format(arena, "none has its label %s=%s", label->key, label->value);
    FOR_EACH (requirement, pool->requirements)
        if (!options_require(&pool->space, &pool->options, requirement))
            return arena_format(arena, "its requirement on %s rules out the last of them", requirement->key);
    if (!options_keep_cheaper(&pool->space, &pool->options, INFINITY))
        return "the catalog has no price for those that it allows, in the capacity types that it allows";
    return NULL;
}

void pool_options_find(const struct module_loading *loading, const struct doc *class_ref, struct node_pool *pool)
{
    struct read_context *in = loading->in;
    const struct doc *class = find_class(loading, class_ref);
    if (failed(in->err) || !(pool->space.table = type_table_load(loading, read_class(in, class_ref, class))))
        return;
    make_space(loading, class_ref, class, pool);
    pool->problem = apply_requirements(&in->catalog->arena, pool);
    FOR_EACH (node, loading->scenario->nodes)
        if (!pool->original && (node_spec_pool(in->catalog, *node) == pool->name))
            pool->original = (*node)->original;
}
