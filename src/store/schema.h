/* The format of the results database; docs/database.md describes it. */
#pragma once

#define SCHEMA_APPLICATION_ID 0x706f6473 /* "pods" */
#define SCHEMA_VERSION 2

/* The id of a pod's or a job's row is its run's, shifted by this much, plus its number in the run. */
#define POD_ROW_SHIFT 36

/* The statements that take a database from each format to the next, starting from a blank one. A released step never
 * changes. */
extern const char *const schema_steps[SCHEMA_VERSION];

/* The tables whose first column is run_id; NULL-terminated. */
extern const char *const schema_run_tables[];
