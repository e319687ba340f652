/* Tracks each gang's pods, and stops the clock of their work while fewer than the gang's minimum are up. It also
 * counts the resources that incomplete gangs hold, and finds deadlocks at the end of a run. */
#include "world/internal/state.h"

enum { NAMES_SHOWN = 6 };

/* The state of one member of a gang. `work_left_us` was the work that it had left at `since_us`. */
struct gang_worker {
    bool is_up, is_bound, is_terminating;
    int64_t work_left_us, since_us;
};

/* Adds the pod's CPU, memory and GPU to three sums. */
static void add_requests(int64_t *sums, const struct pod *pod, int sign)
{
    sums[0] += sign * pod->requests.cpu.amount;
    sums[1] += sign * pod->requests.memory.amount;
    sums[2] += sign * pod_requests_gpus(&pod->requests);
}

/* Returns the PodGroup that the pod names, or a placeholder if the input lacks it. */
static const struct gang_spec *spec_named_by(struct world *world, const struct pod_spec *pod)
{
    const struct gang_spec *spec = map_get(&world->cluster->objects->gangs, gang_identity(pod->namespace, pod->group));
    struct gang_spec missing = {pod->namespace, pod->group, GANG_NOT_FOUND, 1};
    return spec ? spec : arena_copy(&world->arena, &missing, sizeof missing);
}

static uint64_t key_of(symbol namespace, const char *name, uint32_t copy)
{
    return hash_mix(gang_identity(namespace, name), copy);
}

const struct gang_run *gangs_find(const struct world *world, symbol namespace, const char *name, uint32_t copy)
{
    return map_get(&world->gangs.by_key, key_of(namespace, name, copy));
}

void gangs_enrol(struct world *world, struct pod_instance *instance, const struct gang_spec *spec, uint32_t copy)
{
    const struct pod_spec *pod = instance_pod(instance)->spec;
    struct gangs *gangs = &world->gangs;
    if (world->gives_one_attempt || (!spec && !pod->group))
        return;
    uint64_t key = key_of(pod->namespace, spec ? spec->name : pod->group, copy);
    struct gang_run *run = map_get(&gangs->by_key, key);
    if (!run) {
        run = g_new(struct gang_run, 1);
        *run = (struct gang_run){{spec ? spec : spec_named_by(world, pod), gangs->created++, world->now_us},
                                 copy,
                                 TIME_NEVER,
                                 TIME_NEVER,
                                 .index = gangs->runs.count,
                                 .key = key};
        vec_push(&gangs->runs, run);
        map_put(&gangs->by_key, key, run);
        if (run->gang.spec->origin == GANG_NOT_FOUND)
            warnings_add_once(
                &world->warnings, "missing group",
                "pods name the PodGroup %s/%s, which the input lacks. Such pods are no gang, and a gang scheduler "
                "never places them; add the output of 'kubectl get podgroups -A -o json' with --cluster",
                pod->namespace, run->gang.spec->name);
    }
    instance->queued.pod.gang = &run->gang;
    run->arrived++;
    gangs_retain(instance);
}

void gangs_admit(struct pod_instance *instance)
{
    struct gang_run *run = gang_run_of(instance);
    /* A pod with a scheduling gate is not a member yet. */
    if (instance_pod(instance)->spec->gated && !instance->was_found_placed)
        return;
    vec_push(&run->gang.members, instance_pod(instance));
    vec_push(&run->workers, (struct gang_worker){0});
    instance->gang_position = (uint32_t)run->workers.count;
}

static void remove_member(struct gang_run *run, struct pod_instance *instance)
{
    size_t index = instance->gang_position - 1;
    run->workers.items[index] = run->workers.items[--run->workers.count];
    run->gang.members.items[index] = run->gang.members.items[--run->gang.members.count];
    instance_of(run->gang.members.items[index])->gang_position = (uint32_t)index + 1;
    instance->gang_position = 0;
}

/* Resumes or pauses the work of one member. */
static void set_working(struct world *world, struct gang_run *run, size_t index, bool works)
{
    struct gang_worker *worker = &run->workers.items[index];
    struct pod_instance *instance = instance_of(run->gang.members.items[index]);
    if (!worker->is_up || worker->work_left_us == TIME_NEVER)
        return;
    worker->work_left_us -= works ? 0 : world->now_us - worker->since_us;
    worker->since_us = world->now_us;
    /* A pod whose work is done in this very instant is not paused, and still completes. */
    if (works || worker->work_left_us)
        instance_complete_at(world, instance, works ? time_after(world->now_us, worker->work_left_us) : TIME_NEVER);
}

static bool is_incomplete(const struct gang_run *run)
{
    return gang_counted_members(&run->gang) < run->gang.spec->min_members;
}

/* Adds the gang's bound requests to the total that incomplete gangs hold, or takes them out. */
static void count_held(struct gangs *gangs, const struct gang_run *run, int sign)
{
    for (size_t i = 0; is_incomplete(run) && i < HELD_RESOURCES; i++)
        gangs->bound[i] += sign * run->bound_requests[i];
}

/* Whether a pod that is leaving still counts towards its gang's minimum. It does if it completed, or if the gang has
 * started and nothing will replace the pod. */
static bool has_finished(const struct gang_run *run, const struct pod_instance *instance)
{
    return instance->outcome == OUTCOME_COMPLETED ||
           (run->started_us != TIME_NEVER && !instance->owned && !instance->has_successor &&
            (!instance->resubmits || instance->outcome == OUTCOME_DELETED));
}

