/* The Job controller runs pods until enough of them have completed. Mirrors pkg/controller/job/job_controller.go,
 * syncJob and manageJob. */
#include "modules/workloads/job_indexes.h"

struct state {
    int64_t parallelism, completions, succeeded, failed;
    uint32_t failures_in_a_row;
    int64_t not_before_us; /* The end of the backoff after a failure. */
    bool breaks_failure_policy;
    bool has_unserved_failure; /* A pod has failed for another reason than its own deadline. */
    struct job_indexes indexes;
    struct timer deadline;
    struct controller *job, *cron_job;
    struct job_run *run;
};

/* Returns the Job's run, and begins a new one if necessary. Pods are adopted before the Job begins, and a CronJob
 * reuses an ended Job for its next run. */
static struct job_run *current_run(struct controller *job)
{
    struct state *state = job->state;
    struct arena *arena = world_arena(job->world);
    if (!state->run || state->run->has_ended)
        state->run = arena_copy(arena, &(struct job_run){arena_format(arena, "%s", job->name)}, sizeof *state->run);
    return state->run;
}

/* Links a new or adopted pod to the Job's run, and picks one of the Job's durations for it. */
static void link_pod(struct controller *controller, struct owned_pod *owned)
{
    owned->instance->job = current_run(controller);
    const struct job_spec *job = &controller->spec->job;
    if (job->durations_us.count)
        owned->instance->duration_us =
            job->durations_us.items[hash_text(0, instance_pod(owned->instance)->name) % job->durations_us.count];
}

static bool has_index(const struct owned_pod *owned)
{
    return ((const struct state *)owned->controller->state)->indexes.spec && owned->slot != NO_INDEX;
}

void job_end(struct controller *job)
{
    struct state *state = job->state;
    state->run->has_ended = true;
    timer_cancel(&state->deadline);
    pod_set_delete_all(controller_current(job));
    if (state->cron_job)
        controller_wake(state->cron_job, world_now_us(job->world));
}

bool job_has_ended(const struct controller *job)
{
    const struct job_run *run = ((const struct state *)job->state)->run;
    return run && run->has_ended;
}

void job_report_to(struct controller *job, struct controller *cron_job)
{
    ((struct state *)job->state)->cron_job = cron_job;
}

static void fail(struct controller *job, const char *limit)
{
    warnings_add_once(world_warnings(job->world), FORMAT("%s %s", job->spec->workload, limit),
                      "the Job %s/%s fails at %g s, by its %s, and leaves its work undone", job->spec->namespace,
                      job->name, to_seconds(world_now_us(job->world)), limit);
    ((struct state *)job->state)->run->has_failed = true;
    job_end(job);
}

static void on_deadline(struct world *world, struct timer *timer)
{
    fail(TIMER_OWNER(timer, struct state, deadline)->job, "activeDeadlineSeconds");
}

void job_begin(struct controller *job)
{
    const struct job_spec *spec = &job->spec->job;
    struct state *state = job->state;
    job_indexes_free(&state->indexes);
    *state = (struct state){spec->parallelism, spec->completions,           spec->succeeded,        spec->failed,
                            .job = job,        .cron_job = state->cron_job, .run = current_run(job)};
    if (job->spec->is_inferred)
        state->parallelism = state->completions = job->name == job->spec->name ? job->counts.active : spec->parallelism;
    state->run->parallelism = state->parallelism;
    state->run->completions =
        state->completions == NO_COMPLETIONS ? NO_COMPLETIONS : state->completions - state->succeeded;
    if (job_spec_needs_indexes(spec))
        job_indexes_init(&state->indexes, job);
    /* A dump without a window shows the cluster as it is, so its Jobs get no deadline. */
    if (!spec->is_suspended && (spec->durations_us.count || scenario_window_end_us(world_scenario(job->world))))
        world_set_timer(job->world, &state->deadline, time_after(world_now_us(job->world), spec->deadline_us),
                        EVENT_TIMER, on_deadline);
}

