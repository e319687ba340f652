/* Reads the keys `pods` and `controllers`, and checks the workloads against the window and the load. */
#include "modules/workloads/settings.h"

#include "model/object_lookup.h"
#include "modules/workloads/cron_peaks.h"
#include "readers/demand_curves.h"
#include "text/time_text.h"

/* All the controllers together may ask for this many pods at once. */
enum { POPULATION_LIMIT = 10000000 };

#define CRON_POD_LIMIT 1e7
#define ASSUMED_CRON_DURATION_US MINUTE_US

static const struct key pod_keys[] = {
    {"startup", KEY_DURATION, "0", "the time from a pod's binding until it is Ready. Its `duration` starts then"},
    {"shutdown", KEY_DURATION, NULL, "the time that a pod takes to terminate, capped by its grace period",
     .otherwise = "the whole grace period"},
    {"jobDuration", KEY_DURATION, NULL, "the run time of Jobs' pods that have no other"},
    {0},
};

static const struct key controller_keys[] = {
    {"replicas", KEY_INTEGER, NULL, "the replicas of one workload", .max = REPLICA_LIMIT},
    {"startup", KEY_DURATION, NULL, "the startup time of that workload's pods", .otherwise = "`pods.startup`"},
    {"duration", KEY_DURATION, NULL, "the run time of that Job's or CronJob's pods"},
    {"demand", KEY_STRING, NULL,
     "[what the workload's pods use together](autoscaling.md#demand): a CSV file, or constants such as `{cpu: 12}`",
     .entries = EACH_IS(KEY_QUANTITY)},
    {0},
};

const struct key workloads_keys[] = {
    {"pods", KEY_MAP, NULL, "[times that hold for all pods](controllers.md#settings)", .keys = pod_keys},
    {"controllers", KEY_MAP, NULL,
     "[settings for single workloads](controllers.md#settings), by `NAME`, `NAMESPACE/NAME`, `KIND/NAME` or "
     "`NAMESPACE/KIND/NAME`",
     .entries = EACH_IS(KEY_MAP, .keys = controller_keys)},
    {"cronJobPeaks", KEY_LIST, NULL,
     "the [Jobs that CronJobs run at once](capacity.md#cronjobs), in place of their schedules",
     .items = EACH_IS(KEY_MAP, .entries = EACH_IS(KEY_INTEGER, .max = CRON_RUN_LIMIT))},
    {0},
};

static bool has_name(const struct controller_spec *controller, const char *text)
{
    return object_name_matches((struct object_name){controller->kind_name, controller->namespace, controller->name},
                               text);
}

static struct map index_by_name(const struct scenario *scenario)
{
    struct map by_name = {0};
    FOR_EACH (controller, scenario->controllers)
        map_append(&by_name, hash_text(0, controller->name), controller);
    return by_name;
}

/* Returns NULL unless exactly one workload has the name. */
static struct controller_spec *only_match(const struct map *by_name, const char *name)
{
    const GPtrArray *namesakes = map_get(by_name, hash_text(0, strrchr(name, '/') ? strrchr(name, '/') + 1 : name));
    struct controller_spec *found = NULL;
    for (size_t i = 0; namesakes && i < namesakes->len; i++) {
        if (found && has_name(namesakes->pdata[i], name))
            return NULL;
        found = has_name(namesakes->pdata[i], name) ? namesakes->pdata[i] : found;
    }
    return found;
}

struct controller_spec *workloads_find_spec(struct read_context *in, const struct scenario *scenario, const char *name,
                                            struct where where)
{
    struct controller_spec *found = NULL;
    VEC(const char *) names = {0};
    FOR_EACH (controller, scenario->controllers) {
        vec_push(&names, strchr(name, '/') ? controller->workload : controller->name);
        if (found && has_name(controller, name))
            error_at(in->err, where, "write one of these in full", "'%s' could be %s or %s", name, found->workload,
                     controller->workload);
        found = has_name(controller, name) ? controller : found;
    }
    vec_push(&names, NULL);
    if (!found && scenario->workload->is_recorded)
        error_at(in->err, where,
                 "a recorded workload does what it did in the recording; change it with --load, or simulate a dump",
                 "no controller called '%s' is simulated", name);
    else if (!found && names.count == 1)
        error_at(in->err, where, "add its manifest to the cluster's files",
                 "the cluster has no workloads, so none is called '%s'", name);
    else if (!found)
        error_unknown(in->err, where, "workload", name, names.items);
    vec_free(&names);
    return failed(in->err) ? NULL : found;
}

