/* Scales the dumped pods that no simulated controller owns. */
#pragma once

#include <stdint.h>

struct world;

/* Adds the pods of the cluster's files, with as many of each unsimulated owner's as the load asks for. */
void add_listed_pods_under_load(struct world *world, int64_t latest_start_s);
