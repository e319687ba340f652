/* What the workload controllers share. One keeps its pods in a set for each revision, hears of what happens to them,
 * and acts in its next sync. */
#pragma once

#include <inttypes.h>

#include "world/world.h"

struct pod_counts {
    int64_t existing, active, available;
};

struct pod_set {
    const struct revision *revision;
    int64_t desired; /* In a Deployment. */
    struct pod_counts counts;
    VEC(struct owned_pod *) members;
};

struct owned_pod {
    struct pod_instance *instance;
    struct controller *controller;
    struct pod_set *set;
    size_t index; /* In the set. */
    size_t slot;  /* For the controller's own use. */
    int64_t ready_since_us;
    bool is_available;
    bool has_failed; /* Its Job has counted it. */
    struct timer maturity;
    struct owned_pod *next_spare;
};

struct controller {
    const struct controller_spec *spec;
    const struct controller_type *type;
    struct workloads *workloads;
    struct world *world;
    const char *name;
    int64_t replicas;
    VEC(struct pod_set *) sets; /* The last is the current one. */
    struct pod_counts counts;
    uint64_t pods_made;
    struct timer sync;
    int64_t sync_us;
    /* A replacement inherits the count of the pod before it, so that a loop is noticed. */
    struct loop_guard disruptions;
    bool is_deleted;
    void *state; /* Starts as zeroes. */
};

/* Only `sync` is needed. Nothing but `start`, `sync` and `remove` may change the world. */
struct controller_type {
    size_t state_size;
    void (*adopt)(struct controller *controller, struct owned_pod *member);
    void (*start)(struct controller *controller); /* After adoption, before the first sync. */
    void (*sync)(struct controller *controller);
    /* Before the member is dropped, if its pod has ceased to exist. */
    void (*pod_changed)(struct controller *controller, struct owned_pod *member);
    void (*machine_changed)(struct controller *controller, const struct machine *machine);

    /* The workload is being deleted. Without this hook, only its pods are. */
    void (*remove)(struct controller *controller);
    void (*stop)(struct controller *controller);
};

extern const struct controller_type type_deployment, type_stateful_set, type_daemon_set, type_job, type_cron_job;

static inline struct pod_set *controller_current(const struct controller *controller)
{
    return vec_last(&controller->sets);
}

static inline bool member_is_active(const struct owned_pod *member)
{
    return member->instance->conditions & CONDITION_ACTIVE;
}

static inline bool member_is_outdated(const struct owned_pod *member)
{
    return member->set != controller_current(member->controller);
}

/* Nothing says that the pods of an inferred controller are in the middle of an update, even if their revisions differ.
 */
static inline bool controller_is_paused(const struct controller *controller)
{
    return controller->spec->rollout.paused ||
           (controller->spec->is_inferred && controller->sets.count == controller->spec->revisions.count);
}

/* Whether it is replacing outdated pods of its own accord. */
static inline bool controller_is_updating(const struct controller *controller)
{
    return controller->counts.active > controller_current(controller)->counts.active &&
           controller->spec->rollout.strategy != ROLLOUT_ON_DELETE && !controller_is_paused(controller);
}

void controller_add_set(struct controller *controller, const struct revision *revision);
/* Asks for a sync no later than this. */
void controller_wake(struct controller *controller, int64_t time_us);

struct owned_pod *member_add(struct controller *controller, struct pod_set *set, struct pod_instance *instance);
/* A pod that is yet to be submitted. Without a name it gets one from its revision's. */
struct owned_pod *member_create(struct controller *controller, struct pod_set *set, const char *name);
void member_submit(struct owned_pod *member);
/* The member may be gone at once. */
void member_delete(struct owned_pod *member);
void pod_set_delete_all(struct pod_set *set);

/* Creates or deletes pods until as many are active as are desired. */
void replica_set_sync(struct controller *controller, struct pod_set *set);

/* Whether the DaemonSet would put a pod on the node. */
bool daemon_set_wants(const struct controller *controller, const struct node *node);

/* For a CronJob: makes a Job begin, or begin anew under another name; ends it; and asks whether it has ended. */
void job_begin(struct controller *job);
void job_end(struct controller *job);
bool job_has_ended(const struct controller *job);
void job_report_to(struct controller *job, struct controller *cron_job);
