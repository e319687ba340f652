#include "modules/nodes/spot.h"

#include <gsl/gsl_cdf.h>

struct spot_node {
    struct machine *machine;
    bool is_running;
    struct timer timer;
};

static void on_interruption(struct world *world, struct timer *timer)
{
    struct machine *machine = TIMER_OWNER(timer, struct spot_node, timer)->machine;
    int64_t size = (int64_t)world_pool_size(world, machine->pool).nodes;
    world_log(world, (struct logged_event){LOGGED_EVENT_INTERRUPTION, machine->pool->name, size, size - 1,
                                           machine->node->name});
    machine_replace(world, machine);
}

static void on_notice(struct world *world, struct timer *timer)
{
    struct machine *machine = TIMER_OWNER(timer, struct spot_node, timer)->machine;
    loops_note_progress(world);
    machine_cordon(world, machine, TIME_NEVER, machine->pool->notice_us > 0);
    event_queue_set(&world->event_queue, timer, world->now_us + machine->pool->notice_us, EVENT_NODE_CHANGE,
                    on_interruption);
}

/* A node's fate depends on the seed and its name alone, so that variants share it. */
void spot_market_note(struct spot_market *market, const struct machine *machine)
{
    struct world *world = market->world;
    size_t id = machine->node->id;
    bool runs = machine->exists && machine->pool && machine->pool->mean_lifetime_us != TIME_NEVER;
    if (!runs && id >= market->by_node.count)
        return;
    vec_cover(&market->by_node, id);
    struct spot_node *node =
        market->by_node.items[id] ? market->by_node.items[id] : arena_new(&world->arena, struct spot_node, 1);
    market->by_node.items[id] = node;
    if (runs == node->is_running)
        return;
    *node = (struct spot_node){world->machines.items[id], runs};
    if (!runs)
        return;
    double random_bits = hash_fraction(hash_mix(hash_text(world->seed, "spot"), machine->node->name_hash));
    int64_t time_us = time_after(
        world->now_us, 1 + (int64_t)gsl_cdf_exponential_Pinv(random_bits, (double)machine->pool->mean_lifetime_us));
    event_queue_set(&world->event_queue, &node->timer,
                    time_us <= scenario_sources_end_us(world->scenario) ? time_us : TIME_NEVER, EVENT_NODE_CHANGE,
                    on_notice);
}
