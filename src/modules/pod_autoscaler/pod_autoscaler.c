/* The HorizontalPodAutoscaler controller, which syncs each autoscaler every 15 seconds from its creation. Mirrors Run
 * in pkg/controller/podautoscaler/horizontal.go. */
#include "modules/pod_autoscaler/metric_checks.h"
#include "modules/pod_autoscaler/observed_demand.h"
#include "modules/pod_autoscaler/scaler.h"
#include "modules/workloads/workloads.h"

/* The scalers that were created at one instant, which sync together. */
struct round {
    struct timer timer;
    int64_t due_us;
    VEC(struct scaler *) scalers;
};

struct pod_autoscalers {
    struct world *world;
    VEC(struct scaler *) all;
    size_t capped; /* How many of those have wanted more than their maxReplicas. It is set at the end. */
    VEC(const struct pod_autoscaler *) objects; /* The autoscalers that exist, whether or not their targets do. */
    VEC(struct round *) rounds;
};

static void on_round(struct world *world, struct timer *timer)
{
    struct round *round = TIMER_OWNER(timer, struct round, timer);
    size_t kept = 0;
    FOR_EACH (scaler, round->scalers)
        if (!(*scaler)->is_stopped && (scaler_would_repeat(*scaler, round->due_us) || scaler_sync(*scaler)))
            round->scalers.items[kept++] = *scaler;
    round->scalers.count = kept;
    round->due_us += SYNC_PERIOD_US;
    world_set_timer(world, timer, kept ? round->due_us : TIME_NEVER, EVENT_TIMER, on_round);
}

static void add_scaler(struct pod_autoscalers *scalers, struct controller *controller,
                       const struct pod_autoscaler *spec)
{
    struct world *world = scalers->world;
    struct round *round = scalers->rounds.count ? vec_last(&scalers->rounds) : NULL;
    if (!round || round->due_us != world_now_us(world) || !timer_is_set(&round->timer)) {
        round = arena_copy(world_arena(world), &(struct round){.due_us = world_now_us(world)}, sizeof *round);
        vec_push(&scalers->rounds, round);
        world_set_timer(world, &round->timer, round->due_us, EVENT_TIMER, on_round);
    }
    vec_push(&scalers->all, scaler_create(controller, spec));
    vec_push(&round->scalers, vec_last(&scalers->all));
}

static void start(void *state, const void *settings, struct world *world)
{
    ((struct pod_autoscalers *)state)->world = world;
    FOR_EACH (spec, world_scenario(world)->objects->autoscalers)
        vec_push(&((struct pod_autoscalers *)state)->objects, spec);
    FOR_EACH (controller, workloads_of(world)->controllers)
        if ((*controller)->spec->autoscaler)
            add_scaler(state, *controller, (*controller)->spec->autoscaler);
}

/* Starts the workload's scaler afresh, for the oldest autoscaler that names it. The scaler's history is lost. */
static void restart_scaler(struct pod_autoscalers *scalers, symbol workload)
{
    FOR_EACH (scaler, scalers->all)
        (*scaler)->is_stopped |= (*scaler)->spec->workload == workload;
    struct controller *controller = workloads_find(workloads_of(scalers->world), workload);
    FOR_EACH (spec, scalers->objects) {
        if ((*spec)->workload == workload && controller && controller_has_replicas(controller->spec)) {
            add_scaler(scalers, controller, *spec);
            return;
        }
    }
}

/* An autoscaler and its target may be applied in either order, and each may be deleted without the other. */
static bool object_changed(void *state, const struct object *object, bool is_deleted)
{
    struct pod_autoscalers *scalers = state;
    if (g_strv_contains(workload_kinds, object->kind))
        restart_scaler(scalers, ((const struct controller_spec *)object->value)->workload);
    if (!object_is(object, "HorizontalPodAutoscaler"))
        return false;
    const struct pod_autoscaler *spec = object->value;
    symbol old_target = NULL;
    size_t at = 0;
    while (at < scalers->objects.count &&
           (scalers->objects.items[at]->namespace != spec->namespace || scalers->objects.items[at]->name != spec->name))
        at++;
    if (at < scalers->objects.count) {
        old_target = scalers->objects.items[at]->workload;
        vec_erase(&scalers->objects, at);
    }
    if (!is_deleted)
        vec_insert(&scalers->objects, at, spec);
    if (old_target)
        restart_scaler(scalers, old_target);
    if (!is_deleted && spec->workload != old_target)
        restart_scaler(scalers, spec->workload);
    return true;
}

static void finish(void *state)
{
    enum { MAX_NAMED = 3 };
    struct pod_autoscalers *scalers = state;
    FOR_EACH (scaler, scalers->all)
        if ((*scaler)->capped_us != TIME_NEVER && scalers->capped++ < MAX_NAMED)
            warnings_add(world_warnings(scalers->world),
                         "at %g s the autoscaler of %s wants more than its maxReplicas, %d",
                         to_seconds((*scaler)->capped_us), (*scaler)->spec->workload, (*scaler)->max_replicas);
    if (scalers->capped > MAX_NAMED)
        warnings_add(world_warnings(scalers->world), "%zu more autoscalers reach their maxReplicas",
                     scalers->capped - MAX_NAMED);
}

static void report(void *state, double *metrics, struct results *results)
{
    metrics[0] = (double)((struct pod_autoscalers *)state)->capped;
}

static void stop(void *state)
{
    struct pod_autoscalers *scalers = state;
    FOR_EACH (scaler, scalers->all)
        scaler_free(*scaler);
    FOR_EACH (round, scalers->rounds)
        vec_free(&(*round)->scalers);
    vec_free(&scalers->rounds);
    vec_free(&scalers->all);
    vec_free(&scalers->objects);
}

static void read_autoscaler(struct read_context *in, struct objects *objects, const struct doc *object)
{
    vec_push(&objects->autoscalers, pod_autoscaler_read(in, object));
}

/* This runs after every module's read_cluster, since right-sizing changes how many replicas are needed. */
static void find_demands(const struct module_loading *loading, void *settings)
{
    observed_demands_find(&loading->in->catalog->arena, loading->scenario);
    FOR_EACH (controller, loading->scenario->controllers)
        if (controller->autoscaler)
            controller->replicas_needed = replicas_needed_by(loading->scenario, controller);
    pod_autoscalers_check(loading->in, loading->scenario);
}

static const struct object_kind kinds[] = {
    {"HorizontalPodAutoscaler", .read = read_autoscaler},
    {0},
};

static const struct module_metric metrics[] = {
    {{"hpas_at_max", "HPAs held back by maxReplicas", UNIT_COUNT, LOWER_IS_BETTER, .is_whole_run = true}},
    {{0}},
};

const struct module module_pod_autoscaler = {
    .metrics = metrics,
    .summary = {"Pod autoscalers", "{hpas_at_max} wanted more than maxReplicas"},
    .name = "pod_autoscaler",
    .kinds = kinds,
    .read_events = find_demands,
    .state_size = sizeof(struct pod_autoscalers),
    .start = start,
    .object_changed = object_changed,
    .finish = finish,
    .report = report,
    .stop = stop,
};
