/* Merges the events of the trace with the generated ones, and expands rows that stand for several pods. */
#include "model/workload.h"

#include "model/generator.h"

struct workload_cursor {
    struct trace_cursor *trace;
    struct generation *generation; /* Or NULL. */
    const struct trace_event *traced, *generated, *row;
    bool has_started;
    struct trace_event member;
    uint32_t members_given;
    GString *member_name;
};

struct workload_cursor *workload_open(const struct workload *workload, uint64_t seed)
{
    struct workload_cursor cursor = {trace_open(workload->trace),
                                     workload->generator ? generation_start(workload->generator, seed) : NULL,
                                     .member_name = g_string_new(NULL)};
    return g_memdup2(&cursor, sizeof cursor);
}

void workload_close(struct workload_cursor *cursor)
{
    trace_close(cursor->trace);
    generation_end(cursor->generation);
    g_string_free(cursor->member_name, true);
    g_free(cursor);
}

const struct trace_event *workload_next_row(struct workload_cursor *cursor)
{
    if (!cursor->generation)
        return cursor->row = trace_next(cursor->trace);
    bool was_traced = cursor->row == cursor->traced;
    if (!cursor->has_started || was_traced)
        cursor->traced = trace_next(cursor->trace);
    if (!cursor->has_started || !was_traced)
        cursor->generated = generation_next(cursor->generation);
    cursor->has_started = true;
    bool is_traced =
        !cursor->generated || (cursor->traced && trace_event_compare(cursor->traced, cursor->generated) <= 0);
    return cursor->row = is_traced ? cursor->traced : cursor->generated;
}

const struct trace_event *workload_next(struct workload_cursor *cursor)
{
    if (!cursor->members_given) {
        const struct trace_event *row = workload_next_row(cursor);
        if (!row || row->count < 2)
            return row;
        cursor->member = *row;
        cursor->member.count = 1;
    }
    char number[16], *digit = number + sizeof number;
    for (uint32_t left = cursor->members_given; left || digit == number + sizeof number; left /= 10)
        *--digit = (char)('0' + left % 10);
    *--digit = MEMBER_MARK;
    cursor->member.name = g_string_append_len(g_string_assign(cursor->member_name, cursor->row->name), digit,
                                              number + sizeof number - digit)
                              ->str;
    cursor->members_given = (cursor->members_given + 1) % cursor->row->count;
    return &cursor->member;
}
