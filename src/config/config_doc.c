/* Helpers that edit the profiles, plugin lists and arguments of a KubeSchedulerConfiguration document. */
#include "config/config_doc.h"

struct doc *config_doc_create(struct arena *arena, struct where where)
{
    struct doc *config = doc_new(arena, DOC_MAP, where);
    doc_append(config, "apiVersion", doc_new_string(arena, CONFIG_GROUP "v1", where));
    doc_append(config, "kind", doc_new_string(arena, "KubeSchedulerConfiguration", where));
    return config;
}

struct doc *config_doc_profiles(struct arena *arena, struct doc *config)
{
    struct doc *profiles = doc_ensure(arena, config, "profiles", DOC_LIST);
    if (!profiles->first)
        doc_append(doc_append(profiles, NULL, doc_new(arena, DOC_MAP, config->where)), "schedulerName",
                   doc_new_string(arena, "default-scheduler", config->where));
    return profiles;
}

const struct doc *profile_list(const struct doc *profile, const char *point, const char *side)
{
    return doc_get(doc_get(doc_get(profile, "plugins"), point), side);
}

struct doc *profile_ensure_list(struct arena *arena, struct doc *profile, const char *point, const char *side)
{
    return doc_ensure(arena, doc_ensure(arena, doc_ensure(arena, profile, "plugins", DOC_MAP), point, DOC_MAP), side,
                      DOC_LIST);
}

struct doc *entry_find(const struct doc *list, const char *name)
{
    EACH_EDITABLE (entry, list)
        if (doc_text_is(entry, "name", name))
            return entry;
    return NULL;
}

struct doc *entry_ensure(struct arena *arena, struct doc *list, const char *name, struct where where)
{
    struct doc *entry = entry_find(list, name);
    if (!entry)
        doc_append(entry = doc_append(list, NULL, doc_new(arena, DOC_MAP, where)), "name",
                   doc_new_string(arena, name, where));
    return entry;
}

void entry_remove(const struct doc *list, const char *name)
{
    for (const struct doc *entry; (entry = entry_find(list, name));)
        doc_detach((struct doc *)list, entry);
}

struct doc *profile_ensure_args(struct arena *arena, struct doc *profile, const char *plugin)
{
    return doc_ensure(arena,
                      entry_ensure(arena, doc_ensure(arena, profile, "pluginConfig", DOC_LIST), plugin, profile->where),
                      "args", DOC_MAP);
}

void profile_set_weight(struct arena *arena, struct doc *profile, const char *plugin, int64_t weight,
                        struct where where)
{
    if (weight) {
        struct doc *entry = entry_ensure(arena, profile_ensure_list(arena, profile, "score", "enabled"), plugin, where);
        doc_put(entry, "weight", doc_new_scalar(arena, FORMAT("%" G_GINT64_FORMAT, weight), where));
        return;
    }
    entry_remove(profile_list(profile, "score", "enabled"), plugin);
    if (!entry_find(profile_list(profile, "score", "disabled"), "*"))
        entry_ensure(arena, profile_ensure_list(arena, profile, "score", "disabled"), plugin, where);
}

void profile_set_strategy(struct arena *arena, struct doc *profile, const char *type, const struct doc *old_args)
{
    struct doc *strategy =
        doc_ensure(arena, profile_ensure_args(arena, profile, "NodeResourcesFit"), "scoringStrategy", DOC_MAP);
    doc_put(strategy, "type", doc_new_string(arena, type, profile->where));
    if (doc_get(old_args, "resources"))
        doc_put(strategy, "resources", doc_copy(arena, doc_get(old_args, "resources")));
    if (doc_get(old_args, "shape"))
        doc_put(doc_ensure(arena, strategy, "requestedToCapacityRatio", DOC_MAP), "shape",
                doc_copy(arena, doc_get(old_args, "shape")));
}

void profile_set_net_fit(struct config_edit *edit, struct doc *profile, int64_t least, int64_t most, struct where where)
{
    if (least && most)
        warnings_add(edit->in->warnings,
                     "%s: scoring by least and by most allocated at once is approximated by the difference of their "
                     "weights, which is %" G_GINT64_FORMAT,
                     where.file, ABS(least - most));
    profile_set_weight(edit->arena, profile, "NodeResourcesFit", ABS(least - most), where);
    if (most > least)
        profile_set_strategy(edit->arena, profile, "MostAllocated", NULL);
}

void config_refuse_unknown(struct config_edit *edit, struct where where, const char *what, const char *suggestion)
{
    static const char way_out[] = "--skip-unknown runs without it, --plugin loads a plugin of your own, and 'podsim "
                                  "plugins' lists what podsim has";
    if (edit->skips_unknown)
        warnings_add_once(edit->in->warnings, what, "%s: running without %s, which podsim does not have", PLACE(where),
                          what);
    else
        error_at(edit->in->err, where,
                 suggestion ? FORMAT("did you mean '%s'? Otherwise %s", suggestion, way_out) : way_out,
                 "podsim does not have %s", what);
}
