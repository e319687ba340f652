/* Kubernetes' controllers, and the scenario's own doings, at work on a world. */
#pragma once

#include "world/world.h"

struct control_plane;

/* Populates the world and starts its controllers. Destroy it once the world has told its last news. */
struct control_plane *control_plane_start(struct world *world);
void control_plane_destroy(struct control_plane *plane);

/* Adds what was left unfinished to the world's notices. Returns how many drains did not finish. */
size_t control_plane_finish(struct control_plane *plane);

struct workloads *control_plane_workloads(struct control_plane *plane);
