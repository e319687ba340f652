/* Reads Deployments, StatefulSets, DaemonSets, Jobs and CronJobs, with the API server's defaults. */
#include "model/controller_spec.h"

#include "base/clock.h"
#include "text/field.h"

static int32_t read_count(struct read_context *in, const struct doc *value, int32_t fallback)
{
    return (int32_t)field_integer(value, fallback, 0, INT32_MAX, in->err);
}

static int32_t read_replicas(struct read_context *in, const struct doc *value)
{
    int32_t replicas = read_count(in, value, 1);
    if (replicas > REPLICA_LIMIT)
        error_at(in->err, value->where, "use fewer, larger pods", "%s is past the limit of %d", value->key,
                 REPLICA_LIMIT);
    return replicas;
}

static int64_t read_seconds_us(struct read_context *in, const struct doc *value, int64_t fallback_us)
{
    return value ? field_integer(value, 0, 0, TIME_LIMIT_US / SECOND_US, in->err) * SECOND_US : fallback_us;
}

static struct rollout read_rollout(struct read_context *in, const struct doc *spec, enum controller_kind kind)
{
    static const struct int_or_percent quarter = {true, true, 25};
    bool is_deployment = kind == CONTROLLER_DEPLOYMENT;
    const struct doc *strategy = field_strict_map(doc_get(spec, is_deployment ? "strategy" : "updateStrategy"),
                                                  NAMES("type", "rollingUpdate"), in->err);
    const struct doc *rolling =
        field_strict_map(doc_get(strategy, "rollingUpdate"), NAMES("maxSurge", "maxUnavailable", "partition"), in->err);
    return (struct rollout){
        .strategy = (enum rollout_strategy)field_choice(doc_get(strategy, "type"), ROLLOUT_ROLLING,
                                                        NAMES("RollingUpdate", "Recreate", "OnDelete"), in->err),
        .surge = int_or_percent_read(doc_get(rolling, "maxSurge"), is_deployment ? quarter : (struct int_or_percent){0},
                                     in->err),
        .unavailable = int_or_percent_read(doc_get(rolling, "maxUnavailable"),
                                           is_deployment ? quarter : (struct int_or_percent){true, false, 1}, in->err),
        .partition = read_count(in, doc_get(rolling, "partition"), 0),
        .min_ready_us = read_seconds_us(in, doc_get(spec, "minReadySeconds"), 0),
        .paused = field_bool(doc_get(spec, "paused"), false, in->err),
    };
}

/* What a Job's podFailurePolicy does about a failed pod that has the condition DisruptionTarget. */
static enum failure_action read_disruption_action(struct read_context *in, const struct doc *policy)
{
    DOC_EACH (rule, doc_get(policy, "rules"))
        DOC_EACH (condition, doc_get(rule, "onPodConditions"))
            if (doc_text_is(condition, "type", "DisruptionTarget"))
                return (enum failure_action)field_choice(doc_get(rule, "action"), FAILURE_COUNT,
                                                         NAMES("Count", "Ignore", "FailIndex", "FailJob"), in->err);
    return FAILURE_COUNT;
}

static struct success_rule read_success_rule(struct read_context *in, const struct doc *doc)
{
    index_ranges indexes = index_ranges_read(in, doc_get(doc, "succeededIndexes"));
    int64_t count = field_integer(doc_get(doc, "succeededCount"), 0, 0, INT32_MAX, in->err);
    if (!count && !indexes.count)
        error_at(in->err, doc->where, "give it succeededIndexes, a succeededCount above 0, or both",
                 "the rule of the successPolicy asks for nothing");
    return (struct success_rule){indexes, count ? count : index_ranges_size(indexes)};
}

static void read_indexed_job(struct read_context *in, struct job_spec *job, const struct doc *spec,
                             const struct doc *status)
{
    job->has_limit_per_index = doc_get(spec, "backoffLimitPerIndex") != NULL;
    job->backoff_limit_per_index = read_count(in, doc_get(spec, "backoffLimitPerIndex"), 0);
    job->max_failed_indexes = read_count(in, doc_get(spec, "maxFailedIndexes"), INT32_MAX);
    READ_LIST(in, struct success_rule, job->success_rules, rule, doc_at(spec, "successPolicy.rules"),
              read_success_rule(in, rule));
    if (job_spec_needs_indexes(job) && job->completions == NO_COMPLETIONS)
        error_at(in->err, spec->where, "add completions, and completionMode: Indexed", "a Job with a %s needs indexes",
                 job->has_limit_per_index ? "backoffLimitPerIndex" : "successPolicy");
    job->completed_indexes = index_ranges_read(in, doc_get(status, "completedIndexes"));
    job->failed_indexes = index_ranges_read(in, doc_get(status, "failedIndexes"));
}

