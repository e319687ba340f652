/* Reads a NodePool, and refuses what Karpenter's CRD would. Mirrors pkg/apis/v1/nodepool.go. */
#include "modules/karpenter/node_pool.h"

#include "model/pod_doc.h"

#include "model/quantity.h"
#include "text/number.h"

#define DEFAULT_EXPIRY_US (720 * HOUR_US)

int64_t read_duration_or_never(const struct doc *value, int64_t fallback, struct error *err)
{
    return g_ascii_strcasecmp(field_text(value, "", err), "Never") == 0 ? TIME_NEVER
                                                                        : field_duration_us(value, fallback, err);
}

static uint64_t hash_taints(uint64_t seed, taint_list taints)
{
    uint64_t sum = 0;
    FOR_EACH (taint, taints)
        sum += hash_text(hash_text(taint->effect, taint->key), taint->value);
    return hash_mix(seed, sum);
}

struct claim_terms claim_terms_read(struct read_context *in, const struct doc *spec)
{
    struct claim_terms terms = {read_duration_or_never(doc_get(spec, "expireAfter"), DEFAULT_EXPIRY_US, in->err),
                                field_duration_us(doc_get(spec, "terminationGracePeriod"), TIME_NEVER, in->err)};
    terms.hash = hash_text(hash_mix((uint64_t)terms.expire_after_us, (uint64_t)terms.grace_us),
                           doc_text_at(spec, "nodeClassRef.name"));
    for (const char *const *key = NAMES("taints", "startupTaints"); *key; key++)
        terms.hash = hash_taints(terms.hash, taints_read(in, doc_get(spec, *key)));
    return terms;
}

/* Karpenter adds the operators Gte and Lte to those of Kubernetes. */
static struct requirement read_requirement(struct read_context *in, const struct doc *item)
{
    field_strict_map(item, NAMES("key", "operator", "values", "minValues"), in->err);
    const char *test = doc_text_at(item, "operator");
    if (!g_strv_contains(NAMES("Gt", "Lt", "Gte", "Lte"), test))
        return requirement_read(in, item);
    const struct doc *values = field_list(field_required(item, "values", in->err), in->err);
    if (doc_count(values) != 1)
        error_at(in->err, item->where, "give one whole number", "the values do not suit the operator %s", test);
    int64_t bound = field_integer(doc_first(values), 0, 0, INT64_MAX - 1, in->err);
    bound += test[2] ? (*test == 'G' ? -1 : 1) : 0;
    symbol text = catalog_intern(in->catalog, FORMAT("%" G_GINT64_FORMAT, bound));
    return (struct requirement){read_symbol(in, field_required(item, "key", in->err)),
                                *test == 'G' ? MATCH_GREATER : MATCH_LESS,
                                {arena_copy(&in->catalog->arena, &text, sizeof text), 1}};
}

static void read_requirements(struct read_context *in, const struct doc *list, struct node_pool *pool)
{
    READ_LIST(in, struct requirement, pool->requirements, item, list, read_requirement(in, item));
    VEC(struct min_values) wanted = {0};
    DOC_EACH (item, field_list(list, in->err))
        if (doc_get(item, "minValues"))
            vec_push(&wanted,
                     (struct min_values){read_symbol(in, doc_get(item, "key")),
                                         (size_t)field_integer(doc_get(item, "minValues"), 1, 1, 50, in->err)});
    if (wanted.count > MIN_VALUES_LIMIT)
        error_at(in->err, list->where, "keep those that matter most",
                 "the requirements with minValues are past the limit of %d", MIN_VALUES_LIMIT);
    arena_keep(&in->catalog->arena, &pool->min_values, &wanted);
}

static struct node_budget read_budget(struct read_context *in, const struct doc *item)
{
    field_strict_map(item, NAMES("nodes", "reasons", "schedule", "duration"), in->err);
    struct node_budget budget = {
        int_or_percent_read(doc_get(item, "nodes"), (struct int_or_percent){true, true, 10}, in->err)};
    DOC_EACH (reason, field_list(doc_get(item, "reasons"), in->err))
        budget.reasons |= bit((size_t)field_choice(reason, 0, DISRUPTION_REASON_NAMES, in->err));
    budget.reasons = budget.reasons ? budget.reasons : bits_below(DISRUPTION_REASONS);
    if (doc_get(item, "schedule") || doc_get(item, "duration")) {
        budget.duration_us = field_duration_us(field_required(item, "duration", in->err), 0, in->err);
        if (field_required(item, "schedule", in->err))
            budget.schedule = cron_read(in, doc_get(item, "schedule"), NULL);
    }
    return budget;
}

