/* Writes a database row for each pod instance and each job of a run. The rows are written in batches on another
 * thread, while the simulation goes on. */
#pragma once

#include "metrics/jobs.h"
#include "store/store.h"
#include "world/world.h"

struct pod_writer;

struct pod_writer *pod_writer_create(struct store *store, int64_t run_id);

/* Returns the observer to give to the world. It adds a row whenever a pod instance ends. */
struct observer pod_writer_observer(struct pod_writer *writer);

/* Adds a row for a job. This is a job_listener, and `context` is the writer. */
void pod_writer_add_job(void *context, const struct job_record *job);

/* Writes the remaining rows and frees the writer, which may be NULL. The rows point into the scenario, so the
 * scenario must last until this returns. */
void pod_writer_finish(struct pod_writer *writer);