static void set_duration(struct read_context *in, struct controller_spec *controller, int64_t duration_us)
{
    controller->job.durations_us.items = arena_copy(&in->catalog->arena, &duration_us, sizeof duration_us);
    controller->job.durations_us.count = 1;
    controller->job.durations_are_drawn = controller->job.durations_are_guessed = false;
}

static void apply_controller_keys(struct read_context *in, const struct doc *setting,
                                  struct controller_spec *controller)
{
    struct key_map map = keys_open(controller_keys, setting, in->err);
    const struct doc *replicas = doc_get(setting, "replicas"), *duration = doc_get(setting, "duration");
    if (((replicas || doc_get(setting, "demand")) && !controller_has_replicas(controller)) ||
        (duration && controller->kind < CONTROLLER_JOB))
        error_at(
            in->err, setting->where,
            "replicas and demand suit a Deployment, a ReplicaSet or a StatefulSet, and a duration a Job or a CronJob",
            "the %s %s has no %s", controller->kind_name, controller->name,
            duration && controller->kind < CONTROLLER_JOB ? "duration" : "replicas");
    controller->replicas = (int32_t)key_integer_or(map, "replicas", controller->replicas);
    controller->startup_us = key_duration_us_or(map, "startup", controller->startup_us);
    if (duration)
        set_duration(in, controller, key_duration_us(map, "duration"));
}

/* Gives each Job and CronJob its pods' run time, and warns where that is a guess. `fallback` is pods.jobDuration. */
static void settle_durations(struct read_context *in, const struct doc *fallback, struct scenario *scenario)
{
    size_t drawn = 0;
    int64_t fallback_us = field_duration_us(fallback, 0, in->err);
    FOR_EACH (controller, scenario->controllers) {
        struct job_spec *job = &controller->job;
        bool is_cron = controller->kind == CONTROLLER_CRON_JOB;
        if (controller->kind < CONTROLLER_JOB)
            continue;
        /* The Jobs of a peak run until the peak is over. */
        if (is_cron && scenario->cron_peaks.count) {
            job->durations_us.count = 0;
            job->deadline_us = TIME_NEVER;
            continue;
        }
        /* With an empty window, the pods of a dump never finish, so that the run shows the cluster as it is. */
        if (!scenario_window_end_us(scenario) && !is_cron) {
            job->durations_us.count = controller->is_dumped ? 0 : job->durations_us.count;
        } else if (job->durations_are_drawn && fallback) {
            set_duration(in, controller, fallback_us);
        } else if (!job->durations_us.count && scenario_window_end_us(scenario)) {
            warnings_add_once(in->warnings, is_cron ? "cron durations" : "job durations",
                              "nothing says how long the pods of the %s %s run, so they and their like run %s; set "
                              "controllers.%s.duration, or pods.jobDuration for all",
                              controller->kind_name, controller->name, is_cron ? "for a minute" : "to the end",
                              controller->name);
            if (is_cron)
                set_duration(in, controller, ASSUMED_CRON_DURATION_US);
            job->durations_are_guessed = true;
        } else {
            drawn += job->durations_are_drawn && scenario_window_end_us(scenario);
        }
        if (is_cron && !scenario_sources_end_us(scenario))
            warnings_add_once(
                in->warnings, "cron window",
                "the CronJob %s and its like start no Jobs, as the window is empty; give it a length with --until",
                controller->name);
        else if (is_cron && !controller->cron.suspended &&
                 cron_next_us(&controller->cron.schedule, scenario->start_date_us) >=
                     scenario->start_date_us + scenario_sources_end_us(scenario))
            warnings_add_once(in->warnings, "cron dates",
                              "the CronJob %s and its like are not due within the window, which opens just after %s; "
                              "change startDate or --until",
                              controller->name, date_format(scenario->start_date_us).text);
    }
    if (drawn)
        warnings_add(in->warnings,
                     "the pods of %zu Jobs and CronJobs get run times drawn from the finished pods in the dump", drawn);
}

