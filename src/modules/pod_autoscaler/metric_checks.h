/* Checks, when a scenario is loaded, that its HorizontalPodAutoscalers can compute their metrics. */
#pragma once

#include "modules/module.h"

void pod_autoscalers_check(struct read_context *in, const struct scenario *scenario);
