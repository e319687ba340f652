/* A scenario's workload.generate; see docs/generating.md. */
#pragma once

#include "model/generator.h"
#include "readers/traces/survey.h"

/* Counts the pods of one seed into the survey. NULL if there is no setting, or on an error. */
const struct generator *generator_read(struct survey *survey, const struct doc *setting);

/* One value of a trait, in the unit of a trace event. */
double trait_read(const struct doc *value, enum trait trait, struct error *err);

/* A value, a list, weighted values or a distribution. */
struct variate variate_read(struct read_context *in, const struct doc *setting, enum trait trait);

/* A choice among the numbers from 0 up, by these weights; a NULL one is 1. */
struct variate variate_of_weights(struct read_context *in, const struct doc *const *weights, size_t count,
                                  struct where where);
