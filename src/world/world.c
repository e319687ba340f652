/* The course of an instant. */
#include "base/check.h"
#include "world/state.h"

struct world *world_create(const struct scenario *scenario, uint64_t seed, const struct watch *watch)
{
    struct world *world = g_new0(struct world, 1);
    world->scenario = scenario;
    world->seed = seed;
    world->cluster = cluster_create(scenario->catalog, scenario->objects);
    world->scheduler = scheduler_create(scenario->config, world->cluster, scenario->engine);
    world->feed = feed_open(scenario, seed);
    world->next_event = world->feed->next(world->feed);
    if (watch) {
        world->watch = *watch;
        scheduler_watch(world->scheduler, watch->watcher, watch->context);
    }
    return world;
}

void world_destroy(struct world *world)
{
    if (!world)
        return;
    scheduler_destroy(world->scheduler);
    cluster_destroy(world->cluster);
    world->feed->close(world->feed);
    names_free(world);
    lives_free(world);
    agenda_free(&world->agenda);
    vec_free(&world->observers);
    vec_free(&world->machines);
    vec_free(&world->looping);
    notices_free(&world->notices);
    arena_free(&world->arena);
    g_free(world);
}

static struct node *present_node(const struct world *world, symbol name)
{
    struct node *node = cluster_find_node(world->cluster, name);
    return node && node->present ? node : NULL;
}

static void add_listed_pod(struct world *world, const struct listed_pod *listed, int64_t latest_start_s)
{
    struct node *node = present_node(world, listed->node);
    if (*listed->node && !node) {
        notices_add_once(&world->notices, "missing node",
                         "%s:%d: pod %s is on the node %s, which is not in the cluster; such pods are left out",
                         listed->where.file, listed->where.line, listed->name, listed->node);
        return;
    }
    if (!node && listed->grace_left_us >= 0)
        return;
    struct life *life = life_create(world, listed->spec, listed->name);
    life->resubmits = world->scenario->resubmits && listed->spec->workload;
    names_add(world, life, "");
    if (!node) {
        life_submit(world, life, present_node(world, listed->nominated_node));
        return;
    }
    life->applicant.pod.start_s = listed->start_time_s ? listed->start_time_s - latest_start_s - 1 : 0;
    life_place(world, life, node);
    if (listed->grace_left_us >= 0)
        life_terminate(world, life, OUTCOME_DELETED, listed->grace_left_us);
    if (listed->grace_left_us >= 0 && listed->preempted)
        cluster_mark_terminating(world->cluster, node, life_pod(life), true);
}

void world_populate(struct world *world)
{
    FOR_EACH (node, world->scenario->nodes)
        machine_join(world, *node);
    int64_t latest_start_s = 0;
    FOR_EACH (listed, world->scenario->objects->pods)
        latest_start_s = MAX(latest_start_s, listed->start_time_s);
    FOR_EACH (listed, world->scenario->objects->pods)
        add_listed_pod(world, listed, latest_start_s);
}

static void arrive(struct world *world, const struct trace_event *event)
{
    struct life *life = life_create(world, event->spec, event->name);
    life->applicant.pod.demand = trace_event_demand(event);
    life->applicant.pod.priority = event->priority;
    life->resubmits = world->scenario->resubmits;
    if (event->ends_at_fixed_time)
        life_end_at(world, life, time_after(world->now_us, event->duration_us));
    else
        life->duration_us = event->duration_us;
    names_add(world, life, event->after);
    if (!life->blockers)
        life_submit(world, life, NULL);
}

static enum event_kind kind_of(const struct trace_event *event)
{
    return event->kind == TRACE_POD          ? EVENT_ARRIVAL
           : event->kind == TRACE_POD_DELETE ? EVENT_DEPARTURE
                                             : EVENT_NODE_CHANGE;
}

static void apply_trace_event(struct world *world, const struct trace_event *event)
{
    loops_note_progress(world);
    if (event->kind == TRACE_POD)
        arrive(world, event);
    else if (event->kind == TRACE_POD_DELETE)
        names_delete(world, event->namespace, event->name);
    else
        machine_apply(world, event);
}

/* Of two events of one kind, the agenda's goes before the trace's. */
static void apply_due_events(struct world *world)
{
    for (;;) {
        const struct trace_event *event =
            world->next_event && world->next_event->time_us == world->now_us ? world->next_event : NULL;
        struct alarm *alarm = agenda_take(&world->agenda, world->now_us, event ? kind_of(event) : EVENT_TIMER);
        if (!alarm && !event && !world->early_deletions.count)
            return;
        world_changing(world);
        if (alarm) {
            alarm->ring(world, alarm);
        } else if (event) {
            apply_trace_event(world, event);
            world->next_event = world->feed->next(world->feed);
        } else {
            names_delete_newcomers(world);
        }
    }
}

static void commit(struct world *world, const struct proposal *proposal)
{
    if (proposal->kind == PROPOSAL_BIND) {
        if (world->scenario->checks_invariants)
            world_check_binding(proposal);
        life_start(world, life_of(&proposal->applicant->pod), proposal->node);
        scheduler_confirm_binding(world->scheduler, proposal, world->now_us);
        return;
    }
    FOR_EACH (victim, *proposal->victims) {
        struct life *life = life_of(*victim);
        if (life->phase == PHASE_RUNNING)
            loops_note_preemption(world, life);
        life_terminate(world, life, OUTCOME_PREEMPTED, (*victim)->spec->grace_us);
    }
}

static int64_t next_instant_us(struct world *world)
{
    int64_t traced_us = world->next_event ? world->next_event->time_us : TIME_NEVER;
    int64_t alarm_us = agenda_next_us(&world->agenda, traced_us), next_us = MIN(alarm_us, traced_us);
    bool last = next_us == TIME_NEVER || next_us > world->scenario->until_us;
    int64_t timer_us = scheduler_next_timer_us(world->scheduler, last);
    return MIN(next_us, timer_us);
}

bool world_step(struct world *world)
{
    int64_t next_us = world->started ? next_instant_us(world) : 0;
    if (next_us == TIME_NEVER || next_us > world->scenario->until_us)
        return false;
    CHECK(next_us > world->now_us || !world->started);
    world->now_us = next_us;
    world->started = true;
    apply_due_events(world);
    scheduler_run_timers(world->scheduler, world->now_us);
    for (struct proposal proposal; scheduler_propose(world->scheduler, world->now_us, &proposal);) {
        world_expect(world, proposal.node);
        world_changing(world);
        commit(world, &proposal);
        apply_due_events(world);
    }
    if (world->scenario->checks_invariants)
        world_check(world);
    return true;
}

void world_close(struct world *world)
{
    lives_close(world);
}

struct explanation *world_explain(struct world *world, const struct listed_pod *listed)
{
    struct pod pod = {.spec = listed->spec,
                      .demand = listed->spec->demand,
                      .priority = listed->spec->priority,
                      .life = 1,
                      .submission = world->submissions++,
                      .name = listed->name};
    pod_draw_chance(&pod, world->seed);
    return scheduler_explain(world->scheduler, &pod, present_node(world, listed->nominated_node));
}

const struct cluster *world_cluster(const struct world *world)
{
    return world->cluster;
}

int64_t world_now_us(const struct world *world)
{
    return world->now_us;
}

const struct notices *world_notices(const struct world *world)
{
    return &world->notices;
}
