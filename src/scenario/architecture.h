/* The keys of a scenario that choose how scheduling is organised. */
#pragma once

#include "readers/load_context.h"

#define ARCHITECTURE_KEYS \
    "architecture", "schedulers", "decisionTime", "sharedState", "mesos", "yarn", "flow", "locality"

/* The configuration that the architecture brings with it, or else the scenario's own. */
const struct doc *architecture_config_setting(struct read_context *in, const struct doc *settings);

/* After the configuration and the shaping. */
void architecture_read(struct read_context *in, const struct doc *settings, struct scenario *scenario);
