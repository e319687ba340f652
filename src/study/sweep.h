/* The variants of a comparison: configurations or a scenario's `variants`, times the grid of its `sweep`. */
#pragma once

#include "study/experiment_runner.h"

enum { VARIANT_LIMIT = 10000, SWEEP_RUN_LIMIT = 1000000 };

/* KEY=A,B,C as a list at KEY in the map `to`. FIRST..LAST stands for whole numbers, and FIRST..LAST:STEP for others. */
void sweep_read_flag(struct arena *arena, const struct doc *flag, struct doc *to, struct error *err);

/* What a configuration is called as a variant. `config` may be NULL. */
const char *config_variant_name(struct arena *arena, const struct doc *config);

/* Adds the variants to the lab, and loads them. `overrides` win over a variant's own settings. The list `configs`, if
 * there is one, takes the place of the scenario's variants. */
bool sweep_expand(struct experiment_runner *runner, const struct doc *settings, const struct doc *overrides,
                  const struct doc *configs, size_t seeds, struct error *err);
