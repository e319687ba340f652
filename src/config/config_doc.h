/* Edits a KubeSchedulerConfiguration as a document. Old versions, Policy files and --set all work this way, so one
 * reader serves them all, and the result can be written out and deployed. */
#pragma once

#include "model/read_context.h"

#define CONFIG_GROUP "kubescheduler.config.k8s.io/"

struct config_edit {
    struct arena *arena;
    struct read_context *in;
    bool skips_unknown, calls_extenders;
};

#define EACH_EDITABLE(child, parent) \
    for (struct doc *child = (struct doc *)doc_first(parent); child; child = child->next)

static inline bool config_is_volcanos(const struct doc *doc)
{
    return doc_get(doc, "actions") && !doc_get(doc, "kind");
}

struct doc *config_doc_create(struct arena *arena, struct where where);

/* The list of profiles, after giving it the default one if it has none. */
struct doc *config_doc_profiles(struct arena *arena, struct doc *config);

/* `side` is "enabled" or "disabled". The first gives NULL where the second would make an empty list. */
const struct doc *profile_list(const struct doc *profile, const char *point, const char *side);
struct doc *profile_ensure_list(struct arena *arena, struct doc *profile, const char *point, const char *side);

/* Lists of maps that have a `name`. */
struct doc *entry_find(const struct doc *list, const char *name);
struct doc *entry_ensure(struct arena *arena, struct doc *list, const char *name, struct where where);
void entry_remove(const struct doc *list, const char *name);

struct doc *profile_ensure_args(struct arena *arena, struct doc *profile, const char *plugin);

/* A weight of 0 switches the plugin's score off. */
void profile_set_weight(struct arena *arena, struct doc *profile, const char *plugin, int64_t weight,
                        struct where where);

/* Scores by `least`, less `most`, since what is free and what is used add up to a constant. */
void profile_set_net_fit(struct config_edit *edit, struct doc *profile, int64_t least, int64_t most,
                         struct where where);

/* An error, or with --skip-unknown a warning. `what` reads like "the extender http://...". */
void config_refuse_unknown(struct config_edit *edit, struct where where, const char *what, const char *suggestion);

/* The `resources` and `shape` arguments of the old scoring plugins, as NodeResourcesFit's. */
void profile_set_strategy(struct arena *arena, struct doc *profile, const char *type, const struct doc *old_args);
