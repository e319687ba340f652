/* Lays the flags of the cluster's own autoscaler under the scenario's keys, and tells the user what it took. */
#include "modules/cluster_autoscaler/dumped_flags.h"

#include <math.h>

#include "readers/pool_settings.h"

/* Returns the last AutoscalerFlags that came from an object of this kind, or NULL. An applied one is last. */
static const struct doc *flags_from(const struct objects *objects, const char *kind)
{
    const struct doc *found = NULL;
    FOR_EACH (object, objects->module_documents)
        if (doc_text_is(*object, "kind", dumped_flags_kinds->name) && doc_text_is(*object, "from", kind))
            found = *object;
    return found;
}

/* The settings that are being made, and the lists for the user. */
struct merging {
    struct read_context *in;
    struct arena *arena;
    const struct objects *objects;
    const struct doc *given;
    struct doc *settings;
    GString *taken, *overridden, *unmatched;
};

static void list_add(GString *list, const char *item)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", item);
}

/* Whether the input or the scenario has a pool of this name. */
static bool has_pool(const struct merging *merging, const char *name)
{
    FOR_EACH (node, merging->objects->nodes)
        if (strcmp(node_spec_pool(merging->in->catalog, *node), name) == 0)
            return true;
    return doc_get(doc_at(merging->given, "cluster.pools"), name);
}

/* A pool that is several node groups has the sum of their limits. */
static struct doc *limits_by_pool(struct merging *merging, const struct doc *flags)
{
    struct doc *pools = doc_new(merging->arena, DOC_MAP, flags->where);
    DOC_EACH (group, doc_get(flags, "nodes")) {
        const char *name = doc_text_at(group, has_pool(merging, doc_text_at(group, "name")) ? "name" : "pool");
        if (!has_pool(merging, name)) {
            list_add(merging->unmatched, doc_text_at(group, "name"));
            continue;
        }
        struct doc *limits = doc_ensure(merging->arena, pools, name, DOC_MAP);
        for (const char *const *key = NAMES("min", "max"); *key; key++) {
            int64_t sum = field_integer(doc_get(limits, *key), 0, 0, NODE_LIMIT, merging->in->err) +
                          field_integer(doc_get(group, *key), 0, 0, NODE_LIMIT, merging->in->err);
            doc_put(limits, *key,
                    doc_new_scalar(merging->arena, FORMAT("%d", (int)MIN(sum, NODE_LIMIT)), group->where));
        }
    }
    return pools;
}

/* A limit of the flag gives way as far as the scenario's own `min`, `max` and `count` need. */
static void add_pool_limits(struct merging *merging, const struct doc *limits)
{
    const struct doc *own = doc_get(doc_at(merging->given, "cluster.pools"), limits->key);
    double min = doc_number_at(limits, "min"), max = doc_number_at(limits, "max");
    if (doc_text_is(own, "autoscaled", "false") || (doc_get(own, "min") && doc_get(own, "max"))) {
        list_add(merging->overridden, FORMAT("--nodes for %s", limits->key));
        return;
    }
    min = doc_get(own, "min") ? doc_number_at(own, "min")
                              : fmin(min, fmin(doc_number_at(own, "max"), doc_number_at(own, "count")));
    max = doc_get(own, "max") ? doc_number_at(own, "max") : fmax(max, fmax(min, doc_number_at(own, "count")));
    struct doc *cluster = doc_ensure(merging->arena, merging->settings, "cluster", DOC_MAP);
    struct doc *pool =
        doc_ensure(merging->arena, doc_ensure(merging->arena, cluster, "pools", DOC_MAP), limits->key, DOC_MAP);
    if (!doc_get(own, "min"))
        doc_put(pool, "min", doc_new_scalar(merging->arena, FORMAT("%.0f", min), limits->where));
    if (!doc_get(own, "max"))
        doc_put(pool, "max", doc_new_scalar(merging->arena, FORMAT("%.0f", max), limits->where));
    list_add(merging->taken, FORMAT("--nodes (%.0f to %.0f in the pool %s)", min, max, limits->key));
}

static void add_flag(struct merging *merging, struct doc *autoscaler, const struct doc *item)
{
    const char *key = doc_text_at(item, "key"), *flag = doc_text_at(item, "flag");
    const struct doc *label = doc_get(item, "label"), *value = label ? label : doc_get(item, "value");
    if (!value || doc_get(doc_get(merging->given, "autoscaler"), key)) {
        list_add(merging->overridden, FORMAT("--%s", flag));
        return;
    }
    if (label)
        doc_append(doc_ensure(merging->arena, autoscaler, key, DOC_LIST), NULL, doc_copy(merging->arena, label));
    else
        doc_put(autoscaler, key, doc_copy(merging->arena, value));
    list_add(merging->taken, FORMAT("--%s=%s", flag, doc_text_at(value, "")));
}

