/* Reads the scenario's `karpenter`, whose keys are the real program's options in camelCase, and the NodePools. */
#include "modules/karpenter/settings.h"

#include "instances/cloud.h"
#include "modules/karpenter/pool_options.h"
#include "readers/pool_settings.h"

#define SETTINGS struct karpenter_settings

static const struct key keys[] = {
    {"enabled", KEY_FLAG, "true", "whether Karpenter runs if the input has NodePools"},
    {"migrate", KEY_FLAG, "false",
     "[move the node groups to Karpenter](karpenter.md#moving-from-node-groups): all, or those in the list",
     .items = EACH_IS(KEY_TEXT)},
    CHOICE_KEY("version", SETTINGS, version, "1.13", "the release to follow", .choices = NAMES("1.13", "1.14")),
    DURATION_KEY("bootTime", SETTINGS, boot_us, "1m", "the time from a node's launch until it is initialized"),
    DURATION_KEY("batchIdleDuration", SETTINGS, batch_idle_us, "1s",
                 "a batch of pending pods closes this long after its last pod"),
    DURATION_KEY("batchMaxDuration", SETTINGS, batch_max_us, "10s",
                 "a batch closes this long after its first pod at the latest"),
    CHOICE_KEY("preferencePolicy", SETTINGS, ignores_preferences, "Respect",
               "whether nodes are bought to meet pods' preferences", .choices = NAMES("Respect", "Ignore")),
    CHOICE_KEY("minValuesPolicy", SETTINGS, relaxes_min_values, "Strict",
               "whether a node may be launched with fewer choices than `minValues`",
               .choices = NAMES("Strict", "BestEffort")),
    FLAG_KEY("spotToSpotConsolidation", SETTINGS, replaces_spot_with_spot, "false",
             "whether a spot node may be replaced by a cheaper one"),
    {"consolidationPolicy", KEY_CHOICE, NULL, "replaces that of every NodePool", .choices = CONSOLIDATION_POLICIES},
    {"consolidateAfter", KEY_DURATION, NULL, "replaces that of every NodePool"},
    {"budgetPercent", KEY_INTEGER, NULL, "replaces every NodePool's budgets with one of this percentage of its nodes",
     .max = 100},
    {"spot", KEY_MAP, NULL, "[interrupts](autoscaling.md#spot-nodes) Karpenter's spot nodes", .keys = spot_keys},
    {0},
};

/* This is a MAP_KEY that also takes a flag, which stands for its `enabled`. */
const struct key karpenter_keys[] = {
    {"karpenter", KEY_FLAG, NULL, "the settings of [Karpenter](karpenter.md). `false` turns it off", .keys = keys,
     .is_stored = true},
    {0},
};

static const struct field taint_fields[] = {{"key"}, {"value"}, {"effect", FIELD_VALUE}, {0}};
static const struct field term_fields[] = {
    {"taints", FIELD_PARTS, taint_fields},
    {"startupTaints", FIELD_PARTS, taint_fields},
    FIELD_MAP("nodeClassRef", {"group", FIELD_CHECKED}, {"kind", FIELD_CHECKED}, {"name"}),
    {"expireAfter", FIELD_CHECKED},
    {"terminationGracePeriod", FIELD_CHECKED},
    {0},
};
static const struct field hash_fields[] = {FIELD_MAP("annotations", {ANNOTATION_POOL_HASH, FIELD_VALUE}),
                                           {"creationTimestamp", FIELD_VALUE},
                                           {"deletionTimestamp", FIELD_VALUE},
                                           {0}};
static const struct field template_fields[] = {
    FIELD_MAP("metadata", {"labels", FIELD_LABELS}, {"annotations", FIELD_LABELS}),
    FIELD_MAP("spec", {.parts = term_fields},
              FIELD_MAP("requirements", {"key"}, {"operator", FIELD_CHECKED}, {"values"}, {"minValues", FIELD_VALUE})),
    {0},
};
static const struct field disruption_fields[] = {
    {"consolidationPolicy", FIELD_CHECKED},
    {"consolidateAfter", FIELD_CHECKED},
    FIELD_MAP("budgets", {"nodes", FIELD_CHECKED}, {"reasons", FIELD_CHECKED}, {"schedule", FIELD_CHECKED},
              {"duration", FIELD_CHECKED}),
    {0},
};
static const struct field pool_fields[] = {
    {"metadata", FIELD_PARTS, hash_fields},
    FIELD_MAP("spec", {"template", FIELD_PARTS, template_fields}, {"weight", FIELD_VALUE}, {"replicas", FIELD_VALUE},
              {"limits", FIELD_AMOUNTS}, {"disruption", FIELD_PARTS, disruption_fields}),
    {0},
};
static const struct field claim_fields[] = {
    {"metadata", FIELD_PARTS, hash_fields},
    {"spec", FIELD_PARTS, term_fields},
    FIELD_MAP("status", {"nodeName"}, {"lastPodEventTime", FIELD_VALUE},
              FIELD_MAP("conditions", {"type", FIELD_CHECKED}, {"status", FIELD_CHECKED})),
    {0},
};
static const struct field class_fields[] = {
    FIELD_MAP("spec", FIELD_MAP("kubelet", {"maxPods", FIELD_VALUE}),
              FIELD_MAP("blockDeviceMappings", FIELD_MAP("ebs", {"volumeSize", FIELD_VALUE}))),
    FIELD_MAP("status", FIELD_MAP("subnets", {"zone"})),
    {0},
};

