/* Settings as they are stored and shown. A scheduler's configuration may hold keys, tokens and passwords, so of that
 * only the parts that podsim reads are kept, and no address keeps its credentials. */
#pragma once

#include "text/doc.h"

/* Each returns a copy in the arena. */
struct doc *settings_for_record(struct arena *arena, const struct doc *settings);
struct doc *config_for_record(struct arena *arena, const struct doc *config);
/* A map from dotted keys to their values, as a sweep makes. */
struct doc *changes_for_record(struct arena *arena, const struct doc *changes);
/* KEY=VALUE, as --set takes it. */
const char *assignment_for_record(struct arena *arena, const char *pair);
