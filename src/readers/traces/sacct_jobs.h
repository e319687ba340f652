/* Interprets the rows that Slurm's sacct exports (see the manual page sacct(1)): which rows are jobs that ran, what
 * those jobs are called, and how long they ran. */
#pragma once

#include "readers/traces/mapping.h"

/* What the rows so far have shown. All zero is empty. */
struct sacct_jobs {
    struct map records; /* Each job's ID together with its times, to find the rows that overlapping exports repeat. */
    struct map runs;    /* How many rows each job ID has had. A job that was requeued has several. */
    int64_t latest_us;  /* The last time in the export. It is kept only if the export has no Elapsed field. */
    size_t unfinished;  /* The number of jobs that were still running. */
};

struct sacct_job {
    struct table_row fields; /* In the order of enum sacct_field. */
    size_t run;              /* Which run of a requeued job this is, counted from 1. */
};

/* Puts the row's cells in the order of enum sacct_field. The result borrows them. */
struct sacct_job sacct_job_of(const struct mapping *mapping, const struct table_row *row);

/* Compares a State cell with a state. "CANCELLED by 123" counts as CANCELLED. */
bool sacct_state_is(const char *cell, const char *state);

/* Call this once for each row. Returns why the row is left out, or else sets `job->run` and returns NULL. */
const char *sacct_accept_job(struct sacct_jobs *jobs, struct trace_builder *builder, struct sacct_job *job);

/* Whether the job was still running and has no Elapsed, so that its run time is known only after the export's last row.
 */
bool sacct_job_needs_last_time(const struct sacct_job *job);
int64_t sacct_job_run_time_us(const struct sacct_jobs *jobs, struct trace_builder *builder, const struct sacct_job *job,
                              struct arena *arena);

/* Returns job-ID, or job-ID-runN for a later run of a requeued job. Returns "" if the row has no ID. */
const char *sacct_job_name(const struct sacct_job *job, struct arena *arena);

/* Returns the name of the gang that the components of a heterogeneous job, such as 123+0 and 123+1, form together.
 * Returns "" for any other job. */
const char *sacct_job_shared_gang(const struct sacct_job *job, struct arena *arena);

void sacct_jobs_free(struct sacct_jobs *jobs);
