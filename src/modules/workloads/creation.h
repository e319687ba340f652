/* How the controllers get their pods past admission. A pod that is refused never exists. Its controller is then short,
 * and tries again as its work queue's rate limiter allows. */
#pragma once

#include "world/world.h"

struct controller;
struct owned_pod;
struct pod_set;

/* A controller's state of admission. It starts as zeroes. */
struct creation {
    bool exists;           /* The API server has the workload's object. */
    bool is_from_dump;     /* It had that object in the dump, and the first sync is still to come. */
    int64_t found;         /* Its active pods at the start. */
    int64_t finished;      /* A Job's finished pods, which the API server keeps. */
    int64_t already, most; /* As in struct refusal. */
    struct timer expiry;   /* Fires when a Job is deleted by its ttlSecondsAfterFinished. */
};

/* Call this after the type's own start. */
void creation_start(struct controller *controller);
/* Runs the type's sync, and plans a retry if the API server refused something during it. */
void creation_sync(struct controller *controller);
void creation_note_pod(struct owned_pod *owned, enum pod_event event);
/* The workload has been deleted, so its objects no longer count against quotas. */
void creation_remove(struct controller *controller);
/* Tells the world what the controller was refused. */
void creation_finish(const struct controller *controller);

/* Whether the API server accepts the workload and, for a Deployment, the set's ReplicaSet. If it does not, the
 * controller is noted as lacking `wanted` pods. */
bool controller_may_grow(struct controller *controller, struct pod_set *set, int64_t wanted);
/* The same, but a new pod of the set must be accepted too. Ask before each owned_pod_create. `name` may be NULL. */
bool controller_may_create(struct controller *controller, struct pod_set *set, const char *name, int64_t wanted);

/* Returns what the controller lacks now. `most` is 0 if it was never refused. */
struct refusal controller_refusal(const struct controller *controller);
/* Whether a quota has gained room since the controller was refused, so that its next retry may succeed. */
bool controller_awaits_retry(const struct controller *controller);
