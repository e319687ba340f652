/* Links a trace's rows into jobs again, once the trace has been sorted. */
#include "scenario/jobs.h"

#include "readers/traces/trace_builder.h"

/* A generated pod is named after its stream, with a dash and a number. */
static bool is_of_a_stream(symbol_list streams, const char *name)
{
    FOR_EACH (stream, streams)
        if (g_str_has_prefix(name, *stream) && strrchr(name, '-') == name + strlen(*stream))
            return true;
    return false;
}

void jobs_link_in_time_order(struct workload *workload, symbol_list generated)
{
    /* The readers have linked the rows in the order of the files. If they found no links, there is nothing to redo. */
    if (!map_count(&workload->jobs))
        return;
    map_free(&workload->jobs);
    struct trace_cursor *cursor = trace_open(workload->trace);
    for (const struct trace_event *event; (event = trace_next(cursor));)
        if (event->kind == TRACE_POD && !(event->gang && is_of_a_stream(generated, event->name)))
            workload_link_job(workload, event);
    trace_close(cursor);
}
