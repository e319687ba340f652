/* What a what-if changes. A scenario with `cluster.apply` or `requests` is held against the same scenario without
 * them. */
#pragma once

#include "study/experiment_runner.h"

/* Returns a copy of the settings without their what-if, or NULL if they have none. `after` was loaded from them. */
struct doc *change_settings_before(struct arena *arena, const struct doc *settings, const struct scenario *after);

/* Returns the variant's scenario without its what-if. Returns NULL if it has none, or with a warning if the scenario
 * cannot run without it. */
const struct scenario *change_load_before(struct experiment_runner *runner, const struct variant *variant,
                                          struct warnings *warnings);

/* Runs both scenarios on the seed, and writes what differs under the key "change". It writes nothing if a run fails or
 * is stopped. */
void change_put(struct json *json, const struct scenario *before, const struct scenario *after, uint64_t seed,
                const atomic_bool *stop);
