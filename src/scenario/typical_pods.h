#pragma once

#include "model/read_context.h"
#include "world/scenario.h"

/* The commonest kinds of pod, which together make up 95% of the trace's and the cluster's. */
typical_pods typical_pods_find(struct read_context *in, const struct scenario *scenario);
