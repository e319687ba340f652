/* A workload controller as the input describes it. */
#pragma once

#include "model/cron.h"
#include "model/demand_curve.h"
#include "model/int_or_percent.h"
#include "model/pod_autoscaler.h"
#include "model/pod_spec.h"

enum { REPLICA_LIMIT = 1000000 };

/* A lone ReplicaSet or a ReplicationController is a Deployment that never rolls. */
enum controller_kind {
    CONTROLLER_DEPLOYMENT,
    CONTROLLER_STATEFUL_SET,
    CONTROLLER_DAEMON_SET,
    CONTROLLER_JOB,
    CONTROLLER_CRON_JOB
};

enum { AS_MANY_AS_FOUND = -1, NO_COMPLETIONS = -1 };

/* One version of a workload's pods. */
struct revision {
    const struct pod_spec *spec;
    struct pod_requests requests;
    symbol name;      /* Pods' names begin with it. */
    int32_t replicas; /* Of a Deployment's ReplicaSet at time zero, or AS_MANY_AS_FOUND. */
};

enum rollout_strategy { ROLLOUT_ROLLING, ROLLOUT_RECREATE, ROLLOUT_ON_DELETE };

struct rollout {
    enum rollout_strategy strategy;
    struct int_or_percent surge, unavailable;
    int32_t partition;
    int64_t min_ready_us;
    bool paused;
};

struct job_spec {
    int32_t parallelism, completions, succeeded, backoff_limit;
    int64_t deadline_us;
    bool ignores_disruption, waits_for_termination;
    LIST(int64_t) durations_us; /* Each pod draws one. Without any it runs to the end. */
    bool durations_are_drawn;   /* From finished pods, for want of a stated one. */
};

enum concurrency { CONCURRENCY_ALLOW, CONCURRENCY_FORBID, CONCURRENCY_REPLACE };

struct cron_spec {
    struct cron schedule;
    enum concurrency concurrency;
    int64_t starting_deadline_us;
    bool suspended;
    symbol_list running_jobs; /* The `workload` of each of its Jobs that are there at time zero. */
};

struct controller_spec {
    enum controller_kind kind;
    symbol kind_name, namespace, name;
    symbol workload; /* NAMESPACE/KIND/NAME */
    bool is_dumped;
    bool is_inferred; /* Known only from its pods. */
    int32_t replicas; /* Or AS_MANY_AS_FOUND. */
    int64_t startup_us;
    LIST(struct revision) revisions; /* The last is the current one. */
    struct rollout rollout;
    const struct pod_autoscaler *autoscaler; /* Or NULL. */
    demand_curves demand;

    bool in_order; /* A StatefulSet's, like the next. */
    int32_t first_ordinal;

    bool spares_recorded_nodes; /* A DaemonSet's, like the next. */
    symbol_list only_nodes;     /* If there are any, it runs on those and their copies alone. */

    struct job_spec job;
    struct cron_spec cron;
    struct where where;
};

/* All but the revisions. `object` is NULL for the defaults of a controller that is inferred. */
struct controller_spec controller_spec_read(struct read_context *in, const struct doc *object, symbol kind,
                                            symbol namespace, symbol name);

static inline const struct revision *controller_spec_current(const struct controller_spec *spec)
{
    return &spec->revisions.items[spec->revisions.count - 1];
}

static inline bool controller_has_replicas(const struct controller_spec *spec)
{
    return spec->kind <= CONTROLLER_STATEFUL_SET;
}

/* How many pods it will run at once that are not among the input's. */
static inline int32_t controller_spec_new_pods(const struct controller_spec *spec)
{
    return spec->is_dumped ? 0 : MAX(controller_has_replicas(spec) ? spec->replicas : spec->job.parallelism, 0);
}

/* The label that tells its revisions apart. */
static inline const char *controller_revision_label(const struct controller_spec *spec)
{
    return spec->kind == CONTROLLER_DEPLOYMENT ? LABEL_TEMPLATE_HASH : LABEL_REVISION_HASH;
}

/* Letters as Kubernetes puts them in the names that it makes up. */
struct name_suffix {
    char text[11];
};
struct name_suffix name_suffix_of(uint64_t number, size_t length);

/* Whether a DaemonSet's pods belong on a node like this. */
bool daemon_set_suits(const struct controller_spec *daemons, const struct node_spec *node);
