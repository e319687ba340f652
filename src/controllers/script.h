/* Carries out a scenario's events. */
#pragma once

#include "controllers/nodes/upgrade.h"
#include "controllers/workloads/workloads.h"

struct script {
    struct workloads *workloads;
    struct drains *drains;
    LIST(struct cue) cues;
};

void script_start(struct script *script, struct world *world, struct workloads *workloads, struct drains *drains);

/* Warns of upgrades that are not over. */
void script_finish(const struct script *script);
