#include "world/state.h"

enum { NAMES_SHOWN = 6 };

struct gang_worker {
    bool is_up, is_bound, is_terminating;
    int64_t work_left_us, since_us;
};

static void add_demand(int64_t *sums, const struct pod *pod, int sign)
{
    sums[0] += sign * pod->demand.cpu.amount;
    sums[1] += sign * pod->demand.memory.amount;
    sums[2] += sign * pod->demand.gpu_milli;
}

static const struct gang_spec *spec_named_by(struct world *world, const struct pod_spec *pod)
{
    const struct gang_spec *spec = map_get(&world->scenario->objects->gangs, gang_identity(pod->namespace, pod->group));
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

void gangs_enrol(struct world *world, struct life *life, const struct gang_spec *spec, uint32_t copy)
{
    const struct pod_spec *pod = life_pod(life)->spec;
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
            notices_add_once(
                &world->notices, "missing group",
                "pods name the PodGroup %s/%s, which the input lacks. Such pods are no gang, and a gang scheduler "
                "never places them; add the output of 'kubectl get podgroups -A -o json' with --cluster",
                pod->namespace, run->gang.spec->name);
    }
    life->applicant.pod.gang = &run->gang;
    run->arrived++;
    gangs_retain(life);
}

void gangs_admit(struct life *life)
{
    struct gang_run *run = gang_run_of(life);
    if (life_pod(life)->spec->gated && !life->was_found_placed)
        return;
    vec_push(&run->gang.members, life_pod(life));
    vec_push(&run->workers, (struct gang_worker){0});
    life->gang_place = (uint32_t)run->workers.count;
}

static void dismiss(struct gang_run *run, struct life *life)
{
    size_t index = life->gang_place - 1;
    run->workers.items[index] = run->workers.items[--run->workers.count];
    run->gang.members.items[index] = run->gang.members.items[--run->gang.members.count];
    life_of(run->gang.members.items[index])->gang_place = (uint32_t)index + 1;
    life->gang_place = 0;
}

static void set_to_work(struct world *world, struct gang_run *run, size_t index, bool works)
{
    struct gang_worker *worker = &run->workers.items[index];
    struct life *life = life_of(run->gang.members.items[index]);
    if (!worker->is_up || worker->work_left_us == TIME_NEVER)
        return;
    worker->work_left_us -= works ? 0 : world->now_us - worker->since_us;
    worker->since_us = world->now_us;
    /* One that is done in this very instant is not kept waiting. */
    if (works || worker->work_left_us)
        life_complete_at(world, life, works ? time_after(world->now_us, worker->work_left_us) : TIME_NEVER);
}

static bool is_incomplete(const struct gang_run *run)
{
    return gang_strength(&run->gang) < run->gang.spec->min_members;
}

static void count_held(struct gangs *gangs, const struct gang_run *run, int sign)
{
    for (size_t i = 0; is_incomplete(run) && i < HELD_RESOURCES; i++)
        gangs->bound[i] += sign * run->bound_demand[i];
}

/* A pod that leaves a gang at work for good has done its part, unless a controller replaces it. */
static bool has_finished(const struct gang_run *run, const struct life *life)
{
    return life->outcome == OUTCOME_COMPLETED ||
           (run->started_us != TIME_NEVER && !life->member && !life->has_successor &&
            (!life->resubmits || life->outcome == OUTCOME_DELETED));
}

static void update_worker(struct world *world, struct gang_run *run, struct life *life)
{
    struct gang_worker *worker = &run->workers.items[life->gang_place - 1], was = *worker;
    worker->is_bound = life->vitals & VITAL_EXISTS && life->node;
    worker->is_terminating = worker->is_bound && !(life->vitals & VITAL_ACTIVE);
    worker->is_up = life->vitals & VITAL_SERVING;
    run->gang.bound += worker->is_bound - was.is_bound;
    run->gang.terminating += worker->is_terminating - was.is_terminating;
    run->up += worker->is_up - was.is_up;
    add_demand(run->bound_demand, life_pod(life), worker->is_bound - was.is_bound);
    if (life_gained(life, VITAL_ACTIVE) < 0)
        run->gang.finished += has_finished(run, life);
    if (worker->is_up && !was.is_up) {
        worker->work_left_us = life_run_time_us(world, life);
        if (run->is_working)
            set_to_work(world, run, life->gang_place - 1, true);
    }
}

