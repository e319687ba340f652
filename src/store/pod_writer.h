/* Writes a row for each life of a pod and for each job, in batches, on another thread. */
#pragma once

#include "metrics/jobs.h"
#include "store/store.h"
#include "world/world.h"

struct pod_writer;

struct pod_writer *pod_writer_create(struct store *store, int64_t run_id);
struct observer pod_writer_observer(struct pod_writer *writer);
/* A job_listener, whose context is the writer. */
void pod_writer_add_job(void *context, const struct job_record *job);

/* Writes what is left, and frees the writer. The scenario must last until then. */
void pod_writer_finish(struct pod_writer *writer);
