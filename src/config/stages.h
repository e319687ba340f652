/* The steps from a user's file to a scheduler_config, in order. */
#pragma once

#include "config/config_doc.h"
#include "sched/config.h"

/* policy.c: a Policy file as a v1 configuration. */
struct doc *config_from_policy(struct config_edit *edit, const struct doc *policy);

/* volcano.c: likewise, the configuration of kube-batch or Volcano. */
struct doc *config_from_volcano(struct config_edit *edit, const struct doc *volcano);

/* upgrade.c: any version to v1. */
void config_upgrade(struct config_edit *edit, struct doc *config);

/* unknowns.c: refuses or removes what podsim does not have. */
void config_settle_unknowns(struct config_edit *edit, struct doc *config);

/* overrides.c: the scenario's `weights` and `args`. */
void profile_override(struct config_edit *edit, struct doc *profile, const struct doc *weights, const struct doc *args);

/* profile.c */
void profile_read(struct read_context *in, const struct doc *doc, struct profile *profile);

/* extenders.c */
void profile_add_extenders(struct read_context *in, const struct doc *list, bool send_state, struct profile *profile);
