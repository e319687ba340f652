/* Builds the variants of a comparison: each --config, or each of the scenario's `variants`, at each point of the
 * grid that its `sweep` describes. */
#pragma once

#include "study/experiment_runner.h"

enum { VARIANT_LIMIT = 10000, SWEEP_RUN_LIMIT = 1000000 };

/* Parses KEY=A,B,C and puts the list of values at KEY in the map `to`. A value may be a range: FIRST..LAST for whole
 * numbers, or FIRST..LAST:STEP. */
void sweep_read_flag(struct arena *arena, const struct doc *flag, struct doc *to, struct error *err);

/* Returns the name of the variant that uses this scheduler configuration. `config` may be NULL. */
const char *config_variant_name(struct arena *arena, const struct doc *config);

/* Loads all the variants into the runner. `overrides` win over a variant's own settings. If the list `configs` is
 * given, it replaces the scenario's variants. */
bool sweep_expand(struct experiment_runner *runner, const struct doc *settings, const struct doc *overrides,
                  const struct doc *configs, size_t seeds, struct error *err);
