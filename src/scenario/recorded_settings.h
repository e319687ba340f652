/* Settings in the form in which they are stored and shown. A scheduler's configuration may hold private keys, tokens
 * and passwords, so only the parts of it that podsim reads are kept, and no address keeps its credentials. Every
 * result lives in the arena. */
#pragma once

#include "text/doc.h"
#include "world/scenario.h"

/* Returns a safe copy of a whole scenario's settings. */
struct doc *settings_for_record(struct arena *arena, const struct doc *settings);

/* Returns a safe copy of a scheduler's configuration. */
struct doc *config_for_record(struct arena *arena, const struct doc *config);

/* Returns a safe copy of a map from dotted keys to their values, such as a sweep makes. */
struct doc *changes_for_record(struct arena *arena, const struct doc *changes);

/* Returns a safe copy of KEY=VALUE, as --set takes it. */
const char *assignment_for_record(struct arena *arena, const char *pair);

/* Returns the JSON that the database stores for one variant: its settings, and what the loader resolved them to. */
const char *settings_json_for_record(struct arena *arena, const struct doc *settings, const struct scenario *scenario);
