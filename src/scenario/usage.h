/* Reads the scenario's `usage`, which says what pods really use. See docs/usage.md. */
#pragma once

#include "model/read_context.h"
#include "text/keys.h"
#include "world/scenario.h"

extern const struct key usage_keys[];

/* Fills in the scenario's `usage`. Its modules and its architecture must have been read, as they may need usage. */
void usage_read(struct read_context *in, const struct doc *settings, struct scenario *scenario);
