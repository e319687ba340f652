/* How the work of scheduling is divided, and how long it takes. docs/architectures.md describes the models. */
#pragma once

#include "model/labels.h"

enum architecture_kind {
    ARCHITECTURE_MONOLITHIC,
    ARCHITECTURE_SHARED_STATE,
    ARCHITECTURE_MESOS,
    ARCHITECTURE_YARN,
    ARCHITECTURE_POSEIDON,
    ARCHITECTURE_QUINCY,
};

/* Deciding on a job takes `per_job_us`, and `per_pod_us` more for each of its pods. */
struct decision_time {
    int64_t per_job_us, per_pod_us;
};

enum pod_kind { POD_BATCH, POD_SERVICE, POD_OF_ANY_KIND };

/* Selects the pods that a scheduler takes. An empty list, or the null selector, rules nothing out. */
struct pod_matcher {
    symbol_list namespaces, scheduler_names;
    struct selector labels;
    int32_t min_priority, max_priority;
    enum pod_kind kind;
};

/* One entry of the scenario's `schedulers`: a path through the monolithic scheduler, a shared-state scheduler, a
 * Mesos framework or a YARN queue. */
struct scheduler_spec {
    const char *name;
    size_t
        group_size; /* An entry with a `count` becomes this many consecutive specs, which share its pods job by job. */
    struct pod_matcher takes;
    struct decision_time time;
    /* For Mesos: the framework's weight, and whether it keeps its offers until a whole job fits. */
    double weight;
    bool hoards;
    /* For YARN: the queue's guaranteed and maximum shares of the cluster. */
    double guaranteed_share, max_share;
};

struct shared_state_rules {
    bool compares_versions, is_all_or_nothing;
    int64_t retry_us;
};

struct mesos_rules {
    int64_t refusal_us, offer_timeout_us;
    bool offers_all;
};

struct yarn_rules {
    size_t max_grants, max_off_rack; /* The limits for one heartbeat. */
    /* How many heartbeats a job passes up before it accepts the rack, and how many more before it accepts any node.
     * If `rack_delay` is negative, the delay before any node is derived from the job's size. */
    int64_t node_delay, rack_delay;
    bool compares_dominant_shares;
};

struct flow_rules {
    bool weighs_usage, migrates;
};

/* A zeroed struct describes kube-scheduler. */
struct architecture {
    enum architecture_kind kind;
    LIST(struct scheduler_spec) schedulers; /* Empty for a monolith that takes every pod and decides instantly. */
    /* The time between Mesos' allocations, a node's heartbeats, or flow rounds. */
    int64_t interval_us;
    struct shared_state_rules shared_state;
    struct mesos_rules mesos;
    struct yarn_rules yarn;
    struct flow_rules flow;
};

/* Whether only one decision is made at a time, even if there are several schedulers. */
static inline bool architecture_is_central(const struct architecture *architecture)
{
    return architecture->kind != ARCHITECTURE_SHARED_STATE && architecture->kind != ARCHITECTURE_MESOS;
}

static inline bool architecture_is_flow(const struct architecture *architecture)
{
    return architecture->kind == ARCHITECTURE_POSEIDON || architecture->kind == ARCHITECTURE_QUINCY;
}

/* Whether there is just one scheduler, which decides instantly, and so behaves exactly like kube-scheduler. */
static inline bool architecture_is_plain(const struct architecture *architecture)
{
    const struct scheduler_spec *first = architecture->schedulers.items;
    return architecture->kind <= ARCHITECTURE_SHARED_STATE && architecture->schedulers.count <= 1 &&
           (!architecture->schedulers.count || (!first->time.per_job_us && !first->time.per_pod_us));
}

/* Whether a pod that fits nowhere may preempt, and then waits in kube-scheduler's queue. In the other architectures
 * it stays in its job queue. */
static inline bool architecture_preempts(const struct architecture *architecture)
{
    return architecture->kind == ARCHITECTURE_MONOLITHIC || architecture->kind == ARCHITECTURE_SHARED_STATE;
}
