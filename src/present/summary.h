/* One run, for a person or for a program. */
#pragma once

#include <stdio.h>

#include "store/experiment.h"

void summary_print(const struct experiment *experiment, const struct stored_variant *variant,
                   const struct stored_run *run, FILE *out);
void summary_print_json(const struct stored_run *run, FILE *out);
