/* The format of the results database, which docs/database.md describes. */
#pragma once

#define SCHEMA_APPLICATION_ID 0x706f6473 /* "pods" */
#define SCHEMA_VERSION 2

/* The id of a pod row or a job row is the run's id shifted left by this many bits, plus the row's number in the run. */
#define POD_ROW_SHIFT 36

/* The SQL that migrates a database from each format to the next, starting from a blank database. Never change a step
 * that has been released. */
extern const char *const schema_steps[SCHEMA_VERSION];

/* The NULL-terminated names of the tables whose first column is run_id. */
extern const char *const schema_run_tables[];
