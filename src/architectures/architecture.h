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

struct decision_time {
    int64_t per_job_us, per_pod_us;
};

enum pod_kind { POD_BATCH, POD_SERVICE, POD_OF_ANY_KIND };

/* An empty list, and the null selector, rule nothing out. */
struct pod_choice {
    symbol_list namespaces, scheduler_names;
    struct selector labels;
    int32_t least_priority, greatest_priority;
    enum pod_kind kind;
};

/* A path of the monolith, a shared-state scheduler, a Mesos framework or a YARN queue. */
struct scheduler_spec {
    const char *name;
    size_t alike; /* So many, from this one on, share its pods job by job. */
    struct pod_choice takes;
    struct decision_time time;
    double weight;
    bool hoards;
    double guaranteed_share, greatest_share;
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
    size_t most_grants, most_off_rack; /* In one heartbeat. */
    int64_t node_delay, rack_delay;    /* In heartbeats. The second is negative if it follows from the job. */
    bool compares_dominant_shares;
};

struct flow_rules {
    bool weighs_usage, migrates;
};

/* All zero is kube-scheduler's. */
struct architecture {
    enum architecture_kind kind;
    LIST(struct scheduler_spec) schedulers; /* Empty for a monolith that takes every pod, and no time. */
    int64_t interval_us;                    /* Between allocations, heartbeats or rounds. */
    struct shared_state_rules shared_state;
    struct mesos_rules mesos;
    struct yarn_rules yarn;
    struct flow_rules flow;
};

/* Whether one decision is made at a time, whichever scheduler's pods it is about. */
static inline bool architecture_is_central(const struct architecture *architecture)
{
    return architecture->kind != ARCHITECTURE_SHARED_STATE && architecture->kind != ARCHITECTURE_MESOS;
}

static inline bool architecture_is_flow(const struct architecture *architecture)
{
    return architecture->kind == ARCHITECTURE_POSEIDON || architecture->kind == ARCHITECTURE_QUINCY;
}

/* Whether it is one scheduler that takes no time, and so cannot be told from kube-scheduler. */
static inline bool architecture_is_plain(const struct architecture *architecture)
{
    const struct scheduler_spec *first = architecture->schedulers.items;
    return architecture->kind <= ARCHITECTURE_SHARED_STATE && architecture->schedulers.count <= 1 &&
           (!architecture->schedulers.count || (!first->time.per_job_us && !first->time.per_pod_us));
}

/* Whether a pod that finds no place may preempt, and waits in kube-scheduler's queue. If not, it stays in line. */
static inline bool architecture_preempts(const struct architecture *architecture)
{
    return architecture->kind == ARCHITECTURE_MONOLITHIC || architecture->kind == ARCHITECTURE_SHARED_STATE;
}
