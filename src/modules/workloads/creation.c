/* Asks the API server for a controller's objects and pods, and retries after a refusal. Mirrors processNextWorkItem in
 * each controller, and DefaultTypedControllerRateLimiter in k8s.io/client-go/util/workqueue.
 *
 * The real controllers create pods in batches that double, and stop after a batch with a refusal. That gives the same
 * pods as stopping at the first refusal. The limiter's bucket of 10 retries a second, which all workloads of a kind
 * share, is left out. */
#include "modules/workloads/workloads.h"

/* A key of a work queue whose sync has been refused. Each ReplicaSet has its own, and other workloads have one. */
struct work_item {
    struct controller *controller;
    const struct revision *revision;
    const char *reason;
    int64_t lacking, lacked; /* The pods that it could not create, in this sync and in the one before. */
    int64_t available;       /* As of the last failure. */
    bool is_due, has_failed;
    uint32_t failures;
    /* The time of the next retry. The timer is set only if the retry could succeed, so that a run can end. */
    int64_t retry_us;
    struct timer timer;
    struct quota_waiter waiter;
};

static bool is_job(const struct controller *controller)
{
    return controller->type == &type_job;
}

/* Returns the set that holds the work item for this set's pods. */
static struct pod_set *item_holder(const struct controller *controller, struct pod_set *set)
{
    return controller->spec->kind == CONTROLLER_DEPLOYMENT ? set : controller->sets.items[0];
}

static int64_t max_delay_us(const struct work_item *item)
{
    return is_job(item->controller) ? MINUTE_US : 1000 * SECOND_US;
}

/* Counts a failure, and returns the delay that follows it. */
static int64_t next_delay_us(struct work_item *item)
{
    enum { MAX_DOUBLINGS = 20 };
    int64_t delay_us = (is_job(item->controller) ? SECOND_US : 5 * MILLISECOND_US)
                       << MIN(item->failures, MAX_DOUBLINGS);
    item->failures++;
    return MIN(delay_us, max_delay_us(item));
}

/* Accounts for the retries that were skipped because they were sure to fail. */
static void catch_up(struct work_item *item, int64_t now_us)
{
    while (item->retry_us < now_us) {
        int64_t delay_us = next_delay_us(item), periods = (now_us - item->retry_us) / delay_us;
        item->retry_us += delay_us * (delay_us == max_delay_us(item) ? MAX(periods, 1) : 1);
    }
}

static void on_retry(struct world *world, struct timer *timer)
{
    struct work_item *item = TIMER_OWNER(timer, struct work_item, timer);
    item->retry_us = TIME_NEVER;
    item->is_due = true;
    controller_wake(item->controller, world_now_us(world));
}

static void on_room(struct world *world, struct timer *timer)
{
    struct work_item *item = TIMER_OWNER(timer, struct work_item, waiter.timer);
    catch_up(item, world_now_us(world));
    if (!item->controller->is_deleted)
        world_set_timer(world, &item->timer, item->retry_us, EVENT_ARRIVAL, on_retry);
}

static void note_refusal(struct controller *controller, struct pod_set *set, const char *reason, int64_t wanted)
{
    struct work_item **slot = &item_holder(controller, set)->work_item;
    if (!*slot)
        *slot = arena_copy(world_arena(controller->world),
                           &(struct work_item){controller, .retry_us = TIME_NEVER, .waiter = {on_room}}, sizeof **slot);
    struct work_item *item = *slot;
    item->revision = set->revision;
    item->reason = reason;
    /* A DaemonSet asks once for each node. */
    item->lacking =
        controller->spec->kind == CONTROLLER_DAEMON_SET ? item->lacking + wanted : MAX(item->lacking, wanted);
    item->has_failed = true;
    world_await_quota(controller->world, controller->spec->namespace, &item->waiter);
}

static const char *kind_of_object(const struct controller *controller)
{
    return is_job(controller) ? "Job" : controller->spec->kind_name;
}

static bool has_replica_sets(const struct controller *controller)
{
    return strcmp(controller->spec->kind_name, "Deployment") == 0;
}

/* Creates the controller's object if it does not exist yet. Returns why that is refused, or NULL. */
static const char *create_object(struct controller *controller)
{
    const char *reason =
        controller->creation.exists
            ? NULL
            : world_create_counted(controller->world, controller->spec->namespace, kind_of_object(controller));
    controller->creation.exists = !reason;
    return reason;
}

