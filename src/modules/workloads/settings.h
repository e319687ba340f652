/* Sets up a scenario's pods and workload controllers at time zero, with the keys `pods` and `controllers`. */
#pragma once

#include "modules/module.h"

/* These are the workloads module's keys, and its hooks for loading. */
extern const struct key workloads_keys[];
void workloads_read_cluster(const struct module_loading *loading, void *unused);
bool workloads_configure(const struct module_loading *loading, void *unused);

/* Finds a workload by NAME, NAMESPACE/NAME, KIND/NAME or NAMESPACE/KIND/NAME. It returns NULL, and sets an error,
 * unless exactly one matches. */
struct controller_spec *workloads_find_spec(struct read_context *in, const struct scenario *scenario, const char *name,
                                            struct where where);
