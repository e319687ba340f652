/* Spot nodes, which their provider takes away at random. A node is drained during its notice, and its pool then
 * orders another. The rate and the notice are settings of the pool. A provisioner has its own, and replaces no node. */
#include <gsl/gsl_cdf.h>

#include "instances/instance_type.h"
#include "modules/module.h"

#define INTERRUPTION_LIMIT 1e7

static const struct logged_event_type interruption = {"interruption"};

struct spot_market {
    struct world *world;
    VEC(struct spot_node *) by_node;
};

struct spot_node {
    struct machine *machine;
    const struct pool *pool;
    bool is_running, has_notice;
    struct timer timer;
};

static bool is_provisioned(const struct machine *machine)
{
    return !machine->pool || machine->pool->is_provisioned;
}

static struct spot_terms terms_of(const struct world *world, const struct machine *machine)
{
    const struct scenario *scenario = world_scenario(world);
    if (scenario->node_autoscaling.spot.mean_lifetime_us && is_provisioned(machine))
        return node_is_spot(scenario->catalog, machine->node->spec) ? scenario->node_autoscaling.spot
                                                                    : (struct spot_terms){0};
    return machine->pool ? machine->pool->spot : (struct spot_terms){0};
}

static void log_interruption(struct world *world, struct spot_node *node)
{
    const struct machine *machine = node->machine;
    int64_t size = node->pool ? (int64_t)world_pool_size(world, node->pool).nodes + !machine->exists : 1;
    node->has_notice = false;
    world_log(world,
              (struct logged_event){&interruption, node_spec_pool(world_scenario(world)->catalog, machine->node->spec),
                                    size, size - 1, machine->node->name});
}

static void on_interruption(struct world *world, struct timer *timer)
{
    struct spot_node *node = TIMER_OWNER(timer, struct spot_node, timer);
    struct machine *machine = node->machine;
    log_interruption(world, node);
    (is_provisioned(machine) ? world_remove_node : world_replace_node)(world, machine);
}

static void on_notice(struct world *world, struct timer *timer)
{
    struct spot_node *node = TIMER_OWNER(timer, struct spot_node, timer);
    struct machine *machine = node->machine;
    world_note_progress(world);
    int64_t notice_us = terms_of(world, machine).notice_us;
    node->has_notice = machine->has_notice = true;
    world_cordon_node(world, machine, TIME_NEVER, notice_us > 0);
    world_set_timer(world, timer, world_now_us(world) + notice_us, EVENT_NODE_CHANGE, on_interruption);
}

/* Draws the time of a new spot node's notice. It depends only on the seed and the node's name, so that all variants
 * meet the same interruptions. */
static void machine_changed(void *state, const struct machine *machine)
{
    struct spot_market *market = state;
    struct world *world = market->world;
    size_t id = machine->node->id;
    int64_t lifetime_us = terms_of(world, machine).mean_lifetime_us;
    bool runs = machine->exists && lifetime_us;
    if (!runs && id >= market->by_node.count)
        return;
    vec_cover(&market->by_node, id);
    struct spot_node *node =
        market->by_node.items[id] ? market->by_node.items[id] : arena_new(world_arena(world), struct spot_node, 1);
    market->by_node.items[id] = node;
    if (runs == node->is_running)
        return;
    /* An autoscaler has removed the drained node before the end of its notice. */
    if (node->has_notice)
        log_interruption(world, node);
    *node = (struct spot_node){world_machines(world).items[id], machine->pool, runs};
    if (!runs)
        return;
    double random_bits = hash_fraction(hash_mix(hash_text(world_seed(world), "spot"), machine->node->name_hash));
    int64_t time_us =
        time_after(world_now_us(world), 1 + (int64_t)gsl_cdf_exponential_Pinv(random_bits, (double)lifetime_us));
    world_set_timer(world, &node->timer,
                    time_us <= scenario_sources_end_us(world_scenario(world)) ? time_us : TIME_NEVER, EVENT_NODE_CHANGE,
                    on_notice);
}

static bool configure(const struct module_loading *loading, void *settings)
{
    double window_us = (double)scenario_sources_end_us(loading->scenario), interruptions = 0;
    bool has_spot_pool = loading->scenario->node_autoscaling.spot.mean_lifetime_us;
    FOR_EACH (pool, loading->scenario->fleet->pools) {
        if (!pool->spot.mean_lifetime_us)
            continue;
        has_spot_pool = true;
        interruptions +=
            (double)pool->count * window_us / ((double)pool->spot.mean_lifetime_us + (double)pool->boot_us + 1);
    }
    check_run_size(loading->in, doc_at(loading->document, "cluster.pools"), interruptions, INTERRUPTION_LIMIT,
                   "spot interruptions",
                   "interruptionsPerHour is the rate for one node; lower it, or shorten the window");
    return has_spot_pool;
}

static void init(void *state, const void *settings, struct world *world)
{
    ((struct spot_market *)state)->world = world;
}

static void stop(void *state)
{
    vec_free(&((struct spot_market *)state)->by_node);
}

static const struct module_metric metrics[] = {
    {{"spot_interruptions", "Spot interruptions", UNIT_NODES, LOWER_IS_BETTER, TOTAL_OVER_TIME},
     .counts = &interruption},
    {{0}},
};

const struct module module_spot = {
    .name = "spot",
    .metrics = metrics,
    .summary = {"Spot", "{spot_interruptions:interruption}"},
    .configure = configure,
    .state_size = sizeof(struct spot_market),
    .init = init,
    .machine_changed = machine_changed,
    .stop = stop,
};
