/* The node lifecycle controller notices that a node has stopped sending heartbeats, and taints it at the rate that
 * the health of its zone allows. Mirrors pkg/controller/nodelifecycle/node_lifecycle_controller.go:
 * monitorNodeHealth, handleDisruption and doNoExecuteTaintingPass. The module also makes the scenario's random
 * failures. */
#include "modules/node_lifecycle/node_lifecycle.h"

#include <inttypes.h>

#include "modules/node_lifecycle/random_failures.h"

#define HEARTBEAT_PERIOD_US (10 * SECOND_US)
#define MONITOR_PERIOD_US (5 * SECOND_US)
#define TAINT_INTERVAL_US (10 * SECOND_US)
#define SLOW_TAINT_INTERVAL_US (100 * SECOND_US)

enum { LARGE_ZONE = 50, FEWEST_UNHEALTHY = 3 };

enum { MODEL_KUBERNETES, MODEL_INSTANT };

struct settings {
    int model;
    int64_t detection_us;
    random_failure_rules random;
};

struct node_lifecycle {
    struct world *world;
    const struct settings *settings;
    VEC(struct node_watch *) by_node;
    VEC(struct zone_health *) zones;
    struct timer pass;
    bool had_failures, has_paused_evictions;
    struct failure_source failures;
};

struct zone_health {
    symbol region, name;
    int64_t ready, not_ready;
    size_t silent_count;            /* Noticed or not. */
    VEC(struct node_watch *) queue; /* For the NoExecute taint. */
    int64_t last_taint_us;
    bool is_held; /* Its rate is zero. */
};

struct node_watch {
    struct node_lifecycle *health;
    struct machine *machine;
    struct zone_health *zone;
    bool is_counted, is_silent, is_unreachable, is_queued;
    struct timer detection;
};

static struct zone_health *zone_of(struct node_lifecycle *health, const struct node *node)
{
    FOR_EACH (zone, health->zones)
        if ((*zone)->name == node->zone && (*zone)->region == node->region)
            return *zone;
    struct zone_health zone = {node->region, node->zone, .last_taint_us = -SLOW_TAINT_INTERVAL_US};
    vec_push(&health->zones, arena_copy(world_arena(health->world), &zone, sizeof zone));
    return vec_last(&health->zones);
}

static void count(const struct node_watch *watch, int sign)
{
    if (watch->is_counted)
        *(watch->is_unreachable ? &watch->zone->not_ready : &watch->zone->ready) += sign;
}

/* TIME_NEVER while so much of a small zone is down that the controller suspects itself. */
static int64_t taint_interval_us(const struct zone_health *zone)
{
    int64_t size = zone->ready + zone->not_ready;
    if (!zone->ready || zone->not_ready < FEWEST_UNHEALTHY || (float)zone->not_ready / (float)size < 0.55F)
        return TAINT_INTERVAL_US;
    return size > LARGE_ZONE ? SLOW_TAINT_INTERVAL_US : TIME_NEVER;
}

static void note_hold(struct node_lifecycle *health, const char *why)
{
    health->has_paused_evictions = true;
    warnings_add_once(
        world_warnings(health->world), "zone rules",
        "at %g s %s, so Kubernetes stops evicting the pods of failed nodes; failures.model=instant has no such rule",
        to_seconds(world_now_us(health->world)), why);
}

/* Returns when the zone next has a node to taint. */
static int64_t work_off(struct node_lifecycle *health, struct zone_health *zone)
{
    struct world *world = health->world;
    int64_t interval_us = taint_interval_us(zone);
    /* A bucket that had no rate starts empty. */
    if (zone->is_held)
        zone->last_taint_us = world_now_us(world);
    zone->is_held = interval_us == TIME_NEVER;
    if (!zone->queue.count || zone->is_held)
        return TIME_NEVER;
    if (zone->last_taint_us + interval_us <= world_now_us(world)) {
        zone->last_taint_us = world_now_us(world);
        world_mark_unreachable(world, zone->queue.items[0]->machine, EFFECTS_DO_NOT_SCHEDULE);
    }
    return zone->queue.count ? zone->last_taint_us + interval_us : TIME_NEVER;
}

