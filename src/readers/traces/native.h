/* A row of the native trace, for readers that turn their own rows into such. */
#pragma once

#include "readers/traces/survey.h"

/* As in native_columns, which is NULL-terminated. */
enum native_column {
    TIME,
    EVENT,
    NAME,
    DURATION,
    CPU,
    MEMORY,
    GPU,
    GPU_MODELS,
    ZONE,
    PODS,
    NAMESPACE,
    PRIORITY,
    TEMPLATE,
    END,
    AFTER,
    NODE,
    COUNT,
    GROUP,
    MIN_MEMBERS,
    QUEUE,
    CPU_USAGE,
    MEMORY_USAGE,
    INPUT_NODES,
    INPUT_SIZE,
    NATIVE_COLUMNS
};

extern const char *const native_columns[];

struct row_times {
    int64_t time_us, duration_us;
    bool ends_at_fixed_time;
};

void native_set_end(const struct table_row *row, int64_t end_us, struct row_times *times);

/* Reads all the cells but those of times. */
void native_add_row(struct survey *survey, const struct table_row *row, struct row_times times);
