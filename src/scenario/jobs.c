#include "scenario/jobs.h"

#include "readers/traces/trace_builder.h"

static bool is_of_a_stream(symbol_list streams, const char *name)
{
    FOR_EACH (stream, streams)
        if (g_str_has_prefix(name, *stream) && strrchr(name, '-') == name + strlen(*stream))
            return true;
    return false;
}

void jobs_tie_in_time_order(struct workload *workload, symbol_list generated)
{
    /* The readers have tied the rows in the order of the files. If they found none to tie, there are none. */
    if (!map_count(&workload->jobs))
        return;
    map_free(&workload->jobs);
    struct trace_cursor *cursor = trace_open(workload->trace);
    for (const struct trace_event *event; (event = trace_next(cursor));)
        if (event->kind == TRACE_POD && !(event->gang && is_of_a_stream(generated, event->name)))
            workload_link_job(workload, event);
    trace_close(cursor);
}
