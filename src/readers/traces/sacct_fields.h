/* The fields of Slurm's sacct that podsim uses, and how Slurm spells their values. This follows the manual page
 * sacct(1), and src/sacct/print.c in Slurm's source. */
#pragma once

#include "readers/traces/native.h"

/* In the same order as sacct_field_names. The fields from SACCT_JOB_ID_RAW on have names that only Slurm uses. */
enum sacct_field {
    SACCT_JOB_ID,
    SACCT_JOB_NAME,
    SACCT_USER,
    SACCT_STATE,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_NODE_LIST,
    SACCT_NNODES,
    SACCT_NCPUS,
    SACCT_JOB_ID_RAW,
    SACCT_ELAPSED_RAW,
    SACCT_ALLOC_NODES,
    SACCT_REQ_NODES,
    SACCT_ALLOC_CPUS,
    SACCT_REQ_CPUS,
    SACCT_REQ_MEM,
    SACCT_ALLOC_TRES,
    SACCT_REQ_TRES,
    SACCT_ALLOC_GRES,
    SACCT_REQ_GRES,
    SACCT_FIELDS
};

extern const char *const sacct_field_names[];

/* A set of fields has one bit for each. */
#define SACCT_ANY_FIELD UINT64_MAX

/* Returns the set of fields that can supply a native column. The column COUNT stands for the job's nodes. */
uint64_t sacct_fields_for(int target);

/* In the functions below, `job` is a row whose cells are in the order of enum sacct_field. */

/* Returns the whole job's nodes, CPUs, bytes or GPUs from the best of `fields` that states them, or 0 if none does.
 * What was allocated is preferred to what was requested. A memory request for each CPU is multiplied by `cpus`. */
int64_t sacct_amount(const struct table_row *job, int target, uint64_t fields, int64_t cpus);

/* Refuses a time such as 46027.3375, which is what a spreadsheet makes of a date and would otherwise count as seconds.
 */
void sacct_refuse_serial_date(const struct table_row *row, size_t column);

/* Rewrites a duration as Slurm prints it into a form that duration_read accepts. Returns "" for "no limit". */
const char *sacct_respell_duration(struct arena *arena, const char *text);
