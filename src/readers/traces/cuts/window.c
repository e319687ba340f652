/* workload.from and workload.to: keeps one time window of a trace. The state at the window's start is worked out from
 * the earlier events, on the assumption that no earlier pod had to wait for a node. */
#include "model/pod.h"
#include "readers/traces/cuts/trace_cut.h"

/* Longer than Kubernetes takes to notice that a node has failed. */
#define DETECTION_US (2 * MINUTE_US)

/* A node's state after the events before the window. */
struct past_node {
    symbol name;
    const struct node_spec *spec; /* NULL while the node is as the cluster's files describe it. */
    bool has_joined, is_of_cluster, was_removed;
    int64_t exists_until_us, down_until_us, cordoned_until_us;
};

struct earlier_pod {
    struct trace_event event;
    int64_t end_us;
    size_t previous_of_name; /* 1 + the index of the previous pod with this name, or 0. */
};

struct window {
    int64_t from_us, to_us;
    size_t running; /* The number of earlier pods that are still there at `from_us`. */
};

/* The state that the events before the window leave. */
struct past {
    const struct window *window;
    VEC(struct past_node) nodes;
    VEC(struct earlier_pod) pods; /* Only the pods that may still be there. A deleted one has an `end_us` of 0. */
    struct map node_numbers, last_by_name, ends;
    struct arena arena;
};

static void apply_node_event(struct trace_cut *cut, struct past *past, const struct trace_event *event)
{
    symbol name = catalog_intern(cut->builder->in->catalog, event->name);
    int64_t until_us = time_after(event->time_us, event->duration_us);
    size_t number = map_number(&past->node_numbers, (uintptr_t)name);
    if (number == past->nodes.count)
        vec_push(&past->nodes, (struct past_node){name, .is_of_cluster = event->kind != TRACE_NODE_JOIN,
                                                  .exists_until_us = TIME_NEVER});
    struct past_node *node = &past->nodes.items[number];
    if (event->kind == TRACE_NODE_JOIN || event->kind == TRACE_NODE_REMOVE)
        *node = (struct past_node){
            name, event->node, true, node->is_of_cluster, true, event->kind == TRACE_NODE_JOIN ? until_us : 0};
    else if (event->kind == TRACE_NODE_UPDATE)
        node->spec = event->node;
    else if (event->kind == TRACE_NODE_FAIL || event->kind == TRACE_NODE_RECOVER)
        node->down_until_us = event->kind == TRACE_NODE_FAIL ? MAX(node->down_until_us, until_us) : 0;
    else
        node->cordoned_until_us = event->kind == TRACE_NODE_UNCORDON ? 0 : MAX(node->cordoned_until_us, until_us);
}

/* Returns when the pod would end if it started as soon as it had arrived and the pods in its `after` had ended. */
static int64_t ideal_end_us(const struct past *past, const struct trace_event *event)
{
    int64_t start_us = event->time_us;
    g_auto(GStrv) names = g_strsplit(event->ends_at_fixed_time ? "" : event->after, " ", -1);
    for (char **name = names; *name; name++) {
        const int64_t *end_us = map_get(&past->ends, pod_identity(event->spec, *name));
        start_us = MAX(start_us, end_us ? *end_us : past->window->from_us);
    }
    return time_after(start_us, event->duration_us);
}

static void apply_pod_event(const struct trace_cut *cut, struct past *past, const struct trace_event *event)
{
    struct earlier_pod pod = {*event, ideal_end_us(past, event),
                              GPOINTER_TO_SIZE(map_get(&past->last_by_name, hash_text(0, event->name)))};
    if (map_get(&cut->original.awaited, pod_identity(event->spec, event->name)))
        map_put(&past->ends, pod_identity(event->spec, event->name),
                arena_copy(&past->arena, &pod.end_us, sizeof pod.end_us));
    if (pod.end_us <= past->window->from_us)
        return;
    pod.event.name = arena_format(&past->arena, "%s", event->name);
    pod.event.after = arena_format(&past->arena, "%s", event->after);
    vec_push(&past->pods, pod);
    map_put(&past->last_by_name, hash_text(0, event->name), GSIZE_TO_POINTER(past->pods.count));
}

