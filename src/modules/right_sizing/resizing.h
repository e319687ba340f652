/* Works out what one spec's pods request under the rules that match them. */
#pragma once

#include "modules/right_sizing/rules.h"

typedef VEC(const struct sizing_rule *) matching_rules;

/* For each container and resource, the first of the rules that changes it counts. */
const struct resize *resize_create(struct arena *arena, const struct pod_spec *spec, const matching_rules *rules);