static struct job_spec read_job(struct read_context *in, const struct doc *spec, const struct doc *status)
{
    const struct doc *policy = doc_get(spec, "podFailurePolicy");
    struct job_spec job = {
        .parallelism = read_replicas(in, doc_get(spec, "parallelism")),
        .completions = doc_get(spec, "parallelism") && !doc_get(spec, "completions")
                           ? NO_COMPLETIONS
                           : read_replicas(in, doc_get(spec, "completions")),
        .succeeded = read_count(in, doc_get(status, "succeeded"), 0),
        .failed = read_count(in, doc_get(status, "failed"), 0),
        .backoff_limit =
            read_count(in, doc_get(spec, "backoffLimit"), doc_get(spec, "backoffLimitPerIndex") ? INT32_MAX : 6),
        .deadline_us = read_seconds_us(in, doc_get(spec, "activeDeadlineSeconds"), TIME_NEVER),
        .ttl_us = read_seconds_us(in, doc_get(spec, "ttlSecondsAfterFinished"), TIME_NEVER),
        .on_disruption = read_disruption_action(in, policy),
        .is_suspended = field_bool(doc_get(spec, "suspend"), false, in->err),
        .waits_for_termination = field_choice(doc_get(spec, "podReplacementPolicy"), policy != NULL,
                                              NAMES("TerminatingOrFailed", "Failed"), in->err),
    };
    if (job.is_suspended)
        job.parallelism = 0;
    read_indexed_job(in, &job, spec, status);
    return job;
}

static struct cron_spec read_cron(struct read_context *in, const struct doc *spec)
{
    return (struct cron_spec){
        .schedule = cron_read(in, field_required(spec, "schedule", in->err), doc_get(spec, "timeZone")),
        .concurrency = (enum concurrency)field_choice(doc_get(spec, "concurrencyPolicy"), CONCURRENCY_ALLOW,
                                                      NAMES("Allow", "Forbid", "Replace"), in->err),
        .starting_deadline_us = read_seconds_us(in, doc_get(spec, "startingDeadlineSeconds"), TIME_NEVER),
        .suspended = field_bool(doc_get(spec, "suspend"), false, in->err),
    };
}

static enum controller_kind kind_called(const char *name)
{
    static const char *const names[] = {"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"};
    enum controller_kind kind = CONTROLLER_CRON_JOB;
    while (kind && strcmp(names[kind], name) != 0)
        kind--;
    return kind;
}

struct controller_spec controller_spec_read(struct read_context *in, const struct doc *object, symbol kind,
                                            symbol namespace, symbol name)
{
    const struct doc *spec = doc_get(object, "spec");
    struct controller_spec controller = {
        .kind = kind_called(kind),
        .kind_name = kind,
        .namespace = namespace,
        .name = name,
        .workload = workload_symbol(in->catalog, namespace, kind, name),
        .is_dumped = !object || doc_at(object, "metadata.uid"),
        .custom_owner = custom_owner_of(in, object),
        .is_inferred = !object,
        .replicas = object ? read_replicas(in, doc_get(spec, "replicas")) : AS_MANY_AS_FOUND,
        .omits_replicas = !doc_get(spec, "replicas"),
        .rollout = read_rollout(in, spec, kind_called(kind)),
        .in_order = !field_choice(doc_get(spec, "podManagementPolicy"), 0, NAMES("OrderedReady", "Parallel"), in->err),
        .first_ordinal = read_count(in, doc_at(spec, "ordinals.start"), 0),
        .where = object ? object->where : (struct where){0},
    };
    refuse_misspelt_keys(
        spec, NAMES("replicas", "parallelism", "completions", "strategy", "schedule", "volumeClaimTemplates"),
        NAMES("template"), in->err);
    if (controller.kind == CONTROLLER_JOB)
        controller.job = read_job(in, spec, doc_get(object, "status"));
    if (controller.kind == CONTROLLER_CRON_JOB) {
        controller.job = read_job(in, doc_at(spec, "jobTemplate.spec"), NULL);
        controller.cron = read_cron(in, spec);
    }
    return controller;
}

symbol custom_owner_of(struct read_context *in, const struct doc *object)
{
    const struct doc *owner = controller_of(in, object);
    const char *kind = doc_text_at(owner, "kind");
    return owner && !g_strv_contains(NAMES("Deployment", "CronJob"), kind)
               ? workload_symbol(in->catalog, read_namespace(in, object), kind, doc_text_at(owner, "name"))
               : NULL;
}

void controller_spec_revise(struct arena *arena, struct controller_spec *spec, struct revision revision, bool rolls)
{
    size_t kept = spec->revisions.count - !rolls;
    struct revision *revisions = arena_new(arena, struct revision, kept + 1);
    memcpy(revisions, spec->revisions.items, kept * sizeof *revisions);
    revisions[kept] = revision;
    revisions[kept].replicas = rolls ? AS_MANY_AS_FOUND : controller_spec_current(spec)->replicas;
    spec->revisions.items = revisions;
    spec->revisions.count = kept + 1;
}

struct name_suffix name_suffix_of(uint64_t number, size_t length)
{
    static const char letters[] = "bcdfghjklmnpqrstvwxz2456789";
    struct name_suffix suffix = {""};
    for (size_t i = 0; i < length; i++, number /= sizeof letters - 1)
        suffix.text[i] = letters[number % (sizeof letters - 1)];
    return suffix;
}

bool daemon_set_should_run_on(const struct controller_spec *daemons, const struct node_spec *node)
{
    const struct pod_spec *spec = controller_spec_current(daemons)->spec;
    return (!daemons->only_nodes.count || symbols_contain(daemons->only_nodes, node->original)) &&
           pod_spec_allows_node(spec, node) &&
           !taints_untolerated(node->taints, EFFECTS_DO_NOT_SCHEDULE, spec->tolerations);
}