void gangs_note(struct world *world, struct life *life, enum news news)
{
    struct gang_run *run = gang_run_of(life);
    if (!life->gang_place || world->is_closed)
        return;
    count_held(&world->gangs, run, -1);
    update_worker(world, run, life);
    count_held(&world->gangs, run, 1);
    if (news == NEWS_LIFE_ENDED && life->outcome == OUTCOME_COMPLETED) {
        run->completed++;
        run->last_completion_us = world->now_us;
    }
    if (!(life->vitals & VITAL_EXISTS))
        dismiss(run, life);
    bool works = run->up + run->gang.finished >= run->gang.spec->min_members;
    if (works == run->is_working)
        return;
    run->is_working = works;
    run->started_us = MIN(run->started_us, world->now_us);
    for (size_t i = 0; i < run->workers.count; i++)
        set_to_work(world, run, i, works);
}

void gangs_retain(struct life *life)
{
    gang_run_of(life)->lives++;
}

static void free_run(struct gang_run *run)
{
    vec_free(&run->gang.members);
    vec_free(&run->workers);
    g_free(run);
}

void gangs_release(struct world *world, struct life *life)
{
    struct gang_run *run = gang_run_of(life);
    struct gangs *gangs = &world->gangs;
    /* A controller may always send another pod. */
    if (--run->lives || !run->gang.spec->traced_pods || run->arrived < run->gang.spec->traced_pods)
        return;
    world_tell_gang(world, run);
    map_remove(&gangs->by_key, run->key);
    gangs->runs.items[run->index] = gangs->runs.items[--gangs->runs.count];
    gangs->runs.items[run->index]->index = run->index;
    free_run(run);
}

void gangs_count_assumed(struct world *world)
{
    int64_t sums[HELD_RESOURCES] = {0};
    FOR_EACH (assumed, scheduler_desk(world->scheduler)->waiting)
        if (assumed->applicant->pod.gang)
            add_demand(sums, &assumed->applicant->pod, 1);
    if (memcmp(sums, world->gangs.assumed, sizeof sums) != 0)
        world_changing(world);
    memcpy(world->gangs.assumed, sums, sizeof sums);
}

static int compare_runs(const void *a, const void *b)
{
    return COMPARE((*(struct gang_run *const *)a)->gang.number, (*(struct gang_run *const *)b)->gang.number);
}

static bool will_a_pod_leave(const struct world *world)
{
    FOR_EACH (life, world->lives)
        if ((*life)->phase >= PHASE_RUNNING && (alarm_is_set(&(*life)->alarm) || alarm_is_set(&(*life)->fixed_end)))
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
                                   gang_strength(gang), gang->spec->min_members);
    }
    if (!count || will_a_pod_leave(world))
        return 0;
    notices_add(
        &world->notices,
        "deadlock: %zu %s resources but cannot start, and no running pod will ever leave: %s%s. A gang scheduler "
        "avoids this: try --config coscheduling or --config volcano",
        count, count == 1 ? "gang holds" : "gangs hold", names->str, count > NAMES_SHOWN ? ", and others" : "");
    return count;
}

void gangs_close(struct world *world)
{
    vec_sort(&world->gangs.runs, compare_runs);
    FOR_EACH (run, world->gangs.runs)
        world_tell_gang(world, *run);
}

void gangs_free(struct gangs *gangs)
{
    FOR_EACH (run, gangs->runs)
        free_run(*run);
    vec_free(&gangs->runs);
    map_free(&gangs->by_key);
}
