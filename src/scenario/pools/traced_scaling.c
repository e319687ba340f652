/* Follows each node through the trace, to tell a scale-down from the removal of a failed node. */
#include "scenario/pools/traced_scaling.h"

/* When a node's latest cordon began and ends, and when its latest failure ends. */
struct node_history {
    int64_t cordoned_us, uncordoned_us, recovered_us;
};

/* Adds the event to the history. Returns whether it is a scale-down, which is the removal of a node that is up. */
static bool follow(struct node_history *history, const struct trace_event *event)
{
    int64_t end_us = time_after(event->time_us, event->duration_us);
    if (event->kind == TRACE_NODE_CORDON || event->kind == TRACE_NODE_DRAIN) {
        history->cordoned_us = history->uncordoned_us > event->time_us ? history->cordoned_us : event->time_us;
        history->uncordoned_us = MAX(history->uncordoned_us, end_us);
    } else if (event->kind == TRACE_NODE_UNCORDON) {
        history->uncordoned_us = event->time_us;
    } else if (event->kind == TRACE_NODE_FAIL || event->kind == TRACE_NODE_RECOVER) {
        history->recovered_us = event->kind == TRACE_NODE_FAIL ? end_us : event->time_us;
    }
    return event->kind == TRACE_NODE_REMOVE && history->recovered_us <= event->time_us;
}

void traced_scaling_drop(struct read_context *in, const struct workload *workload, struct fleet *fleet)
{
    struct map histories = {0};
    struct arena arena = {0};
    size_t joins = 0, removals = 0;
    FOR_EACH (node, fleet->nodes)
        if (fleet_pool_of(fleet, *node)->is_resized)
            map_put(&histories, (uintptr_t)(*node)->name, arena_new(&arena, struct node_history, 1));
    struct trace_cursor *cursor = trace_open(workload->trace);
    for (const struct trace_event *event; (event = trace_next(cursor));) {
        if (!trace_event_is_of_node(event))
            continue;
        symbol name = catalog_find(in->catalog, event->name);
        struct node_history *history = map_get(&histories, (uintptr_t)name);
        joins += event->kind == TRACE_NODE_JOIN && event->time_us && (history || !fleet_cutoff_us(fleet, name));
        if (!history || fleet_cutoff_us(fleet, name) != TIME_NEVER || !follow(history, event))
            continue;
        int64_t cutoff_us = MAX(history->uncordoned_us > event->time_us ? history->cordoned_us : event->time_us, 1);
        map_put(&fleet->cutoffs, (uintptr_t)name, arena_copy(&in->catalog->arena, &cutoff_us, sizeof cutoff_us));
        removals++;
    }
    trace_close(cursor);
    if (joins || removals)
        warnings_add(in->warnings,
                     "the trace's own scale-ups (%zu nodes) and scale-downs (%zu) are dropped from the pools that are "
                     "autoscaled or given a count",
                     joins, removals);
    map_free(&histories);
    arena_free(&arena);
}