static void check_claims(struct read_context *in, const struct scenario *scenario,
                         const struct controller_spec *controller)
{
    FOR_EACH (volume, controller_spec_current(controller)->spec->volumes)
        if (volume->claim_template && !controller->is_dumped &&
            !storage_class_of(&scenario->objects->storage, volume->claim_template))
            warnings_add_once(in->warnings, "assumed class",
                              "the input has no StorageClass for the claims of the %s %s; such a claim gets a disk in "
                              "the zone where its pod first lands",
                              controller->kind_name, controller->name);
}

/* Estimates how many pods a CronJob makes in the window. It extrapolates from the first runs, because counting them
 * all could take as long as simulating them. */
static double expected_cron_pods(const struct scenario *scenario, const struct controller_spec *controller,
                                 double window_us)
{
    enum { RUNS_COUNTED = 2000 };
    int64_t start_us = scenario->start_date_us, time_us = start_us;
    double runs = 0;
    while (runs < RUNS_COUNTED && (time_us = cron_next_us(&controller->cron.schedule, time_us)) != TIME_NEVER &&
           (double)(time_us - start_us) <= window_us)
        runs++;
    if (runs == RUNS_COUNTED)
        runs *= window_us / (double)(time_us - start_us);
    return runs * (double)MAX(controller->job.completions, controller->job.parallelism) *
           load_factor(&scenario->load, controller->namespace);
}

static void check_size(struct read_context *in, const struct scenario *scenario)
{
    double pods = 0;
    FOR_EACH (pod, scenario->pods)
        if (listed_pod_is_foreign(*pod) &&
            (pods += load_factor(&scenario->load, (*pod)->spec->namespace)) > POPULATION_LIMIT)
            error_at(in->err, (*pod)->where, "use less load", "under this load the pods are past the limit of %d",
                     POPULATION_LIMIT);
    FOR_EACH (controller, scenario->controllers) {
        double own = controller_has_replicas(controller)  ? controller->replicas
                     : controller->kind >= CONTROLLER_JOB ? controller->job.parallelism
                                                          : 0;
        own *= load_factor(&scenario->load, controller->namespace);
        if ((pods += own) > POPULATION_LIMIT)
            error_at(in->err, controller->where, "use fewer replicas, or less load",
                     "the controllers' pods are past the limit of %d", POPULATION_LIMIT);
        if (own > REPLICA_LIMIT)
            error_at(in->err, controller->where, "use fewer replicas, or less load",
                     "under this load the pods of %s are past the limit of %d", controller->name, REPLICA_LIMIT);
    }
}

static void link_autoscalers(struct read_context *in, struct scenario *scenario)
{
    struct map controllers = {0};
    FOR_EACH (controller, scenario->controllers)
        if (controller_has_replicas(controller))
            map_put(&controllers, (uintptr_t)controller->workload, controller);
    FOR_EACH (scaler, scenario->objects->autoscalers) {
        struct controller_spec *controller = map_get(&controllers, (uintptr_t)scaler->workload);
        if (controller && controller->autoscaler)
            warnings_add(in->warnings, "%s: %s has the autoscaler %s already, so this one is left out",
                         PLACE(scaler->where), scaler->workload, controller->autoscaler->name);
        else if (controller)
            controller->autoscaler = scaler;
        else if (!scaler->is_dumped || !scenario->workload->is_recorded)
            warnings_add_once(in->warnings, "no target",
                              "%s: the autoscaler %s is for %s, which is not simulated; such autoscalers do nothing",
                              PLACE(scaler->where), scaler->name, scaler->workload);
    }
    map_free(&controllers);
}

/* Orders the pods for cluster.repack: those that are pinned to a node first, and otherwise by creation time. */
static int compare_for_repacking(const void *a, const void *b)
{
    const struct listed_pod *left = *(const struct listed_pod *const *)a, *right = *(const struct listed_pod *const *)b;
    if (!left->pinned != !right->pinned)
        return left->pinned ? -1 : 1;
    return left->created_s != right->created_s ? COMPARE(left->created_s, right->created_s) : COMPARE(left, right);
}