static void on_detection(struct world *world, struct timer *timer)
{
    world_mark_unreachable(world, TIMER_OWNER(timer, struct node_watch, detection)->machine, EFFECT_NO_SCHEDULE);
}

static int64_t next_pass_us(int64_t time_us)
{
    return (time_us + MONITOR_PERIOD_US - 1) / MONITOR_PERIOD_US * MONITOR_PERIOD_US;
}

/* The grace period runs from the pass that saw the last heartbeat. Passes are a little late, so the one at its very end
 * counts. */
static void expect_silence(struct node_watch *watch, int64_t heartbeat_us)
{
    struct world *world = watch->health->world;
    int64_t time_us =
        next_pass_us(next_pass_us(heartbeat_us + HEARTBEAT_PERIOD_US) + watch->health->settings->detection_us) -
        HEARTBEAT_PERIOD_US;
    world_set_timer(world, &watch->detection, MAX(time_us, world_now_us(world)), EVENT_NODE_CHANGE, on_detection);
}

static int64_t last_heartbeat_us(const struct world *world, const struct node *node)
{
    return world_now_us(world) - (int64_t)(((uint64_t)world_now_us(world) +
                                            hash_mix(hash_text(world_seed(world), "heartbeat"), node->name_hash) / 2) %
                                           HEARTBEAT_PERIOD_US);
}

static void on_pass(struct world *world, struct timer *timer)
{
    struct node_lifecycle *health = TIMER_OWNER(timer, struct node_lifecycle, pass);
    int64_t ready = 0, not_ready = 0, next_us = TIME_NEVER;
    FOR_EACH (zone, health->zones) {
        ready += (*zone)->ready;
        not_ready += (*zone)->not_ready;
    }
    bool all_are_down = not_ready && !ready;
    if (all_are_down) {
        FOR_EACH (watch, health->by_node)
            if ((*watch)->machine->unreachable_effects & EFFECT_NO_EXECUTE)
                world_mark_unreachable(world, (*watch)->machine, EFFECT_NO_SCHEDULE);
        FOR_EACH (zone, health->zones)
            (*zone)->is_held = true;
        note_hold(health, "no node is Ready");
    }
    for (size_t i = 0; !all_are_down && i < health->zones.count; i++) {
        struct zone_health *zone = health->zones.items[i];
        int64_t zone_us = work_off(health, zone);
        next_us = MIN(next_us, zone_us);
        if (zone->queue.count && taint_interval_us(zone) == TIME_NEVER &&
            zone->not_ready + zone->ready > (int64_t)zone->silent_count)
            note_hold(health, FORMAT("%" PRId64 " of the %" PRId64 " nodes in the zone '%s' are down", zone->not_ready,
                                     zone->not_ready + zone->ready, zone->name));
    }
    world_set_timer(world, timer, next_us, EVENT_TIMER, on_pass);
}

static void set_queued(struct node_watch *watch, bool is_queued)
{
    if (is_queued && !watch->is_queued)
        vec_push(&watch->zone->queue, watch);
    for (size_t i = 0; !is_queued && watch->is_queued && i < watch->zone->queue.count; i++)
        if (watch->zone->queue.items[i] == watch)
            vec_erase(&watch->zone->queue, i);
    watch->is_queued = is_queued;
}

static void set_silent(struct node_watch *watch, bool is_silent)
{
    watch->zone->silent_count += (size_t)(is_silent - watch->is_silent);
    watch->is_silent = is_silent;
}