/* Without priorities, upstream's priority expander leaves the choice to the next one. */
static void add_priorities(struct merging *merging, struct doc *autoscaler)
{
    const struct doc *expander = doc_get(autoscaler, "expander"),
                     *levels = doc_get(flags_from(merging->objects, "ConfigMap"), "priorities");
    if (doc_get(autoscaler, "priorities"))
        return;
    DOC_EACH (level, levels)
        if (doc_get(level, "patterns"))
            doc_put(doc_ensure(merging->arena, autoscaler, "priorities", DOC_MAP), doc_text_at(level, "priority"),
                    doc_copy(merging->arena, doc_get(level, "patterns")));
    if (levels || doc_at(merging->given, "autoscaler.expander") || !strstr(doc_text_at(expander, ""), "priority"))
        return;
    struct doc *all =
        doc_ensure(merging->arena, doc_ensure(merging->arena, autoscaler, "priorities", DOC_MAP), "0", DOC_LIST);
    doc_append(all, NULL, doc_new_string(merging->arena, ".*", expander->where));
    warnings_add(merging->in->warnings,
                 "the autoscaler's priority expander has no priorities, so it rates all pools alike; add the ConfigMap "
                 "cluster-autoscaler-priority-expander to the cluster's files, or set autoscaler.priorities");
}

static bool has_autoscaled_pool(const struct doc *settings)
{
    DOC_EACH (pool, doc_at(settings, "cluster.pools"))
        if (doc_get(pool, "autoscaled") ? !doc_text_is(pool, "autoscaled", "false") : doc_get(pool, "max") != NULL)
            return true;
    return false;
}

static void tell_user(const struct merging *merging, const struct doc *flags)
{
    g_autoptr(GString) text = g_string_new(merging->taken->len ? merging->taken->str : "no flag");
    if (merging->overridden->len)
        g_string_append_printf(text, ". The scenario overrides %s", merging->overridden->str);
    DOC_EACH (flag, doc_get(flags, "notModelled"))
        g_string_append_printf(text, "%s--%s",
                               flag == doc_first(doc_get(flags, "notModelled")) ? ". Not modelled: " : ", ",
                               doc_text_at(flag, ""));
    DOC_EACH (flag, doc_get(flags, "unreadable"))
        g_string_append_printf(text, ". It cannot use the value of --%s", doc_text_at(flag, ""));
    if (merging->unmatched->len)
        g_string_append_printf(text, ". No pool is named like %s of --nodes; set such a pool's min and max yourself",
                               merging->unmatched->str);
    warnings_add(merging->in->warnings, "from the %s %s, podsim's autoscaler takes %s", doc_text_at(flags, "from"),
                 doc_text_at(flags, "source"), text->str);
}

const struct doc *dumped_flags_add_settings(struct read_context *in, const struct objects *objects,
                                            const struct doc *settings)
{
    const struct doc *flags = flags_from(objects, flags_from(objects, "Deployment") ? "Deployment" : "Pod");
    if (!flags || !pools_may_autoscale(settings, in->err))
        return settings;
    g_autoptr(GString) taken = g_string_new(NULL);
    g_autoptr(GString) overridden = g_string_new(NULL);
    g_autoptr(GString) unmatched = g_string_new(NULL);
    struct arena *arena = &in->catalog->arena;
    struct merging merging = {in, arena, objects, settings, doc_copy(arena, settings), taken, overridden, unmatched};
    const struct doc *pools = limits_by_pool(&merging, flags);
    DOC_EACH (limits, pools)
        add_pool_limits(&merging, limits);
    if (!has_autoscaled_pool(merging.settings)) {
        if (!pools->first)
            warnings_add(in->warnings,
                         "the %s %s runs the cluster autoscaler, but its flags give no pool's limits, so no node is "
                         "added or removed; give each pool its min and max, as in --set cluster.pools.%s.max=100",
                         doc_text_at(flags, "from"), doc_text_at(flags, "source"),
                         objects->nodes.count ? node_spec_pool(in->catalog, objects->nodes.items[0]) : "NAME");
        return settings;
    }
    /* `autoscaler: true` says no more than an empty map. */
    if (doc_get(settings, "autoscaler") && doc_get(settings, "autoscaler")->kind != DOC_MAP)
        doc_remove(merging.settings, "autoscaler");
    struct doc *autoscaler = doc_ensure(arena, merging.settings, "autoscaler", DOC_MAP);
    DOC_EACH (item, doc_get(flags, "flags"))
        add_flag(&merging, autoscaler, item);
    add_priorities(&merging, autoscaler);
    tell_user(&merging, flags);
    return merging.settings;
}
