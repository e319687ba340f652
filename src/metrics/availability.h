/* How many of their replicas the services lack, and how long they take to get them back. */
#pragma once

#include "results/period.h"
#include "world/pod_instance.h"

/* All zero but the scenario is ready. */
struct availability {
    const struct scenario *scenario;
    VEC(struct service) services;
    struct map numbers;
    VEC(struct period_availability) periods;
    int64_t last_change_us;
};

void availability_note_pod(struct availability *availability, const struct pod_instance *instance, int64_t now_us);
void availability_note_replicas(struct availability *availability, symbol service, int64_t change, int64_t now_us);

/* A service that is still short stays so until the later of the window's end and the last change to any service. */
void availability_report(struct availability *availability, int64_t window_end_us, struct results *results);
void availability_free(struct availability *availability);
