/* Pods and nodes over time. The world applies events, lets the scheduler work, and commits what it proposes. */
#pragma once

#include "architectures/scheduling.h"
#include "world/consumption.h"
#include "world/gangs.h"
#include "world/happening.h"
#include "world/life.h"
#include "world/scenario.h"

/* A node that the user pays for, whether or not the scheduler can use it. */
struct machine {
    struct node *node;
    const struct pool *pool; /* Or NULL. */
    symbol pool_zone;        /* In which it was counted. */
    bool exists, failed;
    bool is_booting;              /* It is paid for, but does not exist yet. */
    unsigned unreachable_effects; /* Of the taints that its failure has earned it so far. */
    uint32_t drains_asked;
    int64_t up_since_us, down_until_us, cordoned_until_us, has_orphans_until_us;
    int64_t removed_us; /* If it no longer exists. */
    struct dormant_pod *dormant;
    struct alarm recovery, uncordon, removal;
};

/* Hears of each change just after it, but of `changing` just before. It may set alarms, but change nothing itself. */
struct observer {
    void *context;
    void (*changing)(void *context, int64_t now_us);
    void (*pod_changed)(void *context, const struct life *life, enum news news, int64_t now_us);
    void (*machine_changed)(void *context, const struct machine *machine, int64_t now_us);
    /* A controller wants this many more pods of its service. */
    void (*replicas_changed)(void *context, symbol service, int64_t change, int64_t now_us);
    /* All of a gang's pods are gone, or the run is over. */
    void (*gang_ended)(void *context, const struct gang_run *run);
    /* A hint, for prefetching: a pod may be about to come to the node or to leave it. */
    void (*expect)(void *context, const struct node *node);
    effort_listener *effort_made;
};

/* Every attempt on pods of this name is explained to the watcher. */
struct watch {
    const char *namespace; /* NULL for any. */
    const char *name;
    attempt_watcher *watcher;
    void *context;
};

static inline bool watch_covers(const struct watch *watch, const struct pod *pod)
{
    return watch->name && strcmp(watch->name, pod->name) == 0 &&
           (!watch->namespace || strcmp(watch->namespace, pod->spec->namespace) == 0);
}

struct world;

/* An empty world. Borrows the scenario. `watch` may be NULL. */
struct world *world_create(const struct scenario *scenario, uint64_t seed, const struct watch *watch);
void world_destroy(struct world *world);

void world_observe(struct world *world, struct observer observer);

/* Hands a listed pod to its controller before anyone hears of it. */
struct adopter {
    void *context;
    void (*adopt)(void *context, struct life *life, const struct listed_pod *listed);
};

/* Adds the nodes and pods of time zero. The scheduler has not run yet. `adopter` may be NULL. */
void world_populate(struct world *world, const struct adopter *adopter);

/* Plays the next instant. False once nothing is left that could change the outcome, the time is up, or there is an
 * error. */
bool world_step(struct world *world);
/* Set if the input took the run past a limit. Its state then means nothing. */
const struct error *world_error(const struct world *world);

/* Ends every life that is left as running or pending. */
void world_close(struct world *world);

/* What the scheduler would now decide about a pod that is not part of the world. */
struct explanation *world_explain(struct world *world, const struct listed_pod *listed);

const struct cluster *world_cluster(const struct world *world);
const struct gangs *world_gangs(const struct world *world);
const struct consumption *world_consumption(const struct world *world);
/* What schedulers have locked and not used, as of the last instant. */
struct room world_locked(const struct world *world);
int64_t world_now_us(const struct world *world);
const struct notices *world_notices(const struct world *world);

typedef LIST(struct happening) happening_list;
happening_list world_happenings(const struct world *world);
