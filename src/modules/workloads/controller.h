/* What the workload controllers share. A controller keeps its pods in one set for each revision. It hears of what
 * happens to them, and acts on that in its next sync. */
#pragma once

#include <inttypes.h>

#include "modules/workloads/creation.h"

struct pod_counts {
    int64_t existing, active, available;
};

/* A controller's pods of one revision. In a Deployment, this is a ReplicaSet. */
struct pod_set {
    const struct revision *revision;
    int64_t desired; /* Only a Deployment uses this. */
    struct pod_counts counts;
    VEC(struct owned_pod *) pods;
    bool exists;                 /* The API server has its ReplicaSet, if it needs one. */
    enum readiness readiness;    /* That of its new pods, which are broken if all its dumped pods are. */
    struct work_item *work_item; /* NULL until the API server refuses a pod. */
};

/* A controller's record of one of its pods. */
struct owned_pod {
    struct pod_instance *instance;
    struct controller *controller;
    struct pod_set *set;
    size_t index; /* In the set's list of pods. */
    size_t slot;  /* The index of its node in a DaemonSet, of its ordinal in a StatefulSet, or of its completion in a
                     Job. */
    int64_t ready_since_us;
    bool is_available;
    bool has_failed;        /* Its Job has counted it as failed. */
    struct timer min_ready; /* Fires when the pod has been Ready for minReadySeconds. */
    struct owned_pod *next_free;
};

struct controller {
    const struct controller_spec *spec;
    const struct controller_type *type;
    struct workloads *workloads;
    struct world *world;
    const char *name;
    int64_t replicas;
    VEC(struct pod_set *) sets; /* The last set has the current revision. */
    struct pod_counts counts;
    uint64_t changes; /* Rises with each change to its spec, its replicas or one of its pods. */
    uint64_t pods_made;
    struct timer sync;
    int64_t sync_us;
    /* A new pod inherits this count of disruptions from the pods before it, so that an endless loop is noticed. */
    struct loop_guard disruptions;
    struct creation creation;
    bool is_deleted;
    void *state; /* The type's own state, which starts as zeroes. */
};

/* The hooks of one kind of controller. Only `sync` is required. Only `start`, `sync` and `remove` may change the
 * world. */
struct controller_type {
    size_t state_size;
    /* The controller has been given a pod of the input. */
    void (*adopt)(struct controller *controller, struct owned_pod *owned);
    void (*start)(struct controller *controller); /* After adoption, before the first sync. */
    void (*sync)(struct controller *controller);
    /* If the pod has ceased to exist, this is called before its record is dropped. */
    void (*pod_changed)(struct controller *controller, struct owned_pod *owned);
    void (*machine_changed)(struct controller *controller, const struct machine *machine);

    /* The workload is being deleted. Its pods are deleted afterwards, with or without this hook. */
    void (*remove)(struct controller *controller);
    void (*finish)(struct controller *controller); /* At the end of the run, for warnings. */
    void (*stop)(struct controller *controller);
};

extern const struct controller_type type_deployment, type_stateful_set, type_daemon_set, type_job, type_cron_job;

static inline struct pod_set *controller_current(const struct controller *controller)
{
    return vec_last(&controller->sets);
}

static inline bool owned_pod_is_active(const struct owned_pod *owned)
{
    return owned->instance->conditions & CONDITION_ACTIVE;
}

static inline bool owned_pod_is_outdated(const struct owned_pod *owned)
{
    return owned->set != controller_current(owned->controller);
}

/* A controller that is inferred from its pods counts as paused until it gets a new revision. Its pods' revisions may
 * differ, but nothing says that they are in the middle of an update. */
static inline bool controller_is_paused(const struct controller *controller)
{
    return controller->spec->rollout.paused ||
           (controller->spec->is_inferred && controller->sets.count == controller->spec->revisions.count);
}

/* Whether the controller has outdated pods, and replaces them of its own accord. */
static inline bool controller_is_updating(const struct controller *controller)
{
    return controller->counts.active > controller_current(controller)->counts.active &&
           controller->spec->rollout.strategy != ROLLOUT_ON_DELETE && !controller_is_paused(controller);
}

/* Adds an empty set, whose revision becomes the current one. */
void controller_add_set(struct controller *controller, const struct revision *revision);
/* Asks for a sync at this time or earlier. */
void controller_wake(struct controller *controller, int64_t time_us);

/* Makes the controller the owner of an existing pod. */
struct owned_pod *owned_pod_add(struct controller *controller, struct pod_set *set, struct pod_instance *instance);
/* Creates a pod, which the caller then submits. If `name` is NULL, a name is generated. */
struct owned_pod *owned_pod_create(struct controller *controller, struct pod_set *set, const char *name);
void owned_pod_submit(struct owned_pod *owned);
/* Deletes the pod. Its record may be gone as soon as this returns. */
void owned_pod_delete(struct owned_pod *owned);
void pod_set_delete_all(struct pod_set *set);

/* Creates or deletes pods until as many are active as are desired. */
void replica_set_sync(struct controller *controller, struct pod_set *set);

/* Whether the DaemonSet would put a pod on the node. */
bool daemon_set_wants(const struct controller *controller, const struct node *node);

/* Starts or ends Jobs until the CronJob has this many. An ended Job's pods are gone at once. A Job that still has a
 * pod waiting is not ended. */
void cron_job_hold(struct controller *controller, int64_t jobs);

/* These are for CronJobs. This one starts a Job, or starts an ended Job again under a new name. */
void job_begin(struct controller *job);
/* Ends the Job, and deletes its active pods. */
void job_end(struct controller *job);
bool job_has_ended(const struct controller *job);
/* Makes the Job wake the CronJob when it ends. */
void job_report_to(struct controller *job, struct controller *cron_job);