static void watch_machine(struct node_lifecycle *health, const struct machine *machine)
{
    struct world *world = health->world;
    const struct node *node = machine->node;
    if (world_scenario(world)->failures_are_instant)
        return;
    if (node->id == health->by_node.count) {
        struct node_watch watch = {health, world_machine(world, node), zone_of(health, node)};
        vec_push(&health->by_node, arena_copy(world_arena(world), &watch, sizeof watch));
    }
    struct node_watch *watch = health->by_node.items[node->id];
    count(watch, -1);
    if (watch->zone != zone_of(health, node)) {
        set_queued(watch, false);
        set_silent(watch, false);
        watch->zone = zone_of(health, node);
    }
    watch->is_counted =
        machine->exists && !labels_get(node->spec->labels, catalog_find(world_scenario(world)->catalog,
                                                                        "node.kubernetes.io/exclude-disruption"));
    watch->is_unreachable = machine->unreachable_effects;
    count(watch, 1);
    set_queued(watch, machine->unreachable_effects == EFFECT_NO_SCHEDULE);
    set_silent(watch, machine->failed);
    if (!machine->failed || watch->is_unreachable)
        timer_cancel(&watch->detection);
    else if (!timer_is_set(&watch->detection))
        expect_silence(watch, last_heartbeat_us(world, node));
    /* One more pass follows the last recovery, to release the zones. */
    if (world_failed_nodes(world) || health->had_failures)
        world_set_timer(world, &health->pass, world_now_us(world), EVENT_TIMER, on_pass);
    health->had_failures = world_failed_nodes(world);
}

static void machine_changed(void *state, const struct machine *machine)
{
    struct node_lifecycle *health = state;
    watch_machine(health, machine);
    failure_source_note(&health->failures, machine);
}

static bool configure(const struct module_loading *loading, void *own)
{
    struct settings *settings = own;
    loading->scenario->failures_are_instant = settings->model == MODEL_INSTANT;
    settings->random = random_failures_read(loading);
    return true;
}

static void init(void *state, const void *own, struct world *world)
{
    const struct settings *settings = own;
    *(struct node_lifecycle *)state = (struct node_lifecycle){world, settings, .failures = {world, settings->random}};
}

/* Fails the nodes that are not Ready in the input. The workloads have counted their pods by now. */
static void start(void *state, const void *settings, struct world *world)
{
    FOR_EACH (machine, world_machines(world)) {
        if (!(*machine)->node->spec->is_not_ready)
            continue;
        warnings_add_once(world_warnings(world), "not ready",
                          "the node %s is not Ready in the input; such nodes are down from the start",
                          (*machine)->node->name);
        world_fail_node(world, *machine, TIME_NEVER);
        if (!world_scenario(world)->failures_are_instant)
            world_mark_unreachable(world, *machine, EFFECT_NO_SCHEDULE);
    }
}

static void stop(void *state)
{
    struct node_lifecycle *health = state;
    FOR_EACH (zone, health->zones)
        vec_free(&(*zone)->queue);
    vec_free(&health->zones);
    vec_free(&health->by_node);
    vec_free(&health->failures.by_node);
}

static const struct key failure_keys[] = {
    CHOICE_KEY("model", struct settings, model, "kubernetes",
               "with `instant`, a node that fails or is removed loses its pods at once, and gets no more",
               .choices = NAMES("kubernetes", "instant")),
    DURATION_KEY("detection", struct settings, detection_us, "50s", "the node controller's grace period"),
    INCLUDE_KEYS(random_failure_keys),
    {0},
};

static const struct key keys[] = {
    MAP_KEY("failures", failure_keys, "[how nodes fail](controllers.md#node-failures)"),
    {0},
};

const struct module module_node_lifecycle = {
    .name = "node_lifecycle",
    .keys = keys,
    .settings_size = sizeof(struct settings),
    .configure = configure,
    .state_size = sizeof(struct node_lifecycle),
    .init = init,
    .start = start,
    .machine_changed = machine_changed,
    .stop = stop,
};

bool node_lifecycle_has_paused_evictions(const struct world *world)
{
    return ((const struct node_lifecycle *)world_module_state(world, &module_node_lifecycle))->has_paused_evictions;
}
