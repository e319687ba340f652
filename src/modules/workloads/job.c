/* The Job controller runs pods until enough of them have completed. Mirrors pkg/controller/job/job_controller.go,
 * syncJob and manageJob. */
#include "modules/workloads/controller.h"

struct state {
    int64_t parallelism, completions, succeeded, failed;
    uint32_t failures_in_a_row;
    int64_t not_before_us; /* The end of the backoff after a failure. */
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
    *state = (struct state){spec->parallelism, spec->completions,           spec->succeeded,
                            .job = job,        .cron_job = state->cron_job, .run = current_run(job)};
    if (job->spec->is_inferred)
        state->parallelism = state->completions = job->name == job->spec->name ? job->counts.active : spec->parallelism;
    state->run->parallelism = state->parallelism;
    state->run->completions =
        state->completions == NO_COMPLETIONS ? NO_COMPLETIONS : state->completions - state->succeeded;
    /* A dump without a window shows the cluster as it is, so its Jobs get no deadline. */
    if (spec->durations_us.count || scenario_window_end_us(world_scenario(job->world)))
        world_set_timer(job->world, &state->deadline, time_after(world_now_us(job->world), spec->deadline_us),
                        EVENT_TIMER, on_deadline);
}

static void pod_changed(struct controller *controller, struct owned_pod *owned)
{
    struct state *state = controller->state;
    const struct job_spec *spec = &controller->spec->job;
    const struct pod_instance *instance = owned->instance;
    if (owned->has_failed || instance->conditions & (spec->waits_for_termination ? CONDITION_EXISTS : CONDITION_ACTIVE))
        return;
    owned->has_failed = instance->outcome != OUTCOME_COMPLETED;
    if (!owned->has_failed) {
        state->succeeded++;
        state->failures_in_a_row = 0;
        state->not_before_us = 0;
    } else if (!spec->ignores_disruption || instance->outcome == OUTCOME_DELETED) {
        state->failed++;
        state->not_before_us = time_after(world_now_us(controller->world), job_backoff_us(++state->failures_in_a_row));
    }
}

static void reconcile(struct controller *controller)
{
    struct state *state = controller->state;
    const struct job_spec *spec = &controller->spec->job;
    const int64_t *busy = spec->waits_for_termination ? &controller->counts.existing : &controller->counts.active;
    int64_t left = state->completions != NO_COMPLETIONS ? state->completions - state->succeeded
                   : state->succeeded                   ? 0
                                                        : state->parallelism;
    if (state->run->has_ended)
        return;
    if (state->failed > spec->backoff_limit) {
        state->run->pods_abandoned = MAX(MIN(state->parallelism, left) - controller->counts.active, 1);
        fail(controller, "backoffLimit");
    } else if (left <= 0 && !controller->counts.active) {
        job_end(controller);
    } else if (world_now_us(controller->world) < state->not_before_us) {
        controller_wake(controller, state->not_before_us);
    } else {
        int64_t wanted = MIN(state->parallelism, left);
        while (*busy < wanted &&
               controller_may_create(controller, controller_current(controller), NULL, wanted - *busy)) {
            struct owned_pod *owned = owned_pod_create(controller, controller_current(controller), NULL);
            link_pod(controller, owned);
            owned_pod_submit(owned);
        }
    }
}

const struct controller_type type_job = {.state_size = sizeof(struct state),
                                         .adopt = link_pod,
                                         .start = job_begin,
                                         .sync = reconcile,
                                         .pod_changed = pod_changed,
                                         .remove = job_end};
