/* The workloads module's state, and what other modules may do to its controllers. */
#pragma once

#include "modules/workloads/controller.h"
#include "modules/workloads/cron_peaks.h"

struct workloads {
    struct world *world;
    VEC(struct controller *) controllers, machine_watchers; /* The second list has the DaemonSets. */
    struct map by_workload;
    struct owned_pod *free_list;
    struct cron_peak_player cron_peaks;
};

struct workloads *workloads_of(const struct world *world);

/* owned_pods.c: keeps a controller's counts up to date, and asks it for a sync. */
void owned_pod_note_change(struct owned_pod *owned, enum pod_event event);

/* Adds a controller, and does not start it. It borrows the name. */
struct controller *workloads_add(struct workloads *workloads, const struct controller_spec *spec,
                                 const struct controller_type *type, const char *name);
/* Returns NULL if the workload has no controller. */
struct controller *workloads_find(const struct workloads *workloads, symbol workload);

/* Returns `replicas` scaled by the scenario's load. */
int64_t controller_replicas_under_load(const struct controller *controller, int64_t replicas);
void controller_scale(struct controller *controller, int64_t replicas);
/* Starts a rollout of the revision. */
void controller_roll(struct controller *controller, const struct revision *revision);
