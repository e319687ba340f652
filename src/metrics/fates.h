/* What became of the pods: waits, completions and disruptions, by period, by priority and by namespace. */
#pragma once

#include "metrics/period.h"
#include "metrics/pod_result.h"

struct fates;

struct fates *fates_create(const struct scenario *scenario);
void fates_destroy(struct fates *fates);

void fates_note(struct fates *fates, const struct life *life, enum news news, int64_t now_us);

/* With NEWS_POD_GONE. */
void fates_note_result(struct fates *fates, const struct life *life, enum pod_result result, int64_t now_us);
/* Pods that a Job gave up making, because its earlier ones had been disrupted too often. */
void fates_note_abandoned(struct fates *fates, int64_t pods, int64_t created_us);

/* Call this before the world closes: pods that are pending then have waited until this time. */
void fates_set_window_end(struct fates *fates, int64_t end_us);
/* Until when those that were never placed have waited, once the window's end is set. */
int64_t fates_horizon_us(const struct fates *fates);

void fates_report(const struct fates *fates, struct results *results);
