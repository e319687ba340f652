/* Turns a recording into a trace. The trace holds what was asked of the cluster and what happened to its nodes, but not
 * what the real scheduler decided, so that the simulated scheduler can decide afresh. */
#pragma once

#include "readers/traces/trace_builder.h"

/* What the replay knows about one recorded node. */
struct node_span {
    const struct recorded_node *node;
    int64_t joined_us; /* When it first joins the replay, or TIME_NEVER if it never becomes Ready. */
    bool has_pods;
    VEC(int64_t) evictions_us; /* When pods were, or may have been, evicted from it. */
};

struct replay {
    struct trace_builder *builder;
    struct recording *recording;
    int64_t zero_us;  /* The recording's start, on the trace builder's clock. */
    struct map spans; /* From a node's name to its node_span. */
};

/* Adds the recording's events to the trace, and the nodes that exist at time zero to `objects`. */
void recording_replay(struct trace_builder *builder, struct recording *recording, struct objects *objects);

/* Adds an event at `time_us` on the recording's clock. An earlier time than the recording's start is moved to the
 * start, and an event after its end is dropped. This function and those below are only for the replay*.c files. */
void replay_add(struct replay *replay, struct trace_event event, int64_t time_us, struct where where);

/* Adds one node's events, and sets `span->joined_us`. */
void replay_node(struct replay *replay, struct node_span *span, struct objects *objects);

/* Adds the pods' arrivals and deletions. Call replay_node for every node first. */
void replay_pods(struct replay *replay);