/* The same, but a CronJob's Job needs its CronJob first. */
static const char *create_workload(struct controller *controller)
{
    struct controller *cron_job = !controller->creation.exists && controller->spec->kind == CONTROLLER_CRON_JOB
                                      ? workloads_find(controller->workloads, controller->spec->workload)
                                      : NULL;
    const char *reason = cron_job ? create_object(cron_job) : NULL;
    return reason ? reason : create_object(controller);
}

bool controller_may_grow(struct controller *controller, struct pod_set *set, int64_t wanted)
{
    const char *reason = create_workload(controller);
    if (!reason && !set->exists && has_replica_sets(controller))
        reason = world_create_counted(controller->world, controller->spec->namespace, "ReplicaSet");
    if (reason)
        note_refusal(controller, set, reason, wanted);
    else
        set->exists = true;
    return !reason;
}

static struct pod pod_of(const struct revision *revision, const char *name)
{
    return (struct pod){
        .spec = revision->spec, .requests = revision->requests, .priority = revision->spec->priority, .name = name};
}

bool controller_may_create(struct controller *controller, struct pod_set *set, const char *name, int64_t wanted)
{
    struct work_item *item = set->work_item;
    /* A Deployment syncs all its sets at once, but a real ReplicaSet does not hear of the other sets' pods. */
    if (item && controller->spec->kind == CONTROLLER_DEPLOYMENT && set->exists) {
        item->is_due |= wanted != item->lacked;
        if (!item->is_due) {
            item->lacking = wanted;
            return false;
        }
    }
    if (!controller_may_grow(controller, set, wanted))
        return false;
    struct pod pod = pod_of(set->revision, name ? name : controller->name);
    const char *reason = world_refusal_of(controller->world, &pod);
    if (reason)
        note_refusal(controller, set, reason, wanted);
    return !reason;
}

/* A sync that succeeds resets the delay. One that fails doubles it, but does not put off a retry that is planned. A
 * Job is the exception: its pods' events go through the same timer, and so replace the planned retry. */
static void plan_retry(struct work_item *item, int64_t available)
{
    int64_t now_us = world_now_us(item->controller->world);
    if (!item->lacking) {
        item->failures = 0;
        item->retry_us = TIME_NEVER;
    } else if (item->has_failed) {
        catch_up(item, now_us);
        int64_t retry_us = now_us + next_delay_us(item);
        bool is_planned = !is_job(item->controller) && item->retry_us > now_us;
        item->retry_us = is_planned ? MIN(item->retry_us, retry_us) : retry_us;
        /* The controller hears of its own update of the status, and fails once more. */
        item->failures += !is_job(item->controller) && (item->lacking != item->lacked || available != item->available);
        item->available = available;
    }
    if (!item->lacking || item->has_failed)
        timer_cancel(&item->timer);
    item->lacked = item->lacking;
    item->is_due = item->has_failed = false;
}

static int64_t pods_lacking(const struct controller *controller)
{
    int64_t lacking = 0;
    FOR_EACH (set, controller->sets)
        lacking += (*set)->work_item && !controller->is_deleted ? (*set)->work_item->lacking : 0;
    return lacking;
}

/* Returns how many pods the workload should have had in the dump, whatever the scenario asks of it. */
static int64_t wanted_in_dump(const struct controller *controller)
{
    const struct scenario *scenario = world_scenario(controller->world);
    int64_t wanted = 0;
    if (is_job(controller))
        return controller->spec->job.parallelism;
    FOR_EACH (machine, world_machines(controller->world))
        wanted += controller->spec->kind == CONTROLLER_DAEMON_SET && !(*machine)->node->spec->is_derived &&
                  daemon_set_wants(controller, (*machine)->node);
    FOR_EACH (revision, controller->spec->revisions)
        wanted += MAX(revision->replicas, 0);
    FOR_EACH (spec, scenario->objects->controllers)
        if (!wanted && spec->workload == controller->spec->workload && controller_has_replicas(spec))
            wanted = spec->replicas - spec->replicas_applied;
    return wanted;
}

/* Sets apart the pods that the workload already lacked in the dump. If it had none at all, a higher load only makes
 * more of the same. */
static void count_lacking(struct controller *controller)
{
    struct creation *creation = &controller->creation;
    int64_t lacking = pods_lacking(controller);
    if (creation->is_from_dump && lacking) {
        int64_t short_by = wanted_in_dump(controller) - creation->found;
        creation->already = short_by <= 0 ? 0 : creation->found ? short_by : INT64_MAX;
    }
    creation->is_from_dump = false;
    if (creation->already < INT64_MAX || controller->counts.existing)
        creation->already = MIN(creation->already, lacking);
    creation->most = MAX(creation->most, lacking);
}

