/* Specs that a controller derives from another. */
#pragma once

#include "model/pod_spec.h"

/* The spec with `value` for the label `key`, in its labels and in the selectors that matchLabelKeys tied to it. */
const struct pod_spec *pod_spec_relabel(struct catalog *catalog, const struct pod_spec *spec, symbol key, symbol value);

/* What all the pods of a StatefulSet share with this one, which may be nameless: each gets claims of its own from
 * `templates`, and in place of those that end in this pod's name. */
const struct pod_spec *pod_spec_for_any_ordinal(struct catalog *catalog, const struct pod_spec *spec,
                                                const char *pod_name, claim_list templates);
