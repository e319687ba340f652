/* Reads a scenario's workload.generate, which describes random streams of jobs and node failures. See
 * docs/generating.md. */
#pragma once

#include "model/generator.h"
#include "readers/traces/trace_builder.h"
#include "text/keys.h"

#define DRAW_WEIGHT_LIMIT 1e15

/* The key `generate`, under `workload`. */
extern const struct key generate_keys[];

/* The keys of one of a stream's `sizes`. The row at the index of an enum trait is that of the trait. */
extern const struct key job_size_keys[];

/* The keys of a value that is drawn at random, and the row of a key that takes such a value. */
extern const struct key variate_keys[];
#define VARIATE_KEY(name, ...) \
    { \
        name, KEY_QUANTITY, NULL, __VA_ARGS__, \
            .keys = variate_keys, .items = EACH_IS(KEY_QUANTITY), \
            .schema = "{dependencies: {values: {propertyNames: {enum: [values, weights]}}}}" \
    }

/* Reads workload.generate, and counts the pods of one fixed seed in the builder's totals. Returns NULL if there is no
 * such setting, or on an error. */
const struct generator *generator_read(struct trace_builder *builder, const struct doc *setting);

/* Reads one value of a job's CPU, memory, duration or other trait, in the unit that a trace event uses. */
double trait_read(const struct doc *value, enum trait trait, struct error *err);

/* Reads how a trait varies. The setting is one value, a list, weighted values or a distribution, or NULL if not
 * given. */
struct variate variate_read(struct read_context *in, const struct doc *setting, enum trait trait);

/* Makes a random choice among the numbers from 0 to `count` - 1, with these weights. A NULL weight counts as 1, and so
 * does every weight if `weights` is NULL. */
struct variate variate_of_weights(struct read_context *in, const struct doc *const *weights, size_t count,
                                  struct where where);