static void count_finished_pods(struct controller *job, int64_t change)
{
    struct pod pod = pod_of(controller_current(job)->revision, NULL);
    job->creation.finished += change;
    if (change)
        world_count_objects(job->world, (struct quota_object){job->spec->namespace, "Pod", &pod}, change);
}

void creation_remove(struct controller *controller)
{
    symbol namespace = controller->spec->namespace;
    count_finished_pods(controller, -controller->creation.finished);
    if (!controller->creation.exists || controller->spec->is_inferred)
        return;
    controller->creation.exists = false;
    world_count_objects(controller->world, (struct quota_object){namespace, kind_of_object(controller)}, -1);
    FOR_EACH (set, controller->sets)
        if ((*set)->exists && has_replica_sets(controller))
            world_count_objects(controller->world, (struct quota_object){namespace, "ReplicaSet"}, -1);
}

static void on_expiry(struct world *world, struct timer *timer)
{
    creation_remove(TIMER_OWNER(timer, struct controller, creation.expiry));
}

/* A Job that has ended keeps its object and its finished pods until it expires. A CronJob deletes an old Job for each
 * one that ends, so its history stays as large as the dump shows it. */
static void clean_up(struct controller *job)
{
    struct world *world = job->world;
    symbol namespace = job->spec->namespace;
    if (job->spec->kind == CONTROLLER_CRON_JOB)
        creation_remove(job);
    else if (job->creation.exists && !timer_is_set(&job->creation.expiry) &&
             (world_counts_kind(world, namespace, "Pod") || world_counts_kind(world, namespace, "Job")))
        world_set_timer(world, &job->creation.expiry, time_after(world_now_us(world), job->spec->job.ttl_us),
                        EVENT_TIMER, on_expiry);
}

static void sync_and_plan(struct controller *controller)
{
    /* The object takes its place in a quota even if it makes no pods. */
    create_workload(controller);
    FOR_EACH (set, controller->sets)
        if ((*set)->work_item)
            (*set)->work_item->lacking = 0;
    controller->type->sync(controller);
    FOR_EACH (set, controller->sets)
        if ((*set)->work_item)
            plan_retry(
                (*set)->work_item,
                (controller->spec->kind == CONTROLLER_DEPLOYMENT ? (*set)->counts : controller->counts).available);
    count_lacking(controller);
}

void creation_sync(struct controller *controller)
{
    /* A Job that ran out of time goes on lacking the pods that it was refused. */
    if (!is_job(controller) || !job_has_ended(controller))
        sync_and_plan(controller);
    if (is_job(controller) && job_has_ended(controller))
        clean_up(controller);
}

void creation_start(struct controller *controller)
{
    const struct controller_spec *spec = controller->spec;
    /* A copy that the load makes has another name. */
    bool is_dumped = spec->is_dumped && controller->name == spec->name && !world_now_us(controller->world);
    controller->creation =
        (struct creation){is_dumped || controller->counts.existing, is_dumped, controller->counts.active};
    FOR_EACH (set, controller->sets)
        (*set)->exists = (*set)->pods.count || (*set)->revision->replicas != AS_MANY_AS_FOUND ||
                         (is_dumped && controller->sets.count == 1);
}

void creation_note_pod(struct owned_pod *owned, enum pod_event event)
{
    if (owned->set->work_item && event != POD_EVENT_SUBMITTED)
        owned->set->work_item->is_due = true;
    if (condition_change(owned->instance, CONDITION_EXISTS) < 0 && owned->instance->outcome == OUTCOME_COMPLETED &&
        is_job(owned->controller))
        count_finished_pods(owned->controller, 1);
}

struct refusal controller_refusal(const struct controller *controller)
{
    int64_t lacking = pods_lacking(controller), already = MIN(controller->creation.already, lacking);
    struct refusal refusal = {controller->spec->workload, .pods = lacking - already, .already = already,
                              .most = controller->creation.most};
    FOR_EACH (set, controller->sets) {
        const struct work_item *item = (*set)->work_item;
        if (item && (item->lacking || !lacking)) {
            refusal.pod = pod_of(item->revision, controller->spec->name);
            refusal.reason = item->reason;
        }
    }
    return refusal;
}

bool controller_awaits_retry(const struct controller *controller)
{
    FOR_EACH (set, controller->sets)
        if ((*set)->work_item && timer_is_set(&(*set)->work_item->timer))
            return true;
    return false;
}

void creation_finish(const struct controller *controller)
{
    if (controller->creation.most)
        world_note_refusal(controller->world, controller_refusal(controller));
}
