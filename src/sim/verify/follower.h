/* Follows a recording with a scenario's pipelines, so that they can be asked about each real binding. */
#pragma once

#include "sched/permit.h"
#include "sched/pipeline.h"
#include "sim/playback.h"
#include "world/scenario.h"

struct follower {
    const struct scenario *scenario;
    const struct recording *recording;
    struct playback playback;
    struct waiting_pods permits;
    VEC(struct pipeline *) pipelines;
};

/* The scenario must have a recording. The follower must not move until it is freed. */
void follower_init(struct follower *follower, const struct scenario *scenario);
void follower_free(struct follower *follower);

static inline struct step *follower_step(const struct follower *follower, size_t position)
{
    return &follower->playback.steps.items[position];
}

static inline const struct recorded_pod *follower_pod(const struct follower *follower, const struct step *step)
{
    return &follower->recording->pods.items[step->subject];
}

static inline bool follower_sees_binding(const struct follower *follower, size_t position)
{
    const struct step *step = follower_step(follower, position);
    return step->kind == STEP_BIND && follower_pod(follower, step)->binding_is_seen;
}

struct binding {
    struct pipeline *pipeline; /* NULL if no profile takes the pod. */
    struct question question;
    const struct node *node; /* NULL if the input lacks it at that time. */
};

/* Seeks to just before the binding at this position. */
struct binding follower_seek_binding(struct follower *follower, size_t position);

/* Returns the positions of at most about `limit` bindings by the default profile, spread over the recording. It leaves
 * out the pods that have no choice of node. The caller frees the array. */
typedef VEC(size_t) step_positions;
step_positions follower_pick_bindings(const struct follower *follower, size_t limit);
