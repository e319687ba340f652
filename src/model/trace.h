/* A trace that has been read once and put in order, in a temporary file. Any number of runs read it at the same time,
 * each through its own cursor, in constant memory. */
#pragma once

#include "model/gang_spec.h"
#include "model/input_data.h"
#include "model/node_spec.h"
#include "model/pod_spec.h"

/* Within an instant, pod-delete comes first, then node events, then pods and their updates; otherwise the input's order
 * holds. */
enum trace_kind {
    TRACE_POD_DELETE,
    TRACE_NODE_JOIN,
    TRACE_NODE_FAIL,
    TRACE_NODE_RECOVER,
    TRACE_NODE_CORDON,
    TRACE_NODE_DRAIN,
    TRACE_NODE_UNCORDON,
    TRACE_NODE_UPDATE,
    TRACE_NODE_REMOVE,
    TRACE_POD_UPDATE,
    TRACE_POD,
};

/* The names of the kinds, as a native trace spells them. NULL-terminated. */
extern const char *const trace_kind_names[];

enum { FROM_SPEC = -1, TRACE_TEXT_LIMIT = UINT16_MAX, ROW_POD_LIMIT = 1000000 };

/* The time of an event that comes first, whenever the trace turns out to start. */
#define TIME_AT_START ((int64_t)-1)

/* When a row stands for several pods, each is named by the row's name, this mark, and a number from 0 up. */
#define MEMBER_MARK '#'

/* What a pod really uses. Each field holds the amount plus 1, so that 0 can mean that the trace does not say. */
struct stated_usage {
    int64_t millicpu, memory_bytes;
};

struct trace_event {
    int64_t time_us;
    int64_t duration_us; /* TIME_NEVER if there is none. */
    union {
        const struct pod_spec *spec;  /* TRACE_POD, and TRACE_POD_UPDATE without `keeps_spec` */
        const struct node_spec *node; /* TRACE_NODE_JOIN and TRACE_NODE_UPDATE */
        symbol namespace;             /* TRACE_POD_DELETE, and the other updates; NULL stands for any. */
    };
    /* For a pod at time zero, the node that it is found running on. For a later pod, the node that it must go to.
     * NULL if there is none. */
    symbol on_node;
    int64_t millicpu, memory_bytes, gpu_milli; /* FROM_SPEC keeps the request of the spec. */
    const struct gang_spec *gang;              /* Or NULL. */
    const struct input_data *input;            /* Or NULL. */
    struct stated_usage usage;
    int32_t priority;
    uint32_t count : 24; /* If this is above 1, the row stands for that many identical pods. */
    uint32_t kind : 6;
    bool keeps_spec : 1;         /* An update that changes only the requests which are not FROM_SPEC. */
    bool ends_at_fixed_time : 1; /* `duration_us` counts from the arrival and not from the start. */
    const char *name;
    const char *after; /* The pods that this one waits for: names in its namespace, separated by single spaces. */
    uint32_t copy;     /* Numbers the copies that --load makes of a pod; 0 for the original. */
};

static inline bool trace_event_is_of_node(const struct trace_event *event)
{
    return event->kind >= TRACE_NODE_JOIN && event->kind <= TRACE_NODE_REMOVE;
}

/* Whether the event names a pod that has arrived already. */
static inline bool trace_event_refers_to_pod(const struct trace_event *event)
{
    return event->kind == TRACE_POD_DELETE || event->kind == TRACE_POD_UPDATE;
}

/* The namespace of an event about a pod. NULL stands for any. */
static inline symbol trace_event_namespace(const struct trace_event *event)
{
    return event->kind == TRACE_POD_DELETE || event->keeps_spec ? event->namespace : event->spec->namespace;
}

static inline struct pod_requests trace_event_requests(const struct trace_event *event)
{
    struct pod_requests requests = event->spec->requests;
    if (event->millicpu != FROM_SPEC)
        request_override(&requests.cpu, event->millicpu);
    if (event->memory_bytes != FROM_SPEC)
        request_override(&requests.memory, event->memory_bytes);
    if (event->gpu_milli != FROM_SPEC)
        requests.gpu_milli = event->gpu_milli;
    return requests;
}

static inline size_t trace_event_pods(const struct trace_event *event)
{
    return event->kind == TRACE_POD ? MAX((size_t)event->count, 1) : 0;
}

/* Compares two events by time, and within an instant in the order that enum trace_kind describes. */
int trace_event_compare(const struct trace_event *a, const struct trace_event *b);

struct trace;

struct trace *trace_create(struct error *err);
void trace_destroy(struct trace *trace);

/* Events may come in any order. Their name and `after` must be shorter than TRACE_TEXT_LIMIT. */
void trace_append(struct trace *trace, const struct trace_event *event);

/* Finishes the trace, after which it can be read. Cursors subtract `origin_us` from every time. Returns false if the
 * file could not be written. */
bool trace_seal(struct trace *trace, int64_t origin_us, struct error *err);

struct trace_cursor;

struct trace_cursor *trace_open(const struct trace *trace);
void trace_close(struct trace_cursor *cursor);

/* The next event, or NULL at the end. It lasts until the next call. */
const struct trace_event *trace_next(struct trace_cursor *cursor);
