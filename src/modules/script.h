/* Carries out a scenario's events. */
#pragma once

#include "modules/nodes/upgrade.h"
#include "modules/workloads/workloads.h"

struct script {
    struct workloads *workloads;
    struct drains *drains;
    LIST(struct cue) cues;
};

void script_start(struct script *script, struct world *world, struct workloads *workloads, struct drains *drains);

/* Warns of upgrades that are not over. */
void script_finish(const struct script *script);
