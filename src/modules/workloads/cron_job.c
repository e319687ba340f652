/* The CronJob controller starts Jobs on a schedule. Mirrors pkg/controller/cronjob/cronjob_controllerv2.go,
 * syncCronJob. */
#include "modules/workloads/workloads.h"

struct child {
    struct controller *job;
    char *name; /* NULL for a Job of the input, which cannot be reused for a later run. */
};

struct state {
    /* The next scheduled time, and the latest one that is due and has no Job yet. Either may be TIME_NEVER. */
    int64_t next_us, missed_us;
    VEC(struct child) children;
    int64_t held_jobs; /* How many Jobs cron_job_hold has started. It keeps their names apart. */
};

/* Returns the first scheduled time after this one, or TIME_NEVER if that is beyond the window. */
static int64_t time_following(const struct controller *controller, int64_t time_us)
{
    const struct scenario *scenario = world_scenario(controller->world);
    int64_t next_us = cron_next_us(&controller->spec->cron.schedule, scenario->start_date_us + time_us);
    return next_us == TIME_NEVER || next_us - scenario->start_date_us > scenario_sources_end_us(scenario)
               ? TIME_NEVER
               : next_us - scenario->start_date_us;
}

static void start(struct controller *controller)
{
    struct state *state = controller->state;
    state->next_us = controller->spec->cron.suspended || world_scenario(controller->world)->cron_peaks.count
                         ? TIME_NEVER
                         : time_following(controller, world_now_us(controller->world));
    state->missed_us = TIME_NEVER;
    FOR_EACH (workload, controller->spec->cron.running_jobs) {
        struct controller *job =
            controller->name == controller->spec->name ? workloads_find(controller->workloads, *workload) : NULL;
        if (job) {
            job_report_to(job, controller);
            vec_push(&state->children, (struct child){job});
        }
    }
}

/* Returns a Job that has ended and has no pods, for reuse, or else a new one. */
static struct child *idle_child(struct controller *controller)
{
    struct state *state = controller->state;
    FOR_EACH (child, state->children)
        if (child->name && job_has_ended(child->job) && !child->job->counts.existing)
            return child;
    vec_push(&state->children, (struct child){workloads_add(controller->workloads, controller->spec, &type_job, NULL)});
    return &vec_last(&state->children);
}

static void launch(struct controller *controller, int64_t scheduled_us)
{
    struct child *child = idle_child(controller);
    g_free(child->name);
    child->name = g_strdup_printf("%s-%" PRId64, controller->name,
                                  (world_scenario(controller->world)->start_date_us + scheduled_us) / MINUTE_US);
    child->job->name = child->name;
    job_report_to(child->job, controller);
    job_begin(child->job);
    controller_wake(child->job, world_now_us(controller->world));
}

/* Ends the Job unless one of its pods waits, and returns whether it did. */
static bool end_at_once(struct controller *job)
{
    FOR_EACH (owned, controller_current(job)->pods)
        if ((*owned)->instance->phase == PHASE_WAITING)
            return false;
    instance_array running = {0};
    FOR_EACH (owned, controller_current(job)->pods)
        if ((*owned)->instance->phase == PHASE_RUNNING)
            vec_push(&running, (*owned)->instance);
    FOR_EACH (instance, running)
        world_evict_pod(job->world, *instance, 0);
    vec_free(&running);
    job_end(job);
    return true;
}

void cron_job_hold(struct controller *controller, int64_t jobs)
{
    struct state *state = controller->state;
    int64_t running = 0;
    /* A dumped Job may be down to its last pods, so it makes way for a whole one. */
    FOR_EACH (child, state->children)
        if (!job_has_ended(child->job) && !((!child->name || running >= jobs) && end_at_once(child->job)))
            running++;
    for (; running < jobs; running++)
        launch(controller, ++state->held_jobs * MINUTE_US);
}

/* Applies the concurrencyPolicy. Returns whether a new Job may start. */
static bool apply_concurrency_policy(struct controller *controller)
{
    const struct state *state = controller->state;
    enum concurrency concurrency = controller->spec->cron.concurrency;
    for (size_t i = 0; concurrency != CONCURRENCY_ALLOW && i < state->children.count; i++) {
        if (job_has_ended(state->children.items[i].job))
            continue;
        if (concurrency == CONCURRENCY_FORBID)
            return false;
        job_end(state->children.items[i].job);
    }
    return true;
}

static void reconcile(struct controller *controller)
{
    struct state *state = controller->state;
    int64_t now_us = world_now_us(controller->world);
    if (state->next_us <= now_us) {
        state->missed_us = state->next_us;
        state->next_us = time_following(controller, state->next_us);
    }
    if (state->missed_us <= now_us && now_us - state->missed_us <= controller->spec->cron.starting_deadline_us &&
        now_us <= scenario_sources_end_us(world_scenario(controller->world)) && apply_concurrency_policy(controller)) {
        launch(controller, state->missed_us);
        state->missed_us = TIME_NEVER;
    }
    controller_wake(controller, state->next_us);
}

static void remove_jobs(struct controller *controller)
{
    FOR_EACH (child, ((struct state *)controller->state)->children)
        job_end(child->job);
}

static void stop(struct controller *controller)
{
    struct state *state = controller->state;
    FOR_EACH (child, state->children)
        g_free(child->name);
    vec_free(&state->children);
}

const struct controller_type type_cron_job = {
    .state_size = sizeof(struct state), .start = start, .sync = reconcile, .remove = remove_jobs, .stop = stop};