/* A scenario that repacks the cluster or sets a pool's size asks about the time after a rollout. So its applied
 * templates replace their pods at once, and the old pods need no room. */
static void skip_rollouts(struct scenario *scenario)
{
    bool skips = scenario->repacks;
    FOR_EACH (pool, scenario->fleet->pools)
        skips |= pool->is_resized && !pool_is_elastic(pool);
    struct map replaced = {0};
    FOR_EACH (controller, scenario->controllers) {
        if (!skips || controller->applied_as != APPLIED_ROLLOUT || controller->rollout.paused ||
            controller->rollout.partition || controller->replicas == AS_MANY_AS_FOUND)
            continue;
        controller->revisions.items = controller_spec_current(controller);
        controller->revisions.count = 1;
        map_put(&replaced, (uintptr_t)controller->workload, controller);
    }
    size_t kept = 0;
    FOR_EACH (pod, scenario->pods)
        if (!map_get(&replaced, (uintptr_t)(*pod)->controller))
            scenario->pods.items[kept++] = *pod;
    scenario->pods.count = kept;
    map_free(&replaced);
}

void workloads_read_cluster(const struct module_loading *loading, void *unused)
{
    struct read_context *in = loading->in;
    const struct doc *settings = loading->document;
    struct scenario *scenario = loading->scenario;
    struct key_map pods = keys_open(pod_keys, doc_get(settings, "pods"), in->err);
    scenario->startup_us = key_duration_us(pods, "startup");
    scenario->shutdown_us = key_duration_us_or(pods, "shutdown", scenario->workload->shutdown_us);
    FOR_EACH (pod, scenario->objects->pods)
        vec_push(&scenario->pods, pod);
    if (scenario->repacks)
        vec_sort(&scenario->pods, compare_for_repacking);
    /* DaemonSets go first, as their pods are on a real node before any other. */
    for (int daemons = 1; daemons >= 0; daemons--)
        FOR_EACH (controller, scenario->objects->controllers)
            if ((controller->kind == CONTROLLER_DAEMON_SET) == daemons)
                vec_push(&scenario->controllers, *controller);
    FOR_EACH (controller, scenario->controllers) {
        controller->startup_us = scenario->startup_us;
        check_claims(in, scenario, controller);
    }
    skip_rollouts(scenario);
    link_autoscalers(in, scenario);
    cron_peaks_read(in, doc_get(settings, "cronJobPeaks"), scenario);
    struct map files_read = {0}, by_name = index_by_name(scenario);
    DOC_EACH (setting, field_strict_map(doc_get(settings, "controllers"), NULL, in->err)) {
        struct controller_spec *controller = only_match(&by_name, setting->key);
        controller = controller ? controller : workloads_find_spec(in, scenario, setting->key, setting->where);
        if (controller)
            apply_controller_keys(in, setting, controller);
        if (controller && doc_get(setting, "demand") && !failed(in->err))
            demand_curves_read(in, settings, doc_get(setting, "demand"), scenario, controller, &files_read);
    }
    map_free(&files_read);
    map_free_arrays(&by_name);
}

bool workloads_configure(const struct module_loading *loading, void *unused)
{
    struct scenario *scenario = loading->scenario;
    settle_durations(loading->in, doc_at(loading->document, "pods.jobDuration"), scenario);
    check_size(loading->in, scenario);
    FOR_EACH (later, scenario->later_controllers) {
        struct scenario alone = *scenario;
        alone.controllers.items = *later;
        alone.controllers.count = 1;
        (*later)->startup_us = scenario->startup_us;
        settle_durations(loading->in, doc_at(loading->document, "pods.jobDuration"), &alone);
        check_size(loading->in, &alone);
    }
    double cron_pods = 0;
    FOR_EACH (controller, scenario->controllers)
        if (controller->kind == CONTROLLER_CRON_JOB && !controller->cron.suspended && !scenario->cron_peaks.count)
            cron_pods += expected_cron_pods(scenario, controller, (double)scenario_sources_end_us(scenario));
    check_run_size(loading->in, doc_get(loading->document, "until"), cron_pods, CRON_POD_LIMIT, "pods of CronJobs",
                   "shorten the window, or use less load");
    return true;
}
