/* Measures completion times and slowdowns in which each job counts once, however many pods it has. */
#pragma once

#include "metrics/jobs.h"
#include "results/period.h"

struct job_metrics;

struct job_metrics *job_metrics_create(const struct scenario *scenario);
void job_metrics_destroy(struct job_metrics *metrics);

void job_metrics_note(struct job_metrics *metrics, const struct job_record *job);
void job_metrics_report(const struct job_metrics *metrics, struct results *results);