const struct object_kind karpenter_kinds[] = {
    {"NodePool", "karpenter.sh", pool_fields, .is_cluster_wide = true},
    {"NodeClaim", "karpenter.sh", claim_fields, .is_cluster_wide = true},
    {"EC2NodeClass", "karpenter.k8s.aws", class_fields, .is_cluster_wide = true},
    {0},
};

static struct key_map open_keys(const struct module_loading *loading)
{
    const struct doc *setting = doc_get(loading->document, "karpenter");
    return (struct key_map){keys, setting && setting->kind == DOC_MAP ? setting : NULL, loading->in->err};
}

static bool is_enabled(const struct module_loading *loading)
{
    struct key_map map = open_keys(loading);
    return map.doc ? key_flag(map, "enabled") : field_bool(doc_get(loading->document, "karpenter"), true, map.err);
}

void karpenter_claim_pools(const struct module_loading *loading, symbol_array *names)
{
    if (!is_enabled(loading))
        return;
    FOR_EACH (object, loading->scenario->objects->module_documents)
        if (doc_text_is(*object, "kind", "NodePool"))
            vec_push(names, read_symbol(loading->in, doc_at(*object, "metadata.name")));
    const struct doc *groups = key_get(open_keys(loading), "migrate");
    if (groups && groups->kind != DOC_LIST && field_bool(groups, false, loading->in->err))
        vec_push(names, catalog_intern(loading->in->catalog, EVERY_POOL));
    DOC_EACH (group, groups)
        vec_push(names, read_symbol(loading->in, group));
}

static void apply_overrides(const struct module_loading *loading, struct node_pool *pool)
{
    struct key_map map = open_keys(loading);
    pool->policy = (enum consolidation_policy)key_choice_or(map, "consolidationPolicy", (int)pool->policy);
    if (pool->launches_nodes)
        pool->consolidate_after_us = key_duration_us_or(map, "consolidateAfter", pool->consolidate_after_us);
    if (!key_get(map, "budgetPercent"))
        return;
    struct node_budget budget = {{true, true, (int32_t)key_integer(map, "budgetPercent")},
                                 bits_below(DISRUPTION_REASONS)};
    pool->budgets.items = arena_copy(&loading->in->catalog->arena, &budget, sizeof budget);
    pool->budgets.count = 1;
}

static void warn_of_prices(struct read_context *in, const struct node_pool *pool)
{
    const struct type_table *table = pool->space.table;
    const struct cloud *cloud = table->cloud;
    if (table->has_list_prices && cloud)
        type_list_note_prices(&(struct type_list){.used = {&cloud, 1}}, in->warnings);
    if (table->lacks_spot_prices && options_allow(&pool->options, CAPACITY_SPOT))
        warnings_add_once(
            in->warnings, "no spot price",
            "the NodePool %s launches spot nodes, whose cost is unknown because podsim has no prices for them; "
            "set cluster.spotDiscount, or give --catalog a CSV file with spot_price_per_hour",
            pool->name);
}

/* Adds the pool's largest node in each zone to those that may come later. Events can then select the pool and its zones
 * before it has nodes, and an outage can tell whether a new node would help a pod. */
static void announce_nodes(const struct module_loading *loading, const struct node_pool *pool)
{
    struct catalog *catalog = loading->in->catalog;
    const struct offered_type *largest = NULL;
    FOR_EACH_TYPE (i, pool->space.table, pool->options.types) {
        const struct offered_type *type = &pool->space.table->types.items[i];
        largest = !largest || type->capacity.of[RESOURCE_CPU] > largest->capacity.of[RESOURCE_CPU] ? type : largest;
    }
    FOR_EACH_BIT (zone, largest ? pool->options.choices[CHOICE_ZONE] : 0) {
        struct node_spec *node = node_spec_create(catalog, pool->name, largest->node, (struct where){0});
        FOR_EACH (label, pool->space.labels)
            node_spec_set_label(catalog, node, label->key, label->value);
        for (size_t i = 0; i < pool->space.choices.count; i++)
            FOR_EACH (
                label,
                pool->space.choices.items[i].items[i == CHOICE_ZONE ? zone : bits_lowest(pool->options.choices[i])])
                node_spec_set_label(catalog, node, label->key, label->value);
        node->pool = pool->name;
        node->taints = pool->taints;
        node->is_template = true;
        node->price_per_hour = 0;
        vec_push(&loading->scenario->later_nodes, node);
    }
}

