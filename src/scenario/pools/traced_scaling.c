#include "scenario/pools/traced_scaling.h"

struct course {
    int64_t cordoned_us, uncordoned_us, recovered_us;
};

/* Returns whether the event is a scale-down. */
static bool follow(struct course *course, const struct trace_event *event)
{
    int64_t end_us = time_after(event->time_us, event->duration_us);
    if (event->kind == TRACE_NODE_CORDON || event->kind == TRACE_NODE_DRAIN) {
        course->cordoned_us = course->uncordoned_us > event->time_us ? course->cordoned_us : event->time_us;
        course->uncordoned_us = MAX(course->uncordoned_us, end_us);
    } else if (event->kind == TRACE_NODE_UNCORDON) {
        course->uncordoned_us = event->time_us;
    } else if (event->kind == TRACE_NODE_FAIL || event->kind == TRACE_NODE_RECOVER) {
        course->recovered_us = event->kind == TRACE_NODE_FAIL ? end_us : event->time_us;
    }
    return event->kind == TRACE_NODE_REMOVE && course->recovered_us <= event->time_us;
}

void traced_scaling_drop(struct read_context *in, const struct workload *workload, struct fleet *fleet)
{
    struct map courses = {0};
    struct arena arena = {0};
    size_t joins = 0, removals = 0;
    FOR_EACH (node, fleet->nodes)
        if (fleet_pool_of(fleet, *node)->is_resized)
            map_put(&courses, (uintptr_t)(*node)->name, arena_new(&arena, struct course, 1));
    struct trace_cursor *cursor = trace_open(workload->trace);
    for (const struct trace_event *event; (event = trace_next(cursor));) {
        if (event->kind == TRACE_POD || event->kind == TRACE_POD_DELETE)
            continue;
        symbol name = catalog_find(in->catalog, event->name);
        struct course *course = map_get(&courses, (uintptr_t)name);
        joins += event->kind == TRACE_NODE_JOIN && event->time_us && (course || !fleet_cutoff_us(fleet, name));
        if (!course || fleet_cutoff_us(fleet, name) != TIME_NEVER || !follow(course, event))
            continue;
        int64_t cutoff_us = MAX(course->uncordoned_us > event->time_us ? course->cordoned_us : event->time_us, 1);
        map_put(&fleet->cutoffs, (uintptr_t)name, arena_copy(&in->catalog->arena, &cutoff_us, sizeof cutoff_us));
        removals++;
    }
    trace_close(cursor);
    if (joins || removals)
        warnings_add(in->warnings,
                     "the trace's own scale-ups (%zu nodes) and scale-downs (%zu) are dropped from the pools that are "
                     "autoscaled or given a count",
                     joins, removals);
    map_free(&courses);
    arena_free(&arena);
}
