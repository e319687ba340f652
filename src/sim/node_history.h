/* Asks a scenario's node autoscalers why a node is not removed. */
#pragma once

#include "world/world.h"

struct node_moment {
    int64_t time_us;
    const char *heading; /* Says when this is, as in "At the start". */
    const char *text;    /* Whole sentences. */
};

struct node_history {
    const char *name, *pool;
    bool is_managed;                 /* Some autoscaler had something to say of it. */
    int64_t removed_us;              /* TIME_NEVER if the node is still there at the last moment. */
    VEC(struct node_moment) moments; /* Empty if there is no such node. */
    struct arena arena;
};

/* Explains the node as of `at_us`. With TIME_NEVER, it does so at the start, and again at the end of the window or
 * once the cluster has settled, unless the answer is the same. */
void node_history_replay(const struct scenario *scenario, uint64_t seed, const char *name, int64_t at_us,
                         struct node_history *history, struct error *err);
void node_history_free(struct node_history *history);
