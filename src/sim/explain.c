/* Runs a scenario only as far as is needed to explain the scheduler's decisions about some pods. */
#include "sim/explain.h"

#include "sim/settled_cluster.h"

/* Returns the pod, or a gated copy if it is pending and is itself among the judged pods. Otherwise the cluster would
 * place it first, and it would be judged against itself. */
static const struct listed_pod *held_back_if_judged(struct catalog *catalog, const struct listed_pod *pod,
                                                    const listed_pods *judged)
{
    FOR_EACH (other, *judged) {
        if (*pod->node || other->spec->namespace != pod->spec->namespace || strcmp(other->name, pod->name) != 0)
            continue;
        struct listed_pod *copy = arena_copy(&catalog->arena, pod, sizeof *pod);
        struct pod_spec *gated = pod_spec_add(catalog, pod->spec);
        gated->gated = true;
        copy->spec = gated;
        copy->nominated_node = catalog->known.empty;
        return copy;
    }
    return pod;
}

/* Whether the workload only lends its selector to pods that were written by hand: it asks for no replicas, and none
 * of its pods comes from a real cluster. */
static bool is_only_a_selector(const struct scenario *scenario, const struct controller_spec *controller)
{
    if (!controller_has_replicas(controller) || controller->replicas || controller->is_dumped)
        return false;
    FOR_EACH (pod, scenario->pods)
        if ((*pod)->controller == controller->workload && (*pod)->uid)
            return false;
    return true;
}

/* If the pod fits nowhere, adds what the node autoscalers do about that. */
static void ask_autoscalers(const struct world *world, const struct pod *pod, struct explanation *explanation)
{
    g_autoptr(GString) why = g_string_new(NULL);
    FOR_EACH (active, world_scenario(world)->modules) {
        if (!active->module->explain_pod || explanation->result != EXPLAINED_UNSCHEDULABLE)
            continue;
        g_autoptr(GString) own = g_string_new(NULL);
        active->module->explain_pod(world_module_state(world, active->module), pod, own);
        g_string_append_printf(why, "%s%s", why->len && own->len ? " " : "", own->str);
    }
    explanation->autoscaler = why->len ? arena_format(&explanation->arena, "%s", g_strstrip(why->str)) : NULL;
}

void explain_new_pods(struct catalog *catalog, const struct scenario *scenario, uint64_t seed, int64_t at_us,
                      const listed_pods *pods, explanation_visitor *visit, void *context, struct error *err)
{
    struct scenario start = scenario_cut_at(scenario, at_us);
    if (at_us == TIME_NEVER)
        start.until_us = scenario_window_end_us(scenario) ? 0 : TIME_NEVER;
    start.pods = (__typeof__(start.pods)){0};
    start.controllers = (__typeof__(start.controllers)){0};
    start.modules = (__typeof__(start.modules)){0};
    bool is_dump = false;
    FOR_EACH (pod, scenario->pods) {
        vec_push(&start.pods, held_back_if_judged(catalog, *pod, pods));
        is_dump |= (*pod)->uid != 0;
    }
    /* Pods that were bound by hand describe the state to be judged, so no taint evicts them. */
    FOR_EACH (active, scenario->modules)
        if (is_dump || strcmp(active->module->name, "taint_eviction") != 0)
            vec_push(&start.modules, *active);
    FOR_EACH (controller, scenario->controllers)
        if (!is_only_a_selector(scenario, controller))
            vec_push(&start.controllers, *controller);
    struct world *world = settled_cluster_create(&start, seed);
    /* Preemption goes by the status that the input gives each budget. */
    world_set_budgets(world, (budget_list){scenario->objects->budgets.items, scenario->objects->budgets.count});
    FOR_EACH (pod, *pods) {
        if (!error_pass_on(err, world_error(world)))
            break;
        struct explanation *explanation = world_explain(world, pod);
        struct pod judged = {pod->spec, pod->spec->requests, pod->spec->priority, .name = pod->name,
                             .pinned = pod->pinned};
        ask_autoscalers(world, &judged, explanation);
        visit(context, explanation);
        explanation_destroy(explanation);
    }
    world_destroy(world);
    vec_free(&start.modules);
    vec_free(&start.pods);
    vec_free(&start.controllers);
}

/* Records the history of the first pod that has the target's name. */
struct history_recorder {
    struct explain_target target;
    struct pod_history *pod_history;
    uint64_t serial;
    bool done;
    const struct pod *attempted; /* The pod as of its last attempt. */
    bool has_new_attempt;
};

/* Whether this was an attempt on that instance, and it neither placed the pod nor preempted for it. */
static bool is_failure(const struct attempt *attempt, uint32_t instance)
{
    return attempt->instance == instance && attempt->explanation->result != EXPLAINED_SCHEDULED &&
           attempt->explanation->result != EXPLAINED_PREEMPTS;
}

