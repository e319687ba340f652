/* `capacity fit`. */
#pragma once

#include "sim/fitting.h"
#include "study/capacity/planner.h"

/* Stores a run of the cluster as it is, with the answer. Returns false if it was stopped. */
bool fit_run(struct planner *planner, const struct fit_request *request);
