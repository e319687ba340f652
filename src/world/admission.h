/* The world's API for admission: whether the API server would create a pod or another object, and who was refused.
 * A controller asks before it creates a pod, so a pod that is refused never exists. */
#pragma once

#include "model/resource_quota.h"
#include "world/timer.h"

/* Returns the API server's message if it would now refuse the pod or one of the claims that it needs, or else NULL. */
const char *world_refusal_of(const struct world *world, const struct pod *pod);

/* Counts a new object of this kind against the namespace's quotas and returns NULL, or returns why they refuse it. */
const char *world_create_counted(struct world *world, symbol namespace, const char *kind);
/* Adds objects to the quotas' counts whether or not there is room, or takes them out if `change` is negative. */
void world_count_objects(struct world *world, struct quota_object object, int64_t change);
/* Whether a quota of the namespace counts objects of this kind. */
bool world_counts_kind(const struct world *world, symbol namespace, const char *kind);

/* It must last as long as the world. Set `fire`; the rest starts as zeroes. */
struct quota_waiter {
    timer_handler *fire;
    struct timer timer;
    struct quota_waiter *next;
    bool is_waiting;
};

/* Fires the waiter's timer once, when a quota of the namespace next changes or gains room. */
void world_await_quota(struct world *world, symbol namespace, struct quota_waiter *waiter);

/* A workload, or a lone pod, whose pods the API server has refused. */
struct refusal {
    symbol workload; /* NAMESPACE/KIND/NAME */
    struct pod pod;  /* The pod that was refused last. */
    const char *reason;
    int64_t pods;    /* How many it lacks for that reason at the end, apart from the following. */
    int64_t already; /* How many it has lacked since the dump. */
    int64_t most;    /* The most that it lacked at once. */
};
typedef LIST(struct refusal) refusal_list;

/* Adds to the workload's earlier refusals. A module calls this when the run finishes. */
void world_note_refusal(struct world *world, struct refusal refusal);
refusal_list world_refusals(const struct world *world);
