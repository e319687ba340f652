/* The format of the results database; docs/database.md describes it. */
#pragma once

#define SCHEMA_APPLICATION_ID 0x706f6473 /* "pods" */
#define SCHEMA_VERSION 1

/* A pod row's id is its run's, shifted by this much, plus its number in the run. */
#define POD_ROW_SHIFT 36

extern const char schema_sql[];

/* The tables whose first column is run_id; NULL-terminated. */
extern const char *const schema_run_tables[];
