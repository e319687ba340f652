/* The columns of podsim's native trace, and the reading of one row. Mappings translate other tables into such rows. */
#pragma once

#include "readers/traces/trace_builder.h"

/* In the same order as native_columns, the NULL-terminated list of their names. */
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

/* Makes the row end at the fixed time `end_us`. It is an error if the row has no time, has a duration too, or would end
 * before it begins. */
void native_set_end(const struct table_row *row, int64_t end_us, struct row_times *times);

/* Adds the row's event to the trace. The caller has read the cells that hold times, and this reads all the others. */
void native_add_row(struct trace_builder *builder, const struct table_row *row, struct row_times times);
