/* Follows the workloads through a scenario's outage, and judges at its deadline which are still short, and why. */
#pragma once

#include "controllers/control_plane.h"
#include "metrics/results.h"

struct aftermath;

/* Call this before the world is populated. */
struct aftermath *aftermath_create(struct world *world);
void aftermath_start(struct aftermath *aftermath, struct control_plane *plane);

void aftermath_report(struct aftermath *aftermath, struct results *results);
void aftermath_destroy(struct aftermath *aftermath);
