/* Helpers that describe what the workloads and the autoscalers did in a test's run. */
#include "support/workloads.h"

#include <stdlib.h>

size_t trial_count(const struct trial *trial, const char *prefix, enum outcome outcome)
{
    size_t count = 0;
    FOR_EACH (row, trial->rows)
        count += g_str_has_prefix(row->name, prefix) && row->outcome == outcome;
    return count;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

const char *trial_arrivals(struct trial *trial, const char *prefix)
{
    VEC(int64_t) times_us = {0};
    FOR_EACH (row, trial->rows)
        if (g_str_has_prefix(row->name, prefix))
            vec_push(&times_us, row->arrived_us);
    vec_sort(&times_us, compare_times);
    const char *text = "";
    FOR_EACH (time_us, times_us)
        text = arena_format(&trial->arena, "%s%s%.10g", text, *text ? " " : "", to_seconds(*time_us));
    vec_free(&times_us);
    return text;
}

size_t trial_most_at_once(const struct trial *trial, const char *prefix)
{
    size_t most = 0;
    FOR_EACH (start, trial->rows) {
        size_t count = 0;
        FOR_EACH (row, trial->rows)
            count += g_str_has_prefix(row->name, prefix) && row->bound_us >= 0 && row->bound_us <= start->bound_us &&
                     (row->ended_us < 0 || row->ended_us > start->bound_us);
        most = MAX(most, count);
    }
    return most;
}

const struct workload_total *trial_workload(const struct trial *trial, const char *name)
{
    FOR_EACH (workload, trial->results.workloads)
        if (strcmp(workload->name, name) == 0)
            return workload;
    fail_msg("no workload is called %s", name);
    abort();
}

const char *trial_event_log(struct trial *trial)
{
    const char *text = "";
    FOR_EACH (logged_event, trial->results.event_log)
        text = arena_format(&trial->arena, "%s%s%.10g %s %d>%d", text, *text ? ", " : "",
                            to_seconds(logged_event->time_us), logged_event->subject, (int)logged_event->before,
                            (int)logged_event->after);
    return text;
}

const char *trial_replicas(struct trial *trial)
{
    const char *text = "";
    FOR_EACH (logged_event, trial->results.event_log)
        text = arena_format(&trial->arena, "%s%s%.10g:%d", text, *text ? " " : "", to_seconds(logged_event->time_us),
                            (int)logged_event->after);
    return text;
}
