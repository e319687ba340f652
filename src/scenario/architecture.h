/* Reads the scenario keys that choose how scheduling is organised. docs/architectures.md describes the models. */
#pragma once

#include "readers/load_context.h"
#include "text/keys.h"

extern const struct key architecture_keys[];

/* Returns the setting that names the scheduler's configuration. That is `config`, unless the architecture brings a
 * preset of its own. Returns NULL if there is no such setting. */
const struct doc *architecture_config_setting(struct read_context *in, const struct doc *settings);

/* Fills in the scenario's `architecture` and `slowdowns`. Its configuration and its fill must have been read. */
void architecture_read(struct read_context *in, const struct doc *settings, struct scenario *scenario);
