/* Reads a scenario file, and changes its values by dotted keys. */
#include "scenario/settings.h"

#include "readers/load_context.h"
#include "readers/pool_settings.h"
#include "scenario/scenario_keys.h"
#include "text/doc_reader.h"

struct doc *settings_read(struct arena *arena, const char *path, struct error *err)
{
    if (!path)
        return doc_new(arena, DOC_MAP, (struct where){"the command line", 0});
    struct source *source = source_open(path, (struct where){0}, err);
    struct doc *settings = source ? doc_read_one(source, arena, err) : NULL;
    source_close(source);
    if (settings && (settings->kind != DOC_MAP || doc_get(settings, "apiVersion")))
        error_at(err, settings->where,
                 "a scenario has keys such as cluster and workload; other files go with --cluster, --trace or --config",
                 "this is not a scenario");
    if (!settings || failed(err))
        return NULL;
    settings_check(settings, err);
    if (!doc_get(settings, "name"))
        doc_put(settings, "name", doc_new_string(arena, path_stem(arena, path), settings->where));
    return failed(err) ? NULL : settings;
}

void settings_overlay(struct arena *arena, struct doc *settings, const struct doc *overlay)
{
    if (doc_get(overlay, "config"))
        doc_remove(settings, "config");
    doc_merge(arena, settings, overlay);
}

/* Returns how much of the dotted key is a pool's name, which may itself have dots, as m5.large does. The name ends
 * before the first part that is one of a pool's keys, or else before the last part. */
static size_t pool_name_length(const char *key)
{
    for (const char *dot = strchr(key, '.'); dot; dot = strchr(dot + 1, '.'))
        if (key_find(pool_keys, FORMAT("%.*s", (int)strcspn(dot + 1, "."), dot + 1)) || !strchr(dot + 1, '.'))
            return (size_t)(dot - key);
    return strlen(key);
}

/* Returns the length of the first part of a dotted key below `parent`. The names of labels, resources and swept keys
 * have dots of their own, so such a name takes the rest of the key, apart from a final ".weight". */
static size_t next_part_length(const struct doc *parent, const char *key)
{
    if (g_strcmp0(parent->key, "pools") == 0)
        return pool_name_length(key);
    bool holds_names = parent->key && g_strv_contains(NAMES("labels", "resources", "sweep"), parent->key);
    return !holds_names                       ? strcspn(key, ".")
           : g_str_has_suffix(key, ".weight") ? strlen(key) - strlen(".weight")
                                              : strlen(key);
}

static struct doc *item_named(const struct doc *list, const char *name, struct where where, struct error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (struct doc *item = list->first; item; item = item->next) {
        if (doc_text_is(item, "name", name))
            return item;
        if (*doc_text_at(item, "name"))
            g_ptr_array_add(names, (char *)doc_text_at(item, "name"));
    }
    g_ptr_array_add(names, NULL);
    error_unknown(err, where, FORMAT("name in %s", list->key), name, (const char *const *)names->pdata);
    return NULL;
}

static void put_or_merge(struct arena *arena, struct doc *settings, const char *key, struct doc *value, bool merges,
                         struct error *err)
{
    struct doc *parent = settings;
    for (const char *rest = key; parent && !failed(err);) {
        size_t length = next_part_length(parent, rest);
        const char *part = arena_text(arena, rest, length);
        if (parent->kind == DOC_LIST && doc_get(parent->first, "name") && rest[length]) {
            parent = item_named(parent, part, value->where, err);
            rest += length + 1;
        } else if (!length || parent->kind != DOC_MAP) {
            error_at(err, value->where, "write a key such as weights.NodeResourcesFit or cluster.pools.general.count",
                     "bad key '%s'", key);
        } else if (!rest[length]) {
            struct doc *old = (struct doc *)doc_get(parent, part);
            if (merges && old && old->kind == DOC_MAP && value->kind == DOC_MAP)
                doc_merge(arena, old, value);
            else
                doc_put(parent, part, value);
            return;
        } else {
            struct doc *child = (struct doc *)doc_get(parent, part);
            parent = child ? child : doc_put(parent, part, doc_new(arena, DOC_MAP, value->where));
            rest += length + 1;
        }
    }
}

void settings_put(struct arena *arena, struct doc *settings, const char *key, struct doc *value, struct error *err)
{
    put_or_merge(arena, settings, key, value, false, err);
}

static void set_where_throughout(struct doc *doc, struct where where)
{
    doc->where = where;
    for (struct doc *child = doc->first; child; child = child->next)
        set_where_throughout(child, where);
}

struct doc *settings_parse_value(struct arena *arena, const char *text, struct where where, struct error *err)
{
    struct doc *value = *text == '[' || *text == '{' ? doc_read_text(text, where, arena, err) : NULL;
    if (!value)
        return doc_new_scalar(arena, text, where);
    set_where_throughout(value, where);
    return value;
}

void settings_assign(struct arena *arena, struct doc *settings, const char *pair, struct where where, struct error *err)
{
    const char *equals = strchr(pair, '=');
    if (!equals)
        error_at(err, where, "write KEY=VALUE, as in weights.NodeResourcesFit=5", "'%s' has no value", pair);
    else
        put_or_merge(arena, settings, arena_text(arena, pair, (size_t)(equals - pair)),
                     settings_parse_value(arena, equals + 1, where, err), !g_str_has_prefix(pair, "config="), err);
}

void settings_check(const struct doc *settings, struct error *err)
{
    struct key_map top = keys_open(scenario_keys, settings, err);
    key_open(top, "cluster");
    key_open(top, "workload");
}
