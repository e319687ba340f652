/* Follows the workloads through a scenario's outage, and judges at its deadline which are still short, and why. */
#pragma once

#include "metrics/results.h"
#include "modules/control_plane.h"

struct outage_analysis;

/* Call this before the world is populated. */
struct outage_analysis *outage_analysis_create(struct world *world);
void outage_analysis_start(struct outage_analysis *analysis, struct control_plane *plane);

void outage_analysis_report(struct outage_analysis *analysis, struct results *results);
void outage_analysis_destroy(struct outage_analysis *analysis);
