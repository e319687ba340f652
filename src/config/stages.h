/* The steps from a user's file to a scheduler_config, in order. */
#pragma once

#include "config/config_doc.h"
#include "sched/config.h"

/* Translates a Policy file into a v1 configuration (policy.c). */
struct doc *config_from_policy(struct config_edit *edit, const struct doc *policy);

/* Translates the configuration of kube-batch or Volcano into a v1 configuration (volcano.c). */
struct doc *config_from_volcano(struct config_edit *edit, const struct doc *volcano);

/* Rewrites a configuration of any version as v1 (upgrade.c). */
void config_upgrade(struct config_edit *edit, struct doc *config);

/* Enables the default plugins of the `original` configuration's version that no kube-scheduler has today (upgrade.c).
 */
void config_add_retired_defaults(struct config_edit *edit, struct doc *config, const struct doc *original);

/* Refuses the plugins and extenders that podsim cannot run or, with --skip-unknown, removes them (unknowns.c). */
void config_check_unknowns(struct config_edit *edit, struct doc *config);

/* Applies the scenario's `weights` and `args` to a profile's document (overrides.c). */
void profile_override(struct config_edit *edit, struct doc *profile, const struct doc *weights, const struct doc *args);

/* Reads which plugins run at each extension point, and configures them (profile.c). */
void profile_read(struct read_context *in, const struct doc *doc, struct profile *profile);

/* Reads the list of extenders, and adds the plugin that calls them to the profile (extenders.c). It is an error in a
 * build without extenders. */
void profile_add_extenders(struct read_context *in, const struct doc *list, bool send_state, struct profile *profile);