static const struct node_pool *admit_pool(const struct module_loading *loading, SETTINGS *settings,
                                          struct node_pool *pool)
{
    struct read_context *in = loading->in;
    if (failed(in->err))
        return pool;
    pool->number = settings->pools_read++;
    apply_overrides(loading, pool);
    const struct min_values *unmet =
        pool->problem || settings->relaxes_min_values ? NULL : pool_unmet_min_values(pool, &pool->options, NULL);
    if (unmet)
        pool->problem = arena_format(&in->catalog->arena, "those that it allows have fewer than %zu values of %s",
                                     unmet->count, unmet->key);
    if (pool->policy == BALANCED && settings->version < KARPENTER_1_14)
        error_at(in->err, (struct where){0}, "add --set karpenter.version=1.14",
                 "the NodePool %s has the policy Balanced, which Karpenter 1.13 lacks", pool->name);
    if (pool->problem) {
        warnings_add(in->warnings, "the NodePool %s allows no instance type, so it launches no node: %s", pool->name,
                     pool->problem);
    } else if (pool->launches_nodes) {
        warn_of_prices(in, pool);
        announce_nodes(loading, pool);
    }
    settings->has_soft_taints |= taints_untolerated(pool->taints, EFFECT_PREFER_NO_SCHEDULE, (toleration_list){0}) > 0;
    return pool;
}

static const struct node_pool *read_pool(const struct module_loading *loading, SETTINGS *settings,
                                         const struct doc *object)
{
    struct node_pool *pool = node_pool_read(loading->in, object);
    pool_options_find(loading, doc_at(object, "spec.template.spec.nodeClassRef"), pool);
    return admit_pool(loading, settings, pool);
}

static void turn_on(const struct module_loading *loading, const SETTINGS *settings)
{
    struct node_autoscaling *shared = &loading->scenario->node_autoscaling;
    shared->is_on = shared->has_provisioner = true;
    shared->provisioning_us = settings->batch_max_us + settings->boot_us;
    shared->spot = spot_terms_read(key_open(open_keys(loading), "spot"));
}

static void refuse_unknown_groups(const struct module_loading *loading)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    FOR_EACH (pool, loading->scenario->fleet->pools)
        g_ptr_array_add(known, (char *)pool->name);
    g_ptr_array_add(known, NULL);
    DOC_EACH (group, key_get(open_keys(loading), "migrate"))
        field_choice(group, 0, (const char *const *)known->pdata, loading->in->err);
}

void karpenter_read_cluster(const struct module_loading *loading, void *own)
{
    SETTINGS *settings = own;
    struct catalog *catalog = loading->in->catalog;
    if (!is_enabled(loading))
        return;
    refuse_unknown_groups(loading);
    settings->disrupted_taint = catalog_intern(catalog, "karpenter.sh/disrupted");
    settings->node_pool_label = catalog_intern(catalog, LABEL_NODE_POOL);
    VEC(const struct node_pool *) pools = {0};
    FOR_EACH (object, loading->scenario->objects->module_documents)
        if (doc_text_is(*object, "kind", "NodePool"))
            vec_push(&pools, read_pool(loading, settings, *object));
    size_t given = pools.count;
    FOR_EACH (group, loading->scenario->fleet->pools) {
        bool migrates = group->is_provisioned && !failed(loading->in->err);
        for (size_t i = 0; i < given; i++)
            migrates &= pools.items[i]->name != group->name;
        if (!migrates)
            continue;
        struct node_pool *pool = node_pool_for_group(loading, group);
        pool->launches_nodes = !given;
        vec_push(&pools, admit_pool(loading, settings, pool));
    }
    arena_keep(&catalog->arena, &settings->pools, &pools);
    if (!failed(loading->in->err))
        adopted_nodes_find(loading, settings);
    if (settings->pools.count)
        turn_on(loading, settings);
}

bool karpenter_configure(const struct module_loading *loading, void *own)
{
    SETTINGS *settings = own;
    VEC(struct later_pool) later = {0};
    FOR_EACH (object, loading->scenario->later_documents)
        if (doc_text_is(*object, "kind", "NodePool") && is_enabled(loading))
            vec_push(&later, (struct later_pool){*object, read_pool(loading, settings, *object)});
    arena_keep(&loading->in->catalog->arena, &settings->later_pools, &later);
    if (settings->pools_read)
        turn_on(loading, settings);
    else if (doc_get(loading->document, "karpenter") && is_enabled(loading) && !key_get(open_keys(loading), "migrate"))
        warnings_add(
            loading->in->warnings,
            "Karpenter does not run, because the input has no NodePool; --karpenter makes one of each node group");
    return settings->pools_read;
}
