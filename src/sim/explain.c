/* Runs a scenario only as far as is needed to explain the scheduler's decisions about some pods. */
#include "sim/explain.h"

#include "world/world.h"

void explain_at_start(const struct scenario *scenario, uint64_t seed, const listed_pods *pods,
                      explanation_visitor *visit, void *context, struct error *err)
{
    /* The pods are judged against the cluster as it was found, before any controller acts. */
    struct scenario as_found = *scenario;
    as_found.modules.count = 0;
    struct world *world = world_create(&as_found, seed, NULL);
    world_start(world);
    struct trace_cursor *cursor = trace_open(scenario->workload->trace);
    for (const struct trace_event *event; (event = trace_next(cursor)) && !event->time_us && event->kind != TRACE_POD;)
        if (event->kind == TRACE_NODE_JOIN)
            world_apply_node_event(world, event);
    trace_close(cursor);
    FOR_EACH (pod, *pods) {
        if (!error_pass_on(err, world_error(world)))
            break;
        struct explanation *explanation = world_explain(world, pod);
        visit(context, explanation);
        explanation_destroy(explanation);
    }
    world_destroy(world);
}

/* Records the history of the first pod that has the target's name. */
struct history_recorder {
    struct explain_target target;
    struct pod_history *pod_history;
    uint64_t serial;
    bool done;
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

void explain_by_replay(const struct scenario *scenario, uint64_t seed, const char *namespace, const char *name,
                       struct pod_history *pod_history, struct error *err)
{
    *pod_history = (struct pod_history){0};
    struct history_recorder recorder = {{namespace, name, on_attempt, &recorder}, pod_history};
    struct world *world = world_create(scenario, seed, &recorder.target);
    world_observe(world, (struct observer){.context = &recorder, .pod_changed = on_pod});
    world_start(world);
    while (!recorder.done && world_step(world))
        continue;
    if (error_pass_on(err, world_error(world)))
        world_finish(world);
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
    world_destroy(world);
    return explanation;
}
