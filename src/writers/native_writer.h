/* Writes events in podsim's own trace format. */
#pragma once

#include "model/generator.h"
#include "writers/cluster_file.h"

/* These return the number of rows. */

/* The scenario's whole workload. The templates that the rows name go to `cluster`. */
size_t native_write(struct cluster_file *cluster, uint64_t seed, FILE *out);

/* The rows name the templates that their streams do. */
size_t native_write_generated(const struct generator *generator, uint64_t seed, FILE *out);
