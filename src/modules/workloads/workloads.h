/* A run's workload controllers. */
#pragma once

#include "modules/workloads/controller.h"

struct workloads {
    struct world *world;
    VEC(struct controller *) controllers, machine_watchers;
    struct map by_workload;
    struct owned_pod *spare;
};

void workloads_init(struct workloads *workloads, struct world *world);
void workloads_free(struct workloads *workloads);

/* An adopter's hook. */
void workloads_adopt(void *workloads, struct pod_instance *instance, const struct listed_pod *listed);
/* Once the world is populated. */
void workloads_start(struct workloads *workloads);
/* Warns of rolling updates that are stuck. */
void workloads_finish(struct workloads *workloads);

void workloads_note_pod(struct owned_pod *member, enum pod_event event);
void workloads_note_machine(struct workloads *workloads, const struct machine *machine);

/* A controller that is yet to be started. It borrows the name. */
struct controller *workloads_add(struct workloads *workloads, const struct controller_spec *spec,
                                 const struct controller_type *type, const char *name);
struct controller *workloads_find(const struct workloads *workloads, symbol workload);

/* `replicas` under the scenario's load. */
int64_t controller_loaded(const struct controller *controller, int64_t replicas);
void controller_scale(struct controller *controller, int64_t replicas);
void controller_roll(struct controller *controller, const struct revision *revision);