static void apply_deletion(struct past *past, struct earlier_pod *pod, int64_t time_us)
{
    pod->end_us = 0;
    int64_t *end_us = map_get(&past->ends, pod_identity(pod->event.spec, pod->event.name));
    if (end_us)
        *end_us = time_us;
}

static void apply_update(struct trace_event *arrival, const struct trace_event *update)
{
    if (!update->keeps_spec)
        arrival->spec = update->spec;
    if (!update->keeps_spec || update->millicpu != FROM_SPEC)
        arrival->millicpu = update->millicpu;
    if (!update->keeps_spec || update->memory_bytes != FROM_SPEC)
        arrival->memory_bytes = update->memory_bytes;
}

/* A deletion or an update applies to the oldest pod of that name. If the trace has none, it may be meant for a pod in
 * the cluster's files, and is then moved to time zero. */
static void apply_to_earlier_pod(struct trace_cut *cut, struct past *past, struct trace_event event)
{
    symbol namespace = trace_event_namespace(&event);
    struct earlier_pod *found = NULL;
    for (size_t at = GPOINTER_TO_SIZE(map_get(&past->last_by_name, hash_text(0, event.name))); at;
         at = past->pods.items[at - 1].previous_of_name) {
        struct earlier_pod *pod = &past->pods.items[at - 1];
        found = pod->end_us && (!namespace || pod->event.spec->namespace == namespace) ? pod : found;
    }
    if (found && event.kind == TRACE_POD_UPDATE)
        apply_update(&found->event, &event);
    else if (found)
        apply_deletion(past, found, event.time_us);
    if (found)
        return;
    event.time_us = 0;
    FOR_EACH (listed, cut->builder->objects->pods)
        if (strcmp(listed->name, event.name) == 0 && (!namespace || listed->spec->namespace == namespace))
            trace_cut_keep(cut, event);
}

static int64_t remaining_us(const struct window *window, int64_t until_us)
{
    return until_us == TIME_NEVER ? TIME_NEVER : until_us - window->from_us;
}

static void keep_node_event(struct trace_cut *cut, const struct past_node *node, enum trace_kind kind,
                            int64_t duration_us)
{
    if (duration_us > 0)
        trace_cut_keep(cut, (struct trace_event){0, duration_us, .node = node->spec, .kind = kind, .name = node->name});
}

/* Adds the events at time zero that put the node in the state that it had at the window's start. */
static void restore_node(struct trace_cut *cut, const struct window *window, const struct past_node *node)
{
    int64_t down_us = remaining_us(window, node->down_until_us);
    if (node->is_of_cluster && node->was_removed)
        keep_node_event(cut, node, TRACE_NODE_REMOVE, TIME_NEVER);
    if (node->exists_until_us <= window->from_us)
        return;
    if (node->spec)
        keep_node_event(cut, node, node->has_joined ? TRACE_NODE_JOIN : TRACE_NODE_UPDATE,
                        remaining_us(window, node->exists_until_us));
    keep_node_event(cut, node, TRACE_NODE_FAIL, down_us);
    /* The control plane already knew of an earlier failure. Cordon the node, so that it gets no pods until the
     * simulated control plane has noticed the failure again. */
    keep_node_event(cut, node, TRACE_NODE_CORDON,
                    MAX(remaining_us(window, node->cordoned_until_us), MIN(down_us, DETECTION_US)));
}

static const struct past_node *state_of(const struct past *past, symbol name)
{
    size_t number = GPOINTER_TO_SIZE(map_get(&past->node_numbers, (uintptr_t)name));
    return number ? &past->nodes.items[number - 1] : NULL;
}

/* Adds the nodes and the pods that are there at the window's start. Returns the number of pods. */
static size_t open_window(struct trace_cut *cut, const struct past *past)
{
    const struct window *window = past->window;
    size_t running = 0;
    FOR_EACH (node, past->nodes)
        restore_node(cut, window, node);
    FOR_EACH (pod, past->pods) {
        struct trace_event event = pod->event;
        const struct past_node *node = state_of(past, event.on_node);
        bool has_lost_node = node && (node->exists_until_us <= window->from_us ||
                                      (node->down_until_us > window->from_us && !event.spec->is_node_agent));
        if (!pod->end_us || (has_lost_node && event.spec->is_node_agent))
            continue;
        event.time_us = 0;
        event.duration_us = MIN(event.duration_us, remaining_us(window, pod->end_us));
        event.on_node = has_lost_node ? NULL : event.on_node;
        running += trace_event_pods(&event);
        trace_cut_keep(cut, event);
    }
    return running;
}

