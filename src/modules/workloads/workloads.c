#include "modules/workloads/workloads.h"

static const struct controller_type *const types[] = {
    [CONTROLLER_DEPLOYMENT] = &type_deployment, [CONTROLLER_STATEFUL_SET] = &type_stateful_set,
    [CONTROLLER_DAEMON_SET] = &type_daemon_set, [CONTROLLER_JOB] = &type_job,
    [CONTROLLER_CRON_JOB] = &type_cron_job,
};

void controller_add_set(struct controller *controller, const struct revision *revision)
{
    struct world *world = controller->world;
    vec_push(&controller->sets, arena_copy(&world->arena, &(struct pod_set){revision}, sizeof(struct pod_set)));
    volumes_provide_named_claims(&world->cluster->volumes, revision->spec);
}

struct controller *workloads_add(struct workloads *workloads, const struct controller_spec *spec,
                                 const struct controller_type *type, const char *name)
{
    struct world *world = workloads->world;
    struct controller *controller = arena_new(&world->arena, struct controller, 1);
    *controller =
        (struct controller){spec, type, workloads, world, name, .state = arena_alloc(&world->arena, type->state_size)};
    FOR_EACH (revision, spec->revisions)
        controller_add_set(controller, revision);
    vec_push(&workloads->controllers, controller);
    if (type->machine_changed)
        vec_push(&workloads->machine_watchers, controller);
    return controller;
}

struct controller *workloads_find(const struct workloads *workloads, symbol workload)
{
    return map_get(&workloads->by_workload, (uintptr_t)workload);
}

static int64_t under_load(const struct world *world, const struct controller_spec *spec, int64_t amount)
{
    return scale_randomly(amount, load_factor(&world->scenario->load, spec->namespace), world->seed,
                          hash_text(0, spec->workload));
}

int64_t controller_loaded(const struct controller *controller, int64_t replicas)
{
    return under_load(controller->world, controller->spec, replicas);
}

void workloads_init(struct workloads *workloads, struct world *world)
{
    *workloads = (struct workloads){world};
    FOR_EACH (spec, world->scenario->controllers) {
        /* A dumped Job is running already, so less load leaves it be. */
        int64_t copies = spec->kind >= CONTROLLER_JOB
                             ? MAX(under_load(world, spec, 1), spec->kind == CONTROLLER_JOB && spec->is_dumped)
                             : 1;
        if (copies)
            map_put(&workloads->by_workload, (uintptr_t)spec->workload,
                    workloads_add(workloads, spec, types[spec->kind], spec->name));
        for (int copy = 2; copy <= copies; copy++)
            workloads_add(workloads, spec, types[spec->kind],
                          arena_format(&world->arena, "%s%c%d", spec->name, COPY_MARK, copy));
    }
}

void workloads_free(struct workloads *workloads)
{
    FOR_EACH (controller, workloads->controllers) {
        if ((*controller)->type->stop)
            (*controller)->type->stop(*controller);
        FOR_EACH (set, (*controller)->sets)
            vec_free(&(*set)->members);
        vec_free(&(*controller)->sets);
    }
    vec_free(&workloads->controllers);
    vec_free(&workloads->machine_watchers);
    map_free(&workloads->by_workload);
}

void workloads_adopt(void *workloads, struct pod_instance *instance, const struct listed_pod *listed)
{
    struct controller *controller = workloads_find(workloads, listed->controller);
    if (!controller)
        return;
    struct owned_pod *member = member_add(controller, controller->sets.items[listed->revision], instance);
    if (controller->type->adopt)
        controller->type->adopt(controller, member);
}

static void on_sync(struct world *world, struct timer *timer)
{
    struct controller *controller = TIMER_OWNER(timer, struct controller, sync);
    controller->type->sync(controller);
}

void controller_wake(struct controller *controller, int64_t time_us)
{
    if (timer_is_set(&controller->sync) && controller->sync_us <= time_us)
        return;
    controller->sync_us = time_us;
    event_queue_set(&controller->world->event_queue, &controller->sync, time_us, EVENT_ARRIVAL, on_sync);
}

void controller_scale(struct controller *controller, int64_t replicas)
{
    int64_t change = replicas - controller->replicas;
    controller->replicas = replicas;
    world_tell_replicas(controller->world, controller->spec->workload, change);
    controller_wake(controller, controller->world->now_us);
}

void controller_roll(struct controller *controller, const struct revision *revision)
{
    controller_add_set(controller, revision);
    controller_wake(controller, controller->world->now_us);
}

void workloads_start(struct workloads *workloads)
{
    for (size_t i = 0, count = workloads->controllers.count; i < count; i++) {
        struct controller *controller = workloads->controllers.items[i];
        const struct controller_spec *spec = controller->spec;
        timer_cancel(&controller->sync);
        if (controller_has_replicas(spec)) {
            int64_t found =
                spec->kind == CONTROLLER_STATEFUL_SET ? controller->counts.existing : controller->counts.active;
            controller_scale(
                controller, controller_loaded(controller, spec->replicas == AS_MANY_AS_FOUND ? found : spec->replicas));
        }
        if (controller->type->start)
            controller->type->start(controller);
        controller_wake(controller, 0);
    }
}

void workloads_finish(struct workloads *workloads)
{
    FOR_EACH (item, workloads->controllers) {
        const struct controller *controller = *item;
        if (controller_is_updating(controller) && !controller->spec->rollout.partition)
            warnings_add(
                &workloads->world->warnings,
                "the update of %s had not finished when the run ended: %" PRId64 " old pods are left, and %" PRId64
                " new ones are not available",
                controller->spec->workload, controller->counts.active - controller_current(controller)->counts.active,
                controller_current(controller)->counts.active - controller_current(controller)->counts.available);
    }
}

void workloads_note_machine(struct workloads *workloads, const struct machine *machine)
{
    FOR_EACH (controller, workloads->machine_watchers)
        (*controller)->type->machine_changed(*controller, machine);
}
