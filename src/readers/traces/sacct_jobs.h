/* The rows of an export of sacct: which of them are jobs that ran, what those are called, and for how long they ran. */
#pragma once

#include "readers/traces/mapping.h"

/* What the rows so far have shown. All zero is ready. */
struct sacct_jobs {
    struct map records; /* Each job's ID together with its times, to find the rows that overlapping exports repeat. */
    struct map runs;    /* How many rows each job ID has had. A job that was requeued has several. */
    int64_t latest_us;  /* The last time in the export. It is kept only if the export has no Elapsed field. */
    size_t unfinished;
};

struct sacct_job {
    struct table_row fields; /* In the order of enum sacct_field. */
    size_t run;              /* Counted from 1. */
};

/* The result borrows the row's cells. */
struct sacct_job sacct_job_of(const struct mapping *mapping, const struct table_row *row);

/* "CANCELLED by 123" is the state CANCELLED. */
bool sacct_state_is(const char *cell, const char *state);

/* Call this once for each row. Returns why the row is left out, or NULL if it is a job that ran. */
const char *sacct_take_job(struct sacct_jobs *jobs, struct survey *survey, struct sacct_job *job);

/* Whether the job was still running and has no Elapsed, so that its run time is known only after the export's last row.
 */
bool sacct_job_needs_last_time(const struct sacct_job *job);
int64_t sacct_job_run_time_us(const struct sacct_jobs *jobs, struct survey *survey, const struct sacct_job *job,
                              struct arena *arena);

const char *sacct_job_name(const struct sacct_job *job, struct arena *arena);
/* The components of a heterogeneous job, 123+0 and 123+1, are one gang. For any other job this is "". */
const char *sacct_job_shared_gang(const struct sacct_job *job, struct arena *arena);

void sacct_jobs_free(struct sacct_jobs *jobs);