/* Returns whether the event names a node that left before the window and has not joined again. The new trace does not
 * know such a node. */
static bool names_lost_node(struct past *past, const struct trace_event *event, const struct catalog *catalog)
{
    struct past_node *node = (struct past_node *)state_of(
        past, event->kind == TRACE_POD ? event->on_node : catalog_find(catalog, event->name));
    if (node && event->kind == TRACE_NODE_JOIN)
        node->exists_until_us = TIME_NEVER;
    return !trace_event_refers_to_pod(event) && node && node->exists_until_us <= past->window->from_us;
}

static void keep_events(struct trace_cut *cut, void *context)
{
    struct window *window = context;
    struct past past = {window};
    struct trace_cursor *cursor = trace_open(cut->original.trace);
    const struct trace_event *event = NULL;
    while ((event = trace_next(cursor)) && event->time_us < window->from_us) {
        if (event->kind == TRACE_POD)
            apply_pod_event(cut, &past, event);
        else if (trace_event_refers_to_pod(event))
            apply_to_earlier_pod(cut, &past, *event);
        else
            apply_node_event(cut, &past, event);
    }
    window->running = open_window(cut, &past);
    for (; event && event->time_us < window->to_us; event = trace_next(cursor)) {
        struct trace_event moved = *event;
        moved.time_us -= window->from_us;
        if (!names_lost_node(&past, event, cut->builder->in->catalog))
            trace_cut_keep(cut, moved);
    }
    trace_close(cursor);
    vec_free(&past.nodes);
    vec_free(&past.pods);
    map_free(&past.node_numbers);
    map_free(&past.last_by_name);
    map_free(&past.ends);
    arena_free(&past.arena);
}

#define BOUND_EXAMPLES NAMES("6h", "2026-01-31T09:30:00Z")

const struct key cut_window_keys[] = {
    {"from", KEY_DURATION, NULL,
     "[start at this time or date](inputs.md#cutting-a-trace) of the trace, with what was running then",
     .choices = BOUND_EXAMPLES},
    {"to", KEY_DURATION, NULL, "leave out what arrives from this time or date of the trace on",
     .choices = BOUND_EXAMPLES},
    {0},
};

/* Reads `from` or `to`, which is a date or a time since the trace's start. */
static int64_t read_bound_us(const struct trace_cut *cut, const struct doc *setting, enum date_order order,
                             int64_t fallback)
{
    struct error *err = cut->builder->in->err;
    const char *text = field_text(setting, "", err);
    int64_t date_us = 0;
    if (!setting || !text[strspn(text, "0123456789.")] || date_parse(text, &order, &date_us) != DATE_READ)
        return field_duration_us(setting, fallback, err);
    if (!cut->original.origin_us)
        error_at(err, setting->where, "write the time since its start, such as 36h", "the trace has no dates");
    return MAX(date_us - cut->original.origin_us, 0);
}

void cut_window(struct trace_builder *builder, const struct doc *workload)
{
    const struct doc *from = doc_get(workload, "from"), *to = doc_get(workload, "to");
    enum date_order order = builder->date_order;
    struct trace_cut cut;
    if ((!from && !to) || !trace_cut_begin(&cut, builder, from ? from : to))
        return;
    struct window window = {read_bound_us(&cut, from, order, 0), read_bound_us(&cut, to, order, TIME_NEVER)};
    int64_t last_us = cut.original.last_event_us;
    if (window.to_us <= window.from_us || window.from_us > last_us)
        error_at(builder->in->err, cut.where,
                 FORMAT("from and to both count from the trace's start, and its last event is at %s",
                        duration_format(to_seconds(last_us)).text),
                 "the window is empty");
    trace_cut_finish(&cut, keep_events, &window);
    trace_builder_extend(builder, 0, MIN(window.to_us, last_us) - window.from_us);
    builder->result->workload.origin_us += builder->result->workload.origin_us ? window.from_us : 0;
    if (window.from_us)
        warnings_add(builder->in->warnings,
                     "time zero is %s into the trace; %zu earlier pods would still run then, and arrive with what is "
                     "left of their run time",
                     duration_format(to_seconds(window.from_us)).text, window.running);
}
