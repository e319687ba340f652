/* Measures what became of the pods: their waits, completions and disruptions, by period, by priority and by
 * namespace. */
#pragma once

#include "metrics/pod_result.h"
#include "results/period.h"

struct pod_outcomes;

struct pod_outcomes *pod_outcomes_create(const struct scenario *scenario);
void pod_outcomes_destroy(struct pod_outcomes *outcomes);

/* Call this for every pod event. */
void pod_outcomes_note(struct pod_outcomes *outcomes, const struct pod_instance *instance, enum pod_event event,
                       int64_t now_us);

/* Call this on POD_EVENT_GONE. */
void pod_outcomes_note_result(struct pod_outcomes *outcomes, const struct pod_instance *instance,
                              enum pod_result result, int64_t now_us);
/* Counts as unserved the pods that a Job never created, because its earlier pods had been disrupted too often. */
void pod_outcomes_note_abandoned(struct pod_outcomes *outcomes, int64_t pods, int64_t created_us);

/* Call this before the world ends the pods that are left. Pending pods count as having waited until this time. */
void pod_outcomes_set_window_end(struct pod_outcomes *outcomes, int64_t end_us);
/* Returns the time that pod_outcomes_set_window_end set. */
int64_t pod_outcomes_horizon_us(const struct pod_outcomes *outcomes);

void pod_outcomes_report(const struct pod_outcomes *outcomes, struct results *results);
