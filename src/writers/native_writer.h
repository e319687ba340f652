/* Writes events as podsim's native CSV trace, which is specified in docs/inputs.md. */
#pragma once

#include "model/generator.h"
#include "writers/cluster_file.h"

/* Writes the scenario's whole workload for one seed, and returns the number of events. The templates that the rows name
 * are written to `cluster`. */
size_t native_write(struct cluster_file *cluster, uint64_t seed, FILE *out);

/* Writes a generator's events for one seed, and returns their number. Each row names the same template as its
 * stream. */
size_t native_write_generated(const struct generator *generator, uint64_t seed, FILE *out);
