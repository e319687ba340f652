/* `podsim capacity fit`: how many more copies of a pod fit in the cluster. */
#pragma once

#include "sim/fitting.h"
#include "study/capacity/planner.h"

/* Stores one run of the unchanged cluster, together with the answer. Returns false if it was stopped. */
bool fit_run(struct planner *planner, const struct fit_request *request);
