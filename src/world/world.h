/* Pods and nodes over time. The world applies events, lets the scheduler work, and commits what it proposes. */
#pragma once

#include "architectures/scheduling.h"
#include "world/gangs.h"
#include "world/logged_event.h"
#include "world/pod_instance.h"
#include "world/scenario.h"
#include "world/usage.h"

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
    struct timer recovery, uncordon, removal;
};

/* Hears of each change just after it, but of `changing` just before. It may set alarms, but change nothing itself. */
struct observer {
    void *context;
    void (*changing)(void *context, int64_t now_us);
    void (*pod_changed)(void *context, const struct pod_instance *instance, enum pod_event event, int64_t now_us);
    void (*machine_changed)(void *context, const struct machine *machine, int64_t now_us);
    /* A controller wants this many more pods of its service. */
    void (*replicas_changed)(void *context, symbol service, int64_t change, int64_t now_us);
    /* All of a gang's pods are gone, or the run is over. */
    void (*gang_ended)(void *context, const struct gang_run *run);
    /* A hint, for prefetching: a pod may be about to come to the node or to leave it. */
    void (*expect)(void *context, const struct node *node);
    scheduler_work_listener *scheduler_worked;
};

/* Every attempt on pods of this name is explained to the watcher. */
struct explain_target {
    const char *namespace; /* NULL for any. */
    const char *name;
    attempt_listener *listener;
    void *context;
};

static inline bool explain_target_covers(const struct explain_target *target, const struct pod *pod)
{
    return target->name && strcmp(target->name, pod->name) == 0 &&
           (!target->namespace || strcmp(target->namespace, pod->spec->namespace) == 0);
}

struct world;

/* An empty world. Borrows the scenario. `target` may be NULL. */
struct world *world_create(const struct scenario *scenario, uint64_t seed, const struct explain_target *target);
void world_destroy(struct world *world);

void world_observe(struct world *world, struct observer observer);

/* Hands a listed pod to its controller before anyone hears of it. */
struct adopter {
    void *context;
    void (*adopt)(void *context, struct pod_instance *instance, const struct listed_pod *listed);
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
const struct usage *world_usage(const struct world *world);
/* What schedulers have locked and not used, as of the last instant. */
struct resources world_locked(const struct world *world);
int64_t world_now_us(const struct world *world);
const struct warnings *world_warnings(const struct world *world);

typedef LIST(struct logged_event) logged_event_list;
logged_event_list world_event_log(const struct world *world);