static void on_attempt(void *context, const struct pod *pod, struct explanation *explanation, int64_t now_us)
{
    struct history_recorder *recorder = context;
    struct pod_history *pod_history = recorder->pod_history;
    struct attempt attempt = {now_us, pod->instance_number, 0, explanation};
    if (recorder->done || instance_of(pod)->serial != recorder->serial) {
        explanation_destroy(explanation);
        return;
    }
    recorder->attempted = pod;
    recorder->has_new_attempt = true;
    struct attempt *last = pod_history->attempts.count > 1 ? &vec_last(&pod_history->attempts) : NULL;
    if (last && is_failure(&attempt, pod->instance_number) && is_failure(last, pod->instance_number) &&
        is_failure(last - 1, pod->instance_number)) {
        attempt.repeats = last->repeats + 1;
        explanation_destroy(last->explanation);
        *last = attempt;
    } else {
        vec_push(&pod_history->attempts, attempt);
    }
}

static void on_pod(void *context, const struct pod_instance *instance, enum pod_event event, int64_t now_us)
{
    struct history_recorder *recorder = context;
    struct pod_history *pod_history = recorder->pod_history;
    if (!pod_history->found && explain_target_covers(&recorder->target, instance_pod(instance))) {
        pod_history->found = true;
        recorder->serial = instance->serial;
    }
    if (!pod_history->found || instance->serial != recorder->serial || event != POD_EVENT_GONE)
        return;
    recorder->done = true;
    pod_history->was_found_placed = instance->was_found_placed;
    pod_history->outcome = instance->outcome;
    pod_history->node = instance->node ? instance->node->name : NULL;
    pod_history->waited_us = instance->waited_us;
}

/* A refused pod never exists, so it goes by the name of its workload. */
static void find_refusal(const struct world *world, const struct explain_target *target,
                         struct pod_history *pod_history)
{
    FOR_EACH (refusal, world_refusals(world)) {
        if (pod_history->found || !explain_target_covers(target, &refusal->pod))
            continue;
        pod_history->found = pod_history->never_exists = true;
        vec_push(&pod_history->attempts,
                 (struct attempt){world_now_us(world), 1, 0,
                                  explanation_create(&refusal->pod, EXPLAINED_REFUSED, refusal->reason)});
    }
}

/* The autoscalers are asked between two instants, when no scheduling cycle is under way. */
static void ask_about_last_attempt(const struct world *world, struct history_recorder *recorder)
{
    if (recorder->attempted && !recorder->done && instance_of(recorder->attempted)->phase == PHASE_WAITING)
        ask_autoscalers(world, recorder->attempted, vec_last(&recorder->pod_history->attempts).explanation);
    recorder->has_new_attempt = false;
}

void explain_by_replay(const struct scenario *scenario, uint64_t seed, const char *namespace, const char *name,
                       struct pod_history *pod_history, struct error *err)
{
    *pod_history = (struct pod_history){0};
    struct history_recorder recorder = {{namespace, name, on_attempt, &recorder}, pod_history};
    struct world *world = world_create(scenario, seed, &recorder.target);
    world_observe(world, (struct observer){.context = &recorder, .pod_changed = on_pod});
    world_start(world);
    while (!recorder.done && world_step(world))
        if (recorder.has_new_attempt)
            ask_about_last_attempt(world, &recorder);
    if (error_pass_on(err, world_error(world))) {
        /* For a pod that still waits, the last word is on why it does so in the end. */
        ask_about_last_attempt(world, &recorder);
        world_finish(world);
    }
    find_refusal(world, &recorder.target, pod_history);
    world_destroy(world);
}

void pod_history_free(struct pod_history *pod_history)
{
    FOR_EACH (attempt, pod_history->attempts)
        explanation_destroy(attempt->explanation);
    vec_free(&pod_history->attempts);
}

struct explanation *explain_after_never_placed(const struct scenario *scenario, uint64_t seed)
{
    struct world *world = world_create(scenario, seed, NULL);
    world_start(world);
    while (world_step(world))
        continue;
    const struct pod_instance *first = NULL;
    FOR_EACH (instance, world_pods(world))
        if ((*instance)->phase == PHASE_WAITING && !(*instance)->was_placed &&
            (!first ||
             ((*instance)->was_pending_in_dump != first->was_pending_in_dump ? first->was_pending_in_dump
                                                                             : (*instance)->serial < first->serial)))
            first = *instance;
    struct explanation *explanation = first ? world_explain_pod(world, first) : NULL;
    if (explanation)
        ask_autoscalers(world, instance_pod(first), explanation);
    world_destroy(world);
    return explanation;
}
