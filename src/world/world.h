/* The world holds a run's pods and nodes over time. It applies events, lets the scheduler work, commits what the
 * scheduler proposes, and runs the scenario's modules.
 *
 * Its inside is private to this folder. This header has its lifecycle, its timers and its observers. The API for pods
 * is in world/pods.h, and that for nodes in world/nodes.h. */
#pragma once

#include "architectures/scheduling.h"
#include "world/gangs.h"
#include "world/logged_event.h"
#include "world/module.h"
#include "world/nodes.h"
#include "world/pods.h"
#include "world/scenario.h"
#include "world/usage.h"

/* An observer hears of each change just after it happens. It may set timers, but must not change the world itself.
 * Hooks that it does not need stay NULL. */
struct observer {
    void *context;
    /* Called just before any change. */
    void (*changing)(void *context, int64_t now_us);
    void (*pod_changed)(void *context, const struct pod_instance *instance, enum pod_event event, int64_t now_us);
    void (*machine_changed)(void *context, const struct machine *machine, int64_t now_us);
    /* A controller wants `change` more replicas of this service. */
    void (*replicas_changed)(void *context, symbol service, int64_t change, int64_t now_us);
    /* All of a gang's pods are gone, or the run is over. */
    void (*gang_ended)(void *context, const struct gang_run *run);
    /* A hint for prefetching: a pod may be about to come to the node, or to leave it. */
    void (*prefetch)(void *context, const struct node *node);
    scheduler_work_listener *scheduler_worked;
    /* The run is over. Next, each pod that is left is reported as ended, with the outcome running or pending. */
    void (*finishing)(void *context);
};

/* Asks for an explanation of every scheduling attempt on the pods of this name. */
struct explain_target {
    const char *namespace; /* NULL matches any namespace. */
    const char *name;
    attempt_listener *listener;
    void *context;
};

static inline bool explain_target_covers(const struct explain_target *target, const struct pod *pod)
{
    return target->name && strcmp(target->name, pod->name) == 0 &&
           (!target->namespace || strcmp(target->namespace, pod->spec->namespace) == 0);
}

/* The lifecycle is create, observe, start, step until that returns false, finish, destroy. */

/* Returns an empty world. It borrows the scenario. `target` may be NULL. */
struct world *world_create(const struct scenario *scenario, uint64_t seed, const struct explain_target *target);
void world_observe(struct world *world, struct observer observer);
/* Adds the nodes and pods of time zero, and starts the modules. The scheduler does not run yet. */
void world_start(struct world *world);
/* Plays the next instant. Returns false once nothing is left that could change the outcome, the time is up, or there is
 * an error. */
bool world_step(struct world *world);
/* Is set if the input took the run past a limit. The world's state then means nothing. */
const struct error *world_error(const struct world *world);
/* Lets the modules finish, and ends every pod that is left. A caller that wants no results may leave this out. */
void world_finish(struct world *world);
bool world_is_finished(const struct world *world);
void world_destroy(struct world *world);

const struct scenario *world_scenario(const struct world *world);
uint64_t world_seed(const struct world *world);
int64_t world_now_us(const struct world *world);
/* Whether this instant's timers have all fired, so that a change now comes from the scheduler. */
bool world_is_scheduling(const struct world *world);
/* The scheduler's view of the cluster. */
const struct cluster *world_cluster(const struct world *world);
const struct gangs *world_gangs(const struct world *world);
const struct usage *world_usage(const struct world *world);
/* What an architecture's schedulers have locked and not used, as of the last instant. */
struct resources world_locked(const struct world *world);
/* The architecture that is running, or NULL if one scheduler works alone and takes no time. */
struct scheduling *world_scheduling(const struct world *world);

/* Memory that lasts until the world is destroyed. */
struct arena *world_arena(struct world *world);
/* Returns a symbol for a text that the input may never have used. */
symbol world_intern(const struct world *world, const char *text);
/* Returns the state of a module in this run, or NULL if the module does not run. */
void *world_module_state(const struct world *world, const struct module *module);

/* Replaces whatever the timer was set for. TIME_NEVER only cancels it. */
void world_set_timer(struct world *world, struct timer *timer, int64_t time_us, enum event_kind kind,
                     timer_handler *fire);

/* Adds the object, or replaces the one of the same kind and name, as `kubectl apply` would. Returns false if neither
 * the world nor a module handles the kind. */
bool world_apply_object(struct world *world, struct object object);
/* Deletes the object of the same kind and name, if there is one. Returns false if nobody handles the kind. */
bool world_delete_object(struct world *world, struct object object);

/* Replaces the objects that scheduling only consults: Services, PodGroups, Queues, ElasticQuotas and storage. `objects`
 * must last as long as the world. */
void world_replace_supporting(struct world *world, const struct objects *objects);

/* For the budgets module: replaces the PodDisruptionBudgets that the scheduler sees. */
void world_set_budgets(struct world *world, budget_list budgets);

/* Tells the observers that a controller wants `change` more replicas of the service. */
void world_note_replicas(struct world *world, symbol service, int64_t change);
/* Call this for an event that could break an endless loop: one that comes from the input, or from chance. See
 * base/loop_guard.h. */
void world_note_progress(struct world *world);
const struct progress *world_progress(const struct world *world);

/* The warnings that the run gives the user. */
struct warnings *world_warnings(struct world *world);
/* Adds a row to the results' events. It fills in the time, and copies the detail. */
void world_log(struct world *world, struct logged_event event);
typedef LIST(struct logged_event) logged_event_list;
logged_event_list world_event_log(const struct world *world);
