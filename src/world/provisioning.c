/* Pools during a run: their sizes, the nodes that have been ordered, and the zones that can deliver no nodes. */

#include "world/internal/state.h"

static struct pool_size *size_of(struct world *world, const struct pool *pool)
{
    size_t index = (size_t)(pool - world->scenario->fleet->pools.items);
    vec_cover(&world->pool_sizes, index);
    struct pool_size *size = &world->pool_sizes.items[index];
    size->by_zone = size->by_zone ? size->by_zone : arena_new(&world->arena, size_t, pool->zones.count);
    return size;
}

struct pool_size world_pool_size(struct world *world, const struct pool *pool)
{
    return *size_of(world, pool);
}

void machine_count_in(struct world *world, struct machine *machine)
{
    machine->pool = fleet_pool_of(world->scenario->fleet, machine->node->spec);
    machine->pool_zone = machine->node->zone;
    world->paid_machines++;
    bounds_count_node(world, machine->node->spec, 1);
    if (!machine->pool)
        return;
    struct pool_size *size = size_of(world, machine->pool);
    size->nodes++;
    for (size_t i = 0; i < machine->pool->zones.count; i++)
        size->by_zone[i] += machine->pool->zones.items[i] == machine->pool_zone;
}

void machine_count_out(struct world *world, const struct machine *machine)
{
    world->paid_machines--;
    bounds_count_node(world, machine->node->spec, -1);
    if (!machine->pool)
        return;
    struct pool_size *size = size_of(world, machine->pool);
    size->nodes--;
    for (size_t i = 0; i < machine->pool->zones.count; i++)
        size->by_zone[i] -= machine->pool->zones.items[i] == machine->pool_zone;
}

void world_lose_zone(struct world *world, symbol zone, int64_t until_us)
{
    for (size_t i = world->lost_zones.count; until_us <= world->now_us && i--;)
        if (world->lost_zones.items[i].name == zone)
            vec_erase(&world->lost_zones, i);
    vec_push(&world->lost_zones, (struct lost_zone){zone, until_us});
}

bool world_zone_is_lost(const struct world *world, symbol zone)
{
    FOR_EACH (lost, world->lost_zones)
        if (lost->name == zone && world->now_us < lost->until_us)
            return true;
    return false;
}

symbol world_intern(const struct world *world, const char *text)
{
    symbol known = catalog_find(world->scenario->catalog, text);
    /* The text is not kept in the world's arena, because the results hold nodes' names after the world is destroyed. */
    return known ? known : intern_text(text);
}

const struct node_spec *world_copy_node(struct world *world, const struct node_spec *like, symbol name)
{
    struct node_spec *spec = arena_copy(&world->arena, like, sizeof *like);
    node_spec_clear_state(&world->arena, spec);
    spec->name = name;
    spec->labels = labels_with(&world->arena, like->labels, world->scenario->catalog->known.hostname, name);
    return spec;
}

struct machine *world_add_node_like(struct world *world, const struct node_spec *like, const char *stem)
{
    symbol name = like->name;
    for (uint64_t number = hash_text(0, stem); cluster_find_node(world->cluster, name); number++)
        name = world_intern(world, FORMAT("%s-%s", stem, name_suffix_of(number, 5).text));
    return machine_join(world, world_copy_node(world, like, name));
}

static void on_booted(struct world *world, struct timer *timer)
{
    struct machine *machine = TIMER_OWNER(timer, struct machine, recovery);
    machine_count_out(world, machine);
    machine->is_booting = false;
    if (world_zone_is_lost(world, machine->node->zone))
        notify_machine(world, machine);
    else
        machine_join(world, machine->node->spec);
}

struct machine *world_order_node(struct world *world, const struct pool *pool, const struct node_spec *like)
{
    symbol name = NULL;
    while (!name || cluster_find_node(world->cluster, name))
        name = world_intern(world, FORMAT("%s-new-%04zu", pool->name, ++size_of(world, pool)->ordered));
    return world_launch_node(world, world_copy_node(world, like, name), pool->boot_us);
}

bool world_could_provision(const struct world *world, const struct pod *pod)
{
    FOR_EACH (running, world->modules)
        if (running->module->could_provision && running->module->could_provision(running->state, pod))
            return true;
    return false;
}

struct machine *world_launch_node(struct world *world, const struct node_spec *spec, int64_t boot_us)
{
    struct machine *machine = machine_prepare(world, spec);
    /* The node has its id now, but the scheduler must not see it until it has booted. */
    cluster_remove_node(world->cluster, machine->node);
    machine->is_booting = true;
    event_queue_set(&world->event_queue, &machine->recovery, time_after(world->now_us, boot_us), EVENT_NODE_CHANGE,
                    on_booted);
    notify_machine(world, machine);
    return machine;
}

void world_replace_node(struct world *world, struct machine *machine)
{
    const struct pool *pool = machine->pool;
    world_remove_node(world, machine);
    if (!world_zone_is_lost(world, machine->node->zone))
        world_order_node(world, pool, machine->node->spec);
}

machine_list world_machines(const struct world *world)
{
    return (machine_list){world->machines.items, world->machines.count};
}

struct machine *world_machine(const struct world *world, const struct node *node)
{
    return world->machines.items[node->id];
}

const node_array *world_nodes_in_order(struct world *world)
{
    cluster_refresh(world->cluster);
    return &world->cluster->order;
}

size_t world_failed_nodes(const struct world *world)
{
    return world->failed_machines;
}

size_t world_paid_nodes(const struct world *world)
{
    return world->paid_machines;
}

lost_zone_list world_lost_zones(const struct world *world)
{
    return (lost_zone_list){world->lost_zones.items, world->lost_zones.count};
}

const struct static_pod *world_static_pods(const struct world *world, symbol node_name)
{
    return map_get(&world->static_pods, (uintptr_t)node_name);
}
