/* A workload controller as the input describes it. */
#pragma once

#include "model/cron.h"
#include "model/demand_curve.h"
#include "model/index_ranges.h"
#include "model/int_or_percent.h"
#include "model/pod_autoscaler.h"
#include "model/pod_spec.h"

/* CRON_RUN_LIMIT is for the Jobs that one CronJob has at one peak. */
enum { REPLICA_LIMIT = 1000000, CRON_RUN_LIMIT = 10000 };

/* A ReplicaSet without a Deployment, or a ReplicationController, is treated as a Deployment that never rolls out. */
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
    symbol name;      /* The names of its pods begin with this. */
    int32_t replicas; /* For a Deployment: the size of this ReplicaSet at time zero, or AS_MANY_AS_FOUND. */
};

enum rollout_strategy { ROLLOUT_ROLLING, ROLLOUT_RECREATE, ROLLOUT_ON_DELETE };

struct rollout {
    enum rollout_strategy strategy;
    struct int_or_percent surge, unavailable;
    int32_t partition;
    int64_t min_ready_us;
    bool paused;
};

/* What a podFailurePolicy does about a failed pod. */
enum failure_action { FAILURE_COUNT, FAILURE_IGNORE, FAILURE_FAIL_INDEX, FAILURE_FAIL_JOB };

/* A rule of a successPolicy. It is met once `count` of its indexes have succeeded. */
struct success_rule {
    index_ranges indexes; /* Empty if any index will do. */
    int64_t count;
};

struct job_spec {
    int32_t parallelism, completions, succeeded, failed, backoff_limit;
    int64_t deadline_us, ttl_us;
    enum failure_action on_disruption; /* For a pod that fails with the condition DisruptionTarget. */
    bool waits_for_termination, is_suspended;

    /* For an Indexed Job. */
    bool has_limit_per_index;
    int32_t backoff_limit_per_index, max_failed_indexes;
    LIST(struct success_rule) success_rules;
    index_ranges completed_indexes, failed_indexes;
    /* Each pod draws its run time from these. If there are none, it runs until the simulation ends. */
    LIST(int64_t) durations_us;
    bool durations_are_drawn;   /* No run time was stated, so they were taken from the dump. */
    bool durations_are_guessed; /* They are those of other Jobs' pods, or a default. */
};

/* Whether it matters which index each pod has. Otherwise an Indexed Job runs as any other does. */
static inline bool job_spec_needs_indexes(const struct job_spec *job)
{
    return job->has_limit_per_index || job->success_rules.count;
}

static inline int64_t job_pods_at_once(const struct job_spec *job)
{
    return job->completions == NO_COMPLETIONS ? job->parallelism : MIN(job->parallelism, job->completions);
}

/* Returns how many pods the Job runs one after another. */
static inline int64_t job_waves(const struct job_spec *job)
{
    return job->parallelism && job->completions > 0 ? (job->completions - 1) / job->parallelism + 1 : 1;
}

enum concurrency { CONCURRENCY_ALLOW, CONCURRENCY_FORBID, CONCURRENCY_REPLACE };

struct cron_spec {
    struct cron schedule;
    enum concurrency concurrency;
    int64_t starting_deadline_us;
    bool suspended;
    symbol_list running_jobs; /* The `workload` of each of its Jobs that are there at time zero. */
};

/* What an applied manifest has done to the workload. With APPLIED_ROLLOUT, its last revision is the manifest's. */
enum applied_as { NOT_APPLIED, APPLIED_NEW, APPLIED_UPDATE, APPLIED_ROLLOUT };

struct controller_spec {
    enum controller_kind kind;
    symbol kind_name, namespace, name;
    symbol workload; /* NAMESPACE/KIND/NAME */
    /* It already exists in the cluster, so its pods are in the input. A manifest that is yet to be applied has no
     * uid, and is not dumped. */
    bool is_dumped;
    enum applied_as applied_as;
    symbol custom_owner;      /* The NAMESPACE/KIND/NAME of the custom resource that owns it, or NULL. */
    bool is_inferred;         /* The input lacks the object, which is known only from its pods. */
    int32_t replicas;         /* AS_MANY_AS_FOUND means as many as it has pods in the input. */
    int32_t replicas_applied; /* By how much applied manifests have raised the replicas of the cluster's workload. */
    bool omits_replicas; /* The object does not state them, so applying it leaves a running workload at its size. */
    int64_t startup_us;
    LIST(struct revision) revisions; /* The last is the current one. */
    struct rollout rollout;
    const struct pod_autoscaler *autoscaler; /* NULL if it has none. */
    demand_curves demand;
    /* Without a `demand`: the constant demand that its autoscaler's status shows. */
    LIST(struct observed_demand) observed_demand;
    /* How many replicas would just meet its autoscaler's targets at the peak of today's demand; 0 without a demand. */
    double replicas_needed;

    /* For a StatefulSet: whether podManagementPolicy is OrderedReady, and the value of ordinals.start. */
    bool in_order;
    int32_t first_ordinal;

    /* For a DaemonSet: it makes no pods on nodes whose DaemonSet pods come from a recording. */
    bool skips_recorded_nodes;
    /* For a DaemonSet: if this is not empty, it runs only on these nodes and on copies of them. */
    symbol_list only_nodes;

    struct job_spec job;
    struct cron_spec cron;
    struct where where;
};

/* Reads everything but the revisions. For a controller that is inferred from its pods, pass NULL as `object` to get
 * the defaults. */
struct controller_spec controller_spec_read(struct read_context *in, const struct doc *object, symbol kind,
                                            symbol namespace, symbol name);

/* Returns the NAMESPACE/KIND/NAME of the object's owner if that is a custom resource, and otherwise NULL. */
symbol custom_owner_of(struct read_context *in, const struct doc *object);

static inline const struct revision *controller_spec_current(const struct controller_spec *spec)
{
    return &spec->revisions.items[spec->revisions.count - 1];
}

/* Makes `revision` the current one. It follows the earlier ones if the workload `rolls` to it, and otherwise takes the
 * place of the last. */
void controller_spec_revise(struct arena *arena, struct controller_spec *spec, struct revision revision, bool rolls);

static inline bool controller_has_replicas(const struct controller_spec *spec)
{
    return spec->kind <= CONTROLLER_STATEFUL_SET;
}

static inline bool controller_has_demand(const struct controller_spec *spec)
{
    return spec->demand.count || spec->observed_demand.count;
}

/* How many pods the controller will run at once that are not already in the input. */
static inline int32_t controller_spec_new_pods(const struct controller_spec *spec)
{
    return spec->is_dumped ? 0 : MAX(controller_has_replicas(spec) ? spec->replicas : spec->job.parallelism, 0);
}

/* The label that tells the pods of the controller's revisions apart. */
static inline const char *controller_revision_label(const struct controller_spec *spec)
{
    return spec->kind == CONTROLLER_DEPLOYMENT ? LABEL_TEMPLATE_HASH : LABEL_REVISION_HASH;
}

/* A suffix of up to 10 characters, in the alphabet that Kubernetes uses for generated names. */
struct name_suffix {
    char text[11];
};
struct name_suffix name_suffix_of(uint64_t number, size_t length);

/* Whether the DaemonSet should have a pod on this node, going by `only_nodes`, nodeName, node affinity and taints. */
bool daemon_set_should_run_on(const struct controller_spec *daemons, const struct node_spec *node);
