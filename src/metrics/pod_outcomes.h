/* What became of the pods: waits, completions and disruptions, by period, by priority and by namespace. */
#pragma once

#include "metrics/pod_result.h"
#include "results/period.h"

struct pod_outcomes;

struct pod_outcomes *pod_outcomes_create(const struct scenario *scenario);
void pod_outcomes_destroy(struct pod_outcomes *outcomes);

void pod_outcomes_note(struct pod_outcomes *outcomes, const struct pod_instance *instance, enum pod_event event,
                       int64_t now_us);

/* With POD_EVENT_GONE. */
void pod_outcomes_note_result(struct pod_outcomes *outcomes, const struct pod_instance *instance,
                              enum pod_result result, int64_t now_us);
/* Pods that a Job gave up making, because its earlier ones had been disrupted too often. */
void pod_outcomes_note_abandoned(struct pod_outcomes *outcomes, int64_t pods, int64_t created_us);

/* Call this before the world closes: pods that are pending then have waited until this time. */
void pod_outcomes_set_window_end(struct pod_outcomes *outcomes, int64_t end_us);
/* Until when those that were never placed have waited, once the window's end is set. */
int64_t pod_outcomes_horizon_us(const struct pod_outcomes *outcomes);

void pod_outcomes_report(const struct pod_outcomes *outcomes, struct results *results);
