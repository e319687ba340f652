/* Writes a scenario's trace in podsim's own format. */
#pragma once

#include "output/cluster_file.h"

/* The templates that the rows name go to `cluster`. Returns the number of rows. */
size_t native_write(struct cluster_file *cluster, FILE *out);
