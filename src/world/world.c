/* A world's lifecycle, from its creation to its end, and the accessors for what it holds. */
#include "world/internal/state.h"

struct world *world_create(const struct scenario *scenario, uint64_t seed, const struct explain_target *target)
{
    struct world *world = g_new0(struct world, 1);
    world->scenario = scenario;
    world->seed = seed;
    world->gives_one_attempt = scenario->fill.ratio > 0;
    accounts_init(world);
    usage_init(world);
    images_init(world);
    world->cluster = scenario_create_view(scenario, seed);
    world->scheduler = scheduler_create(scenario->config, world->cluster, scenario->engine);
    if (scenario->architecture.schedulers.count)
        world->scheduling = scheduling_create(&scenario->architecture, world->scheduler, notify_scheduler_work, world);
    world->feed = feed_open(scenario, seed);
    world->next_event = world->feed->next(world->feed);
    if (target) {
        world->target = *target;
        scheduler_set_attempt_listener(world->scheduler, target->listener, target->context);
    }
    return world;
}

void world_start(struct world *world)
{
    FOR_EACH (active, world->scenario->modules)
        vec_push(&world->modules, (struct running_module){active->module, active->settings,
                                                          arena_alloc(&world->arena, active->module->state_size)});
    for (size_t i = world->modules.count; i--;)
        if (world->modules.items[i].module->pod_changed)
            vec_push(&world->pod_watchers, world->modules.items[i]);
    FOR_EACH (running, world->modules)
        if (running->module->init)
            running->module->init(running->state, running->settings, world);
    populate(world);
    accounts_end_populating(world);
    devices_settle(&world->cluster->devices);
    FOR_EACH (running, world->modules)
        if (running->module->adoption_done)
            running->module->adoption_done(running->state);
    FOR_EACH (running, world->modules)
        if (running->module->start)
            running->module->start(running->state, running->settings, world);
}

void world_finish(struct world *world)
{
    for (size_t i = world->modules.count; i--;)
        if (world->modules.items[i].module->finish)
            world->modules.items[i].module->finish(world->modules.items[i].state);
    refusals_log(world);
    /* The analysis of an outage gives its own account of such pods. */
    if (world->scenario->outage_us == TIME_NEVER)
        attachments_warn(world);
    world->gangs.deadlocked = gangs_find_deadlock(world);
    FOR_EACH (observer, world->observers)
        if (observer->finishing)
            observer->finishing(observer->context);
    world->is_finished = true;
    instances_close(world);
    gangs_close(world);
}

void world_destroy(struct world *world)
{
    if (!world)
        return;
    FOR_EACH (running, world->modules)
        if (running->module->stop)
            running->module->stop(running->state);
    vec_free(&world->modules);
    vec_free(&world->pod_watchers);
    scheduling_destroy(world->scheduling);
    scheduler_destroy(world->scheduler);
    cluster_destroy(world->cluster);
    world->feed->close(world->feed);
    names_free(world);
    instances_free(world);
    gangs_free(&world->gangs);
    wait_reasons_free(&world->wait_reasons);
    usage_free(&world->usage);
    accounts_free(&world->quotas);
    vec_free(&world->refusals);
    map_free(&world->refusal_numbers);
    event_queue_free(&world->event_queue);
    vec_free(&world->observers);
    vec_free(&world->machines);
    vec_free(&world->looping);
    vec_free(&world->rejected_pods);
    attachments_free(&world->attachments);
    images_free(&world->images);
    vec_free(&world->pool_sizes);
    vec_free(&world->lost_zones);
    vec_free(&world->event_log);
    map_free(&world->static_pods);
    map_free(&world->jobs.earlier);
    warnings_free(&world->warnings);
    arena_free(&world->arena);
    g_free(world);
}

struct explanation *world_explain_pod(struct world *world, const struct pod_instance *instance)
{
    const struct pod *pod = instance_pod(instance);
    if (instance_is_kept_out(instance))
        return explanation_create(pod, EXPLAINED_REFUSED, instance->queued.wait_reason);
    if (instance->names_its_node)
        return kubelet_explain(world, pod);
    struct explanation *explanation = scheduler_explain(world->scheduler, pod, NULL);
    const struct node *disk_node = world_disk_conflict(world, instance).node;
    if (disk_node && disk_node->name == pod->pinned)
        explanation->message =
            arena_format(&explanation->arena, "%s It can start only on %s, which has its ReadWriteOnce disk.",
                         explanation->message, disk_node->name);
    return explanation;
}

struct explanation *world_explain(struct world *world, const struct listed_pod *listed)
{
    struct pod pod = {.spec = listed->spec,
                      .requests = listed->spec->requests,
                      .priority = listed->spec->priority,
                      .instance_number = 1,
                      .submission = world->submissions++,
                      .name = listed->name};
    /* A pod with a uid is past admission. */
    const char *refusal = listed->uid ? NULL : world_refusal_of(world, &pod);
    if (refusal)
        return explanation_create(&pod, EXPLAINED_REFUSED, refusal);
    /* A dumped pod's nodeName only says where the scheduler has put it. */
    if (*pod.spec->node_name && !listed->uid)
        return kubelet_explain(world, &pod);
    pod_draw_random_bits(&pod, world->seed);
    return scheduler_explain_first(world->scheduler, &pod, present_node(world, listed->nominated_node));
}

const struct cluster *world_cluster(const struct world *world)
{
    return world->cluster;
}

const struct gangs *world_gangs(const struct world *world)
{
    return &world->gangs;
}

const struct usage *world_usage(const struct world *world)
{
    return &world->usage;
}

struct resources world_locked(const struct world *world)
{
    return world->locked;
}

int64_t world_now_us(const struct world *world)
{
    return world->now_us;
}

bool world_is_finished(const struct world *world)
{
    return world->is_finished;
}

bool world_is_scheduling(const struct world *world)
{
    return world->is_scheduling;
}

const struct scenario *world_scenario(const struct world *world)
{
    return world->scenario;
}

uint64_t world_seed(const struct world *world)
{
    return world->seed;
}

struct scheduling *world_scheduling(const struct world *world)
{
    return world->scheduling;
}

struct arena *world_arena(struct world *world)
{
    return &world->arena;
}

void *world_module_state(const struct world *world, const struct module *module)
{
    FOR_EACH (running, world->modules)
        if (running->module == module)
            return running->state;
    return NULL;
}

void world_set_timer(struct world *world, struct timer *timer, int64_t time_us, enum event_kind kind,
                     timer_handler *fire)
{
    event_queue_set(&world->event_queue, timer, time_us, kind, fire);
}

const struct logged_event_type logged_scale_up = {"scale-up"}, logged_scale_down = {"scale-down"};

void world_log(struct world *world, struct logged_event event)
{
    event.time_us = world->now_us;
    event.detail = arena_format(&world->arena, "%s", event.detail);
    vec_push(&world->event_log, event);
}

struct warnings *world_warnings(struct world *world)
{
    return &world->warnings;
}

logged_event_list world_event_log(const struct world *world)
{
    return (logged_event_list){world->event_log.items, world->event_log.count};
}