static void update_worker(struct world *world, struct gang_run *run, struct pod_instance *instance)
{
    struct gang_worker *worker = &run->workers.items[instance->gang_position - 1], was = *worker;
    worker->is_bound = instance->conditions & CONDITION_EXISTS && instance->node;
    worker->is_terminating = worker->is_bound && !(instance->conditions & CONDITION_ACTIVE);
    worker->is_up = instance->conditions & CONDITION_SERVING;
    run->gang.bound += worker->is_bound - was.is_bound;
    run->gang.terminating += worker->is_terminating - was.is_terminating;
    run->up += worker->is_up - was.is_up;
    add_requests(run->bound_requests, instance_pod(instance),
                 worker->is_bound - was.is_bound + instance->update_sign * worker->is_bound);
    if (condition_change(instance, CONDITION_ACTIVE) < 0)
        run->gang.finished += has_finished(run, instance);
    if (worker->is_up && !was.is_up) {
        worker->work_left_us = instance_run_time_us(world, instance);
        if (run->is_working)
            set_working(world, run, instance->gang_position - 1, true);
    }
}

void gangs_note(struct world *world, struct pod_instance *instance, enum pod_event event)
{
    struct gang_run *run = gang_run_of(instance);
    if (!instance->gang_position || world->is_finished)
        return;
    count_held(&world->gangs, run, -1);
    update_worker(world, run, instance);
    count_held(&world->gangs, run, 1);
    if (event == POD_EVENT_INSTANCE_ENDED && instance->outcome == OUTCOME_COMPLETED) {
        run->completed++;
        run->last_completion_us = world->now_us;
    }
    if (!(instance->conditions & CONDITION_EXISTS))
        remove_member(run, instance);
    bool works = run->up + run->gang.finished >= run->gang.spec->min_members;
    if (works == run->is_working)
        return;
    run->is_working = works;
    run->started_us = MIN(run->started_us, world->now_us);
    for (size_t i = 0; i < run->workers.count; i++)
        set_working(world, run, i, works);
}

void gangs_retain(struct pod_instance *instance)
{
    gang_run_of(instance)->instances++;
}

static void free_run(struct gang_run *run)
{
    vec_free(&run->gang.members);
    vec_free(&run->workers);
    g_free(run);
}

void gangs_release(struct world *world, struct pod_instance *instance)
{
    struct gang_run *run = gang_run_of(instance);
    struct gangs *gangs = &world->gangs;
    /* Only a trace's gang is known to be over, because a controller may always create another pod. */
    if (--run->instances || !run->gang.spec->traced_pods || run->arrived < run->gang.spec->traced_pods)
        return;
    notify_gang(world, run);
    map_remove(&gangs->by_key, run->key);
    gangs->runs.items[run->index] = gangs->runs.items[--gangs->runs.count];
    gangs->runs.items[run->index]->index = run->index;
    free_run(run);
}

void gangs_count_assumed(struct world *world)
{
    int64_t sums[HELD_RESOURCES] = {0};
    FOR_EACH (assumed, scheduler_waiting_pods(world->scheduler)->waiting)
        if (assumed->queued->pod.gang)
            add_requests(sums, &assumed->queued->pod, 1);
    if (memcmp(sums, world->gangs.assumed, sizeof sums) != 0)
        notify_changing(world);
    memcpy(world->gangs.assumed, sums, sizeof sums);
}

static int compare_runs(const void *a, const void *b)
{
    return COMPARE((*(struct gang_run *const *)a)->gang.number, (*(struct gang_run *const *)b)->gang.number);
}

/* Whether any bound pod has a timer set, so that its resources may still be freed. */
static bool will_a_pod_leave(const struct world *world)
{
    FOR_EACH (instance, world->instances)
        if ((*instance)->phase >= PHASE_RUNNING &&
            (timer_is_set(&(*instance)->timer) || timer_is_set(&(*instance)->fixed_end)))
            return true;
    return false;
}

size_t gangs_find_deadlock(struct world *world)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = 0;
    vec_sort(&world->gangs.runs, compare_runs);
    FOR_EACH (item, world->gangs.runs) {
        const struct gang_run *run = *item;
        const struct gang *gang = &run->gang;
        bool has_pod_waiting = gang->members.count > (size_t)gang->bound;
        if (gang->bound > gang->terminating && has_pod_waiting && is_incomplete(run) && count++ < NAMES_SHOWN)
            g_string_append_printf(names, "%s%s/%s%s has %d of %d", names->len ? ", " : "", gang->spec->namespace,
                                   gang->spec->name, run->copy ? FORMAT("%c%u", COPY_MARK, run->copy + 1) : "",
                                   gang_counted_members(gang), gang->spec->min_members);
    }
    if (!count || will_a_pod_leave(world))
        return 0;
    warnings_add(
        &world->warnings,
        "deadlock: %zu %s resources but cannot start, and no running pod will ever leave: %s%s. A gang scheduler "
        "avoids this: try --config coscheduling or --config volcano",
        count, count == 1 ? "gang holds" : "gangs hold", names->str, count > NAMES_SHOWN ? ", and others" : "");
    return count;
}

void gangs_close(struct world *world)
{
    vec_sort(&world->gangs.runs, compare_runs);
    FOR_EACH (run, world->gangs.runs)
        notify_gang(world, *run);
}

void gangs_free(struct gangs *gangs)
{
    FOR_EACH (run, gangs->runs)
        free_run(*run);
    vec_free(&gangs->runs);
    map_free(&gangs->by_key);
}
