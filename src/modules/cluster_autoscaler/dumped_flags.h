/* Takes the autoscaler's settings from the flags that the real program has in the cluster's files. */
#pragma once

#include "modules/module.h"

/* The kind AutoscalerFlags, which podsim derives from the autoscaler's Deployment, pod or ConfigMap. */
extern const struct object_kind dumped_flags_kinds[];

/* The module's `add_settings` hook. */
const struct doc *dumped_flags_add_settings(struct read_context *in, const struct objects *objects,
                                            const struct doc *settings);
