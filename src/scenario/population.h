/* A scenario's pods and controllers at time zero, with the settings that adjust them. */
#pragma once

#include "world/scenario.h"

/* The scenario must have its objects. */
void population_read(struct read_context *in, const struct doc *settings, struct scenario *scenario);
/* What has to wait for its window and its load. */
void population_check(struct read_context *in, const struct doc *settings, struct scenario *scenario);

/* By NAME, with NAMESPACE/ or KIND/ or both in front if need be. NULL on an error. */
struct controller_spec *population_find(struct read_context *in, const struct scenario *scenario, const char *name,
                                        struct where where);
