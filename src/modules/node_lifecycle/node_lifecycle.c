/* The node lifecycle controller notices that a node has stopped sending heartbeats, and taints it at the rate that
 * the health of its zone allows. Mirrors pkg/controller/nodelifecycle/node_lifecycle_controller.go:
 * monitorNodeHealth, handleDisruption and doNoExecuteTaintingPass. The module also makes the scenario's random
 * failures. */
#include "modules/node_lifecycle/node_lifecycle.h"

#include <inttypes.h>

#include "modules/node_lifecycle/random_failures.h"

#define HEARTBEAT_PERIOD_US (10 * SECOND_US)
#define MONITOR_PERIOD_US (5 * SECOND_US)
/* These are the inverses of upstream's --node-eviction-rate and --secondary-node-eviction-rate. */
#define TAINT_INTERVAL_US (10 * SECOND_US)
#define SLOW_TAINT_INTERVAL_US (100 * SECOND_US)

/* Upstream's --large-cluster-size-threshold, and the fewest NotReady nodes that make a zone unhealthy. */
enum { LARGE_ZONE = 50, MIN_UNHEALTHY_NODES = 3 };

enum { MODEL_KUBERNETES, MODEL_INSTANT };

struct settings {
    int model;
    int64_t detection_us;
    random_failure_rules random;
};

struct node_lifecycle {
    struct world *world;
    const struct settings *settings;
    VEC(struct node_health *) by_node;
    VEC(struct zone_health *) zones;
    struct timer pass;
    bool had_failures, has_paused_evictions;
    struct failure_source failures;
};

struct zone_health {
    symbol region, name;
    int64_t ready, not_ready;
    size_t silent_count;             /* The nodes that are down, whether or not that has been noticed. */
    VEC(struct node_health *) queue; /* The nodes that wait for the NoExecute taint. */
    int64_t last_taint_us;
    bool is_paused; /* The zone's eviction rate is zero. */
};

/* What the controller knows of one node. */
struct node_health {
    struct node_lifecycle *controller;
    struct machine *machine;
    struct zone_health *zone;
    bool is_counted, is_silent, is_unreachable, is_queued;
    struct timer detection;
};

static struct zone_health *zone_of(struct node_lifecycle *controller, const struct node *node)
{
    FOR_EACH (zone, controller->zones)
        if ((*zone)->name == node->zone && (*zone)->region == node->region)
            return *zone;
    struct zone_health zone = {node->region, node->zone, .last_taint_us = -SLOW_TAINT_INTERVAL_US};
    vec_push(&controller->zones, arena_copy(world_arena(controller->world), &zone, sizeof zone));
    return vec_last(&controller->zones);
}

static void count(const struct node_health *health, int sign)
{
    if (health->is_counted)
        *(health->is_unreachable ? &health->zone->not_ready : &health->zone->ready) += sign;
}

/* Returns the time between two NoExecute taints in the zone. Tainting slows down in a large zone that is partly
 * disrupted, and stops in a small one, which gives TIME_NEVER. See upstream's ComputeZoneState and ReducedQPSFunc. */
static int64_t taint_interval_us(const struct zone_health *zone)
{
    int64_t size = zone->ready + zone->not_ready;
    if (!zone->ready || zone->not_ready < MIN_UNHEALTHY_NODES || (float)zone->not_ready / (float)size < 0.55F)
        return TAINT_INTERVAL_US;
    return size > LARGE_ZONE ? SLOW_TAINT_INTERVAL_US : TIME_NEVER;
}

static void note_paused_evictions(struct node_lifecycle *controller, const char *why)
{
    controller->has_paused_evictions = true;
    warnings_add_once(
        world_warnings(controller->world), "zone rules",
        "at %g s %s, so Kubernetes stops evicting the pods of failed nodes; failures.model=instant has no such rule",
        to_seconds(world_now_us(controller->world)), why);
}

/* Taints the zone's next node if the rate allows it. Returns when the one after it is due, or TIME_NEVER. */
static int64_t taint_next_node(struct node_lifecycle *controller, struct zone_health *zone)
{
    struct world *world = controller->world;
    int64_t interval_us = taint_interval_us(zone);
    /* After a rate of zero, upstream's token bucket starts empty. */
    if (zone->is_paused)
        zone->last_taint_us = world_now_us(world);
    zone->is_paused = interval_us == TIME_NEVER;
    if (!zone->queue.count || zone->is_paused)
        return TIME_NEVER;
    if (zone->last_taint_us + interval_us <= world_now_us(world)) {
        zone->last_taint_us = world_now_us(world);
        world_mark_unreachable(world, zone->queue.items[0]->machine, EFFECTS_DO_NOT_SCHEDULE);
    }
    return zone->queue.count ? zone->last_taint_us + interval_us : TIME_NEVER;
}

static void on_detection(struct world *world, struct timer *timer)
{
    world_mark_unreachable(world, TIMER_OWNER(timer, struct node_health, detection)->machine, EFFECT_NO_SCHEDULE);
}

static int64_t next_pass_us(int64_t time_us)
{
    return (time_us + MONITOR_PERIOD_US - 1) / MONITOR_PERIOD_US * MONITOR_PERIOD_US;
}

