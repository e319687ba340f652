/* Turns a recording into a trace of what was asked of the cluster, without what its scheduler made of that. */
#pragma once

#include "readers/traces/survey.h"

/* When each node is in the replay. */
struct node_span {
    const struct recorded_node *node;
    int64_t joined_us; /* TIME_NEVER if it never becomes Ready. */
    bool has_pods;
    VEC(int64_t) evictions_us;
};

struct replay {
    struct survey *survey;
    struct recording *recording;
    int64_t zero_us;  /* The recording's start, on the survey's clock. */
    struct map spans; /* By name. */
};

/* Adds the events to the survey, and the nodes of time zero to `objects`. */
void recording_replay(struct survey *survey, struct recording *recording, struct objects *objects);

/* For the two parts. */
void replay_add(struct replay *replay, struct trace_event event, int64_t time_us, struct where where);
void replay_node(struct replay *replay, struct node_span *span, struct objects *objects);
void replay_pods(struct replay *replay);
