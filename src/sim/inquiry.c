#include "sim/inquiry.h"

#include "controllers/control_plane.h"
#include "world/state.h"

void inquire_at_start(const struct scenario *scenario, uint64_t seed, const listed_pods *pods,
                      explanation_visitor *visit, void *context, struct error *err)
{
    struct world *world = world_create(scenario, seed, NULL);
    world_populate(world, NULL);
    struct trace_cursor *cursor = trace_open(scenario->workload->trace);
    for (const struct trace_event *event; (event = trace_next(cursor)) && !event->time_us && event->kind != TRACE_POD;)
        if (event->kind == TRACE_NODE_JOIN)
            machine_apply(world, event);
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

struct biographer {
    struct watch watch;
    struct biography *biography;
    uint64_t serial;
    bool done;
};

static bool is_failure(const struct attempt *attempt, uint32_t life)
{
    return attempt->life == life && attempt->explanation->result != EXPLAINED_SCHEDULED &&
           attempt->explanation->result != EXPLAINED_PREEMPTS;
}

static void on_attempt(void *context, const struct pod *pod, struct explanation *explanation, int64_t now_us)
{
    struct biographer *biographer = context;
    struct biography *biography = biographer->biography;
    struct attempt attempt = {now_us, pod->life, 0, explanation};
    if (biographer->done || life_of(pod)->serial != biographer->serial) {
        explanation_destroy(explanation);
        return;
    }
    struct attempt *last = biography->attempts.count > 1 ? &vec_last(&biography->attempts) : NULL;
    if (last && is_failure(&attempt, pod->life) && is_failure(last, pod->life) && is_failure(last - 1, pod->life)) {
        attempt.repeats = last->repeats + 1;
        explanation_destroy(last->explanation);
        *last = attempt;
    } else {
        vec_push(&biography->attempts, attempt);
    }
}

static void on_pod(void *context, const struct life *life, enum news news, int64_t now_us)
{
    struct biographer *biographer = context;
    struct biography *biography = biographer->biography;
    if (!biography->found && watch_covers(&biographer->watch, life_pod(life))) {
        biography->found = true;
        biographer->serial = life->serial;
    }
    if (!biography->found || life->serial != biographer->serial || news != NEWS_POD_GONE)
        return;
    biographer->done = true;
    biography->was_found_placed = life->was_found_placed;
    biography->outcome = life->outcome;
    biography->node = life->node ? life->node->name : NULL;
    biography->waited_us = life->waited_us;
}

void inquire_by_replay(const struct scenario *scenario, uint64_t seed, const char *namespace, const char *name,
                       struct biography *biography, struct error *err)
{
    *biography = (struct biography){0};
    struct biographer biographer = {{namespace, name, on_attempt, &biographer}, biography};
    struct world *world = world_create(scenario, seed, &biographer.watch);
    world_observe(world, (struct observer){.context = &biographer, .pod_changed = on_pod});
    struct control_plane *plane = control_plane_start(world);
    while (!biographer.done && world_step(world))
        continue;
    if (error_pass_on(err, world_error(world)))
        world_close(world);
    control_plane_destroy(plane);
    world_destroy(world);
}

void biography_free(struct biography *biography)
{
    FOR_EACH (attempt, biography->attempts)
        explanation_destroy(attempt->explanation);
    vec_free(&biography->attempts);
}

struct explanation *inquire_after_never_placed(const struct scenario *scenario, uint64_t seed)
{
    struct world *world = world_create(scenario, seed, NULL);
    struct control_plane *plane = control_plane_start(world);
    while (world_step(world))
        continue;
    const struct life *first = NULL;
    FOR_EACH (life, world->lives)
        if ((*life)->phase == PHASE_WAITING && !(*life)->was_placed &&
            (!first || ((*life)->was_pending_in_dump != first->was_pending_in_dump ? first->was_pending_in_dump
                                                                                   : (*life)->serial < first->serial)))
            first = *life;
    struct explanation *explanation = first ? scheduler_explain(world->scheduler, life_pod(first), NULL) : NULL;
    control_plane_destroy(plane);
    world_destroy(world);
    return explanation;
}