/* Sets the timer for when the controller notices that the node is down. The grace period runs from the monitoring
 * pass that saw the last heartbeat. Real passes run a little late, so a pass at the very end of the grace period
 * already notices. The heartbeat may be before time zero, so the rounding is done one period later. */
static void set_detection_timer(struct node_health *health, int64_t heartbeat_us)
{
    struct world *world = health->controller->world;
    int64_t time_us =
        next_pass_us(next_pass_us(heartbeat_us + HEARTBEAT_PERIOD_US) + health->controller->settings->detection_us) -
        HEARTBEAT_PERIOD_US;
    world_set_timer(world, &health->detection, MAX(time_us, world_now_us(world)), EVENT_NODE_CHANGE, on_detection);
}

/* Each node sends its heartbeats at a phase of its own, which depends on the seed and its name. */
static int64_t last_heartbeat_us(const struct world *world, const struct node *node)
{
    return world_now_us(world) - (int64_t)(((uint64_t)world_now_us(world) +
                                            hash_mix(hash_text(world_seed(world), "heartbeat"), node->name_hash) / 2) %
                                           HEARTBEAT_PERIOD_US);
}

static void on_pass(struct world *world, struct timer *timer)
{
    struct node_lifecycle *controller = TIMER_OWNER(timer, struct node_lifecycle, pass);
    int64_t ready = 0, not_ready = 0, next_us = TIME_NEVER;
    FOR_EACH (zone, controller->zones) {
        ready += (*zone)->ready;
        not_ready += (*zone)->not_ready;
    }
    bool all_are_down = not_ready && !ready;
    /* If every node is down, the controller suspects its own connection, and takes the NoExecute taints off again. */
    if (all_are_down) {
        FOR_EACH (health, controller->by_node)
            if ((*health)->machine->unreachable_effects & EFFECT_NO_EXECUTE)
                world_mark_unreachable(world, (*health)->machine, EFFECT_NO_SCHEDULE);
        FOR_EACH (zone, controller->zones)
            (*zone)->is_paused = true;
        note_paused_evictions(controller, "no node is Ready");
    }
    for (size_t i = 0; !all_are_down && i < controller->zones.count; i++) {
        struct zone_health *zone = controller->zones.items[i];
        int64_t zone_us = taint_next_node(controller, zone);
        next_us = MIN(next_us, zone_us);
        if (zone->queue.count && taint_interval_us(zone) == TIME_NEVER &&
            zone->not_ready + zone->ready > (int64_t)zone->silent_count)
            note_paused_evictions(controller, FORMAT("%" PRId64 " of the %" PRId64 " nodes in the zone '%s' are down",
                                                     zone->not_ready, zone->not_ready + zone->ready, zone->name));
    }
    world_set_timer(world, timer, next_us, EVENT_TIMER, on_pass);
}

static void set_queued(struct node_health *health, bool is_queued)
{
    if (is_queued && !health->is_queued)
        vec_push(&health->zone->queue, health);
    for (size_t i = 0; !is_queued && health->is_queued && i < health->zone->queue.count; i++)
        if (health->zone->queue.items[i] == health)
            vec_erase(&health->zone->queue, i);
    health->is_queued = is_queued;
}

static void set_silent(struct node_health *health, bool is_silent)
{
    health->zone->silent_count += (size_t)(is_silent - health->is_silent);
    health->is_silent = is_silent;
}

static void update_node_health(struct node_lifecycle *controller, const struct machine *machine)
{
    struct world *world = controller->world;
    const struct node *node = machine->node;
    if (world_scenario(world)->failures_are_instant)
        return;
    if (node->id == controller->by_node.count) {
        struct node_health health = {controller, world_machine(world, node), zone_of(controller, node)};
        vec_push(&controller->by_node, arena_copy(world_arena(world), &health, sizeof health));
    }
    struct node_health *health = controller->by_node.items[node->id];
    count(health, -1);
    if (health->zone != zone_of(controller, node)) {
        set_queued(health, false);
        set_silent(health, false);
        health->zone = zone_of(controller, node);
    }
    health->is_counted =
        machine->exists && !labels_get(node->spec->labels, catalog_find(world_scenario(world)->catalog,
                                                                        "node.kubernetes.io/exclude-disruption"));
    health->is_unreachable = machine->unreachable_effects;
    count(health, 1);
    set_queued(health, machine->unreachable_effects == EFFECT_NO_SCHEDULE);
    set_silent(health, machine->failed);
    if (!machine->failed || health->is_unreachable)
        timer_cancel(&health->detection);
    else if (!timer_is_set(&health->detection))
        set_detection_timer(health, last_heartbeat_us(world, node));
    /* One more pass follows the last recovery, so that the zones get their normal rate back. */
    if (world_failed_nodes(world) || controller->had_failures)
        world_set_timer(world, &controller->pass, world_now_us(world), EVENT_TIMER, on_pass);
    controller->had_failures = world_failed_nodes(world);
}

static void machine_changed(void *state, const struct machine *machine)
{
    struct node_lifecycle *controller = state;
    update_node_health(controller, machine);
    failure_source_note(&controller->failures, machine);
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
    struct node_lifecycle *controller = state;
    FOR_EACH (zone, controller->zones)
        vec_free(&(*zone)->queue);
    vec_free(&controller->zones);
    vec_free(&controller->by_node);
    vec_free(&controller->failures.by_node);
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
