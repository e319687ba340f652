/* A scenario's `autoscaler`. */
#pragma once

#include "model/read_context.h"
#include "world/fleet.h"

/* False only if the setting switches it off. */
bool autoscaling_is_allowed(const struct doc *setting, struct error *err);
struct autoscaling autoscaling_read(struct read_context *in, const struct doc *setting, const struct fleet *fleet);