static void read_disruption(struct read_context *in, const struct doc *disruption, struct node_pool *pool)
{
    field_strict_map(disruption, NAMES("consolidationPolicy", "consolidateAfter", "budgets"), in->err);
    pool->policy = (enum consolidation_policy)field_choice(doc_get(disruption, "consolidationPolicy"), 0,
                                                           CONSOLIDATION_POLICIES, in->err);
    pool->consolidate_after_us = read_duration_or_never(doc_get(disruption, "consolidateAfter"), 0, in->err);
    READ_LIST(in, struct node_budget, pool->budgets, item, doc_get(disruption, "budgets"), read_budget(in, item));
    if (doc_get(disruption, "budgets"))
        return;
    struct node_budget usual = read_budget(in, NULL);
    pool->budgets.items = arena_copy(&in->catalog->arena, &usual, sizeof usual);
    pool->budgets.count = 1;
}

static void read_limits(struct read_context *in, const struct doc *limits, struct node_pool *pool)
{
    for (int i = 0; i < FOOTPRINT_RESOURCES; i++)
        pool->limits.of[i] = quantity_field(doc_get(limits, in->catalog->resources[i].name), i, INT64_MAX, in->err);
    pool->max_nodes = quantity_field(doc_get(limits, "nodes"), RESOURCE_PODS, INT64_MAX, in->err);
}

struct node_pool *node_pool_read(struct read_context *in, const struct doc *object)
{
    const struct doc *spec = field_map(doc_get(object, "spec"), in->err),
                     *template = field_map(field_required(object, "spec.template.spec", in->err), in->err);
    refuse_misspelt_keys(spec, NAMES("template", "weight", "limits", "disruption", "replicas"), NULL, in->err);
    refuse_misspelt_keys(
        template,
        NAMES("requirements", "taints", "startupTaints", "nodeClassRef", "expireAfter", "terminationGracePeriod"), NULL,
        in->err);
    if (object && !doc_text_is(object, "apiVersion", "karpenter.sh/v1"))
        error_at(in->err, object->where, "fetch it with 'kubectl get nodepools.v1.karpenter.sh'",
                 "podsim reads only NodePools of karpenter.sh/v1");
    struct node_pool *pool = arena_new(&in->catalog->arena, struct node_pool, 1);
    *pool = (struct node_pool){
        .name = read_symbol(in, doc_at(object, "metadata.name")),
        .weight = field_integer(doc_get(spec, "weight"), 0, 0, 100, in->err),
        .labels = labels_read(in, doc_at(spec, "template.metadata.labels")),
        .taints = taints_read(in, doc_get(template, "taints")),
        .terms = claim_terms_read(in, template),
        .launches_nodes = !doc_get(spec, "replicas"),
        .protects_nodes =
            g_strcmp0(field_text(annotation_of(doc_get(spec, "template"), ANNOTATION_DO_NOT_DISRUPT), "", in->err),
                      "true") == 0,
        .spares_gpus = !doc_text_is(template, "nodeClassRef.kind", "KWOKNodeClass"),
    };
    pool->template_hash = pool->terms.hash;
    for (const char *const *path = NAMES("template.metadata.labels", "template.metadata.annotations"); *path; path++)
        DOC_EACH (entry, field_map(doc_at(spec, *path), in->err))
            pool->template_hash +=
                hash_text(hash_text(hash_text(0, *path), entry->key), field_text(entry, "", in->err));
    read_requirements(in, doc_get(template, "requirements"), pool);
    read_disruption(in, doc_get(spec, "disruption"), pool);
    read_limits(in, field_map(doc_get(spec, "limits"), in->err), pool);
    if (!pool->launches_nodes) {
        pool->consolidate_after_us = TIME_NEVER;
        warnings_add(in->warnings, "the NodePool %s is static, and podsim keeps its nodes as they are", pool->name);
        pool->terms.expire_after_us = TIME_NEVER;
    }
    return pool;
}
