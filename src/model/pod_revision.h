/* Pod specs that a controller derives from another spec. */
#pragma once

#include "model/pod_spec.h"

/* Returns a copy of the spec in which the label `key` has `value`. The selectors that matchLabelKeys tied to the old
 * value get the new value too. */
const struct pod_spec *pod_spec_relabel(struct catalog *catalog, const struct pod_spec *spec, symbol key, symbol value);

/* Returns a copy of the spec with the requests, the priority and the namespace's labels of `admitted`. */
const struct pod_spec *pod_spec_admitted_like(struct catalog *catalog, const struct pod_spec *spec,
                                              const struct pod_spec *admitted);

/* Turns the spec of one pod of a StatefulSet into a spec that all its pods can share. `pod_name` may be empty. Each
 * pod gets claims of its own, from `templates` and in place of the claims whose names end in `pod_name`. The labels
 * that identify one pod are removed. */
const struct pod_spec *pod_spec_for_any_ordinal(struct catalog *catalog, const struct pod_spec *spec,
                                                const char *pod_name, claim_list templates);
