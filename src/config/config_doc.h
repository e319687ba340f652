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

/* Like DOC_EACH, but the children may be changed. */
#define EACH_EDITABLE(child, parent) \
    for (struct doc *child = (struct doc *)doc_first(parent); child; child = child->next)

static inline bool config_is_volcanos(const struct doc *doc)
{
    return doc_get(doc, "actions") && !doc_get(doc, "kind");
}

struct doc *config_doc_create(struct arena *arena, struct where where);

/* Returns the list of profiles. If the list is empty, the default profile is added first. */
struct doc *config_doc_profiles(struct arena *arena, struct doc *config);

/* Returns the list at plugins.POINT.SIDE, or NULL if there is none. `side` is "enabled" or "disabled". */
const struct doc *profile_list(const struct doc *profile, const char *point, const char *side);

/* Like profile_list, but creates an empty list if there is none. */
struct doc *profile_ensure_list(struct arena *arena, struct doc *profile, const char *point, const char *side);

/* Returns the first map in the list whose `name` is this one, or NULL. */
struct doc *entry_find(const struct doc *list, const char *name);

/* Like entry_find, but appends an entry with the name if there is none. */
struct doc *entry_ensure(struct arena *arena, struct doc *list, const char *name, struct where where);

/* Removes every entry with this name. */
void entry_remove(const struct doc *list, const char *name);

/* Returns the plugin's `args` in the profile's pluginConfig, and creates them if need be. */
struct doc *profile_ensure_args(struct arena *arena, struct doc *profile, const char *plugin);

/* Enables the plugin's score with this weight. A weight of 0 disables the score. */
void profile_set_weight(struct arena *arena, struct doc *profile, const char *plugin, int64_t weight,
                        struct where where);

/* Turns the weights of a least-allocated and a most-allocated score into the one strategy that NodeResourcesFit has.
 * What is free and what is used add up to a constant, so the heavier strategy is used, with the difference of the
 * weights. */
void profile_set_net_fit(struct config_edit *edit, struct doc *profile, int64_t least, int64_t most,
                         struct where where);

/* Reports something that podsim does not have: as an error or, with --skip-unknown, as a warning. `what` reads like
 * "the plugin 'X'". `suggestion` is a similar name, or NULL. */
void config_refuse_unknown(struct config_edit *edit, struct where where, const char *what, const char *suggestion);

/* Sets NodeResourcesFit's scoring strategy to `type`. The `resources` and `shape` of an old scoring plugin are taken
 * over from `old_args`, which may be NULL. */
void profile_set_strategy(struct arena *arena, struct doc *profile, const char *type, const struct doc *old_args);