static void note_failure(struct controller *job, const struct owned_pod *owned)
{
    struct state *state = job->state;
    const struct job_spec *spec = &job->spec->job;
    const struct pod_instance *instance = owned->instance;
    int64_t now_us = world_now_us(job->world);
    bool is_disrupted = instance->outcome != OUTCOME_DELETED && instance->outcome != OUTCOME_FAILED;
    /* A pod that ran until its own deadline has been served, although its work is not done. */
    bool was_served = instance->outcome == OUTCOME_FAILED && instance->was_placed;
    enum failure_action action = is_disrupted ? spec->on_disruption : FAILURE_COUNT;
    state->failed += action != FAILURE_IGNORE;
    state->breaks_failure_policy |= action == FAILURE_FAIL_JOB;
    state->has_unserved_failure |= !was_served;
    /* Even a failure that is ignored delays the next pod. */
    if (!spec->has_limit_per_index)
        state->not_before_us = time_after(now_us, job_backoff_us(++state->failures_in_a_row));
    if (has_index(owned) && job_indexes_note_failure(&state->indexes, owned->slot, action, now_us))
        state->run->pods_abandoned += !was_served;
}

static void pod_changed(struct controller *controller, struct owned_pod *owned)
{
    struct state *state = controller->state;
    const struct pod_instance *instance = owned->instance;
    if (owned->has_failed || job_has_ended(controller) ||
        instance->conditions & (controller->spec->job.waits_for_termination ? CONDITION_EXISTS : CONDITION_ACTIVE))
        return;
    owned->has_failed = instance->outcome != OUTCOME_COMPLETED;
    if (owned->has_failed) {
        note_failure(controller, owned);
        return;
    }
    state->succeeded++;
    state->failures_in_a_row = 0;
    state->not_before_us = 0;
    if (has_index(owned))
        job_indexes_note_success(&state->indexes, owned->slot);
}

/* Returns the field by which the Job has failed, or NULL. `left` is how many pods it has yet to complete. */
static const char *broken_limit(const struct controller *job, int64_t left)
{
    const struct state *state = job->state;
    const struct job_spec *spec = &job->spec->job;
    return state->breaks_failure_policy                       ? "podFailurePolicy"
           : state->failed > spec->backoff_limit              ? "backoffLimit"
           : state->indexes.failed > spec->max_failed_indexes ? "maxFailedIndexes"
           : state->indexes.failed && left <= 0               ? "backoffLimitPerIndex"
                                                              : NULL;
}

/* Creates pods until the Job has as many as are `wanted`. */
static void create_pods(struct controller *job, int64_t wanted)
{
    struct state *state = job->state;
    const int64_t *busy = job->spec->job.waits_for_termination ? &job->counts.existing : &job->counts.active;
    while (*busy < wanted && controller_may_create(job, controller_current(job), NULL, wanted - *busy)) {
        int64_t retry_us = TIME_NEVER;
        size_t index = state->indexes.spec
                           ? job_indexes_take(&state->indexes, wanted - *busy, world_now_us(job->world), &retry_us)
                           : 0;
        if (index == NO_INDEX) {
            controller_wake(job, retry_us);
            return;
        }
        struct owned_pod *owned = owned_pod_create(job, controller_current(job), NULL);
        owned->slot = index;
        link_pod(job, owned);
        owned_pod_submit(owned);
    }
}

static void reconcile(struct controller *controller)
{
    struct state *state = controller->state;
    const struct job_spec *spec = &controller->spec->job;
    int64_t left = state->completions != NO_COMPLETIONS ? state->completions - state->succeeded - state->indexes.failed
                   : state->succeeded                   ? 0
                                                        : state->parallelism;
    if (state->run->has_ended)
        return;
    const char *limit = broken_limit(controller, left);
    if (limit) {
        int64_t unreplaced = MAX(MIN(state->parallelism, left) - controller->counts.active, 1);
        if (state->has_unserved_failure && !state->run->pods_abandoned)
            state->run->pods_abandoned = unreplaced;
        fail(controller, limit);
    } else if (state->indexes.meets_success_policy) {
        state->run->completions = state->succeeded - spec->succeeded;
        job_end(controller);
    } else if (spec->is_suspended) {
        pod_set_delete_all(controller_current(controller));
    } else if (left <= 0 && !controller->counts.active) {
        job_end(controller);
    } else if (world_now_us(controller->world) < state->not_before_us) {
        controller_wake(controller, state->not_before_us);
    } else {
        create_pods(controller, MIN(state->parallelism, left));
    }
}

static void stop(struct controller *controller)
{
    job_indexes_free(&((struct state *)controller->state)->indexes);
}

const struct controller_type type_job = {.state_size = sizeof(struct state),
                                         .adopt = link_pod,
                                         .start = job_begin,
                                         .sync = reconcile,
                                         .pod_changed = pod_changed,
                                         .remove = job_end,
                                         .stop = stop};
