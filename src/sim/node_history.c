/* Runs a scenario, and stops at the moments at which the modules are asked about one node. */
#include "sim/node_history.h"

#include "sim/settled_cluster.h"

static const struct machine *machine_called(const struct world *world, const char *name)
{
    FOR_EACH (machine, world_machines(world))
        if (strcmp((*machine)->node->name, name) == 0)
            return *machine;
    return NULL;
}

static void ask_modules(const struct world *world, const struct machine *machine, GString *why)
{
    FOR_EACH (active, world_scenario(world)->modules)
        if (active->module->explain_node && !why->len)
            active->module->explain_node(world_module_state(world, active->module), machine, why);
}

static bool was_scaled_down(const struct world *world, const struct machine *machine)
{
    FOR_EACH (event, world_event_log(world))
        if (event->type == &logged_scale_down && g_strcmp0(event->detail, machine->node->name) == 0)
            return true;
    return false;
}

static void add_moment(const struct world *world, struct node_history *history, int64_t time_us, const char *heading)
{
    const struct machine *machine = machine_called(world, history->name);
    if (!machine)
        return;
    history->pool = node_spec_pool(world_scenario(world)->catalog, machine->node->spec);
    history->pool = arena_format(&history->arena, "%s", history->pool);
    g_autoptr(GString) why = g_string_new(NULL);
    if (machine->exists)
        ask_modules(world, machine, why);
    history->is_managed |= why->len || machine->is_booting || was_scaled_down(world, machine);
    history->removed_us = machine->exists || machine->is_booting ? TIME_NEVER : machine->removed_us;
    if (machine->is_booting)
        g_string_assign(why, "It has been ordered, and is still booting.");
    else if (!machine->exists)
        g_string_printf(why, "It is gone: %s at %.10g s.",
                        was_scaled_down(world, machine) ? "the autoscaler removed it" : "it was removed",
                        to_seconds(machine->removed_us / MILLISECOND_US * MILLISECOND_US));
    else if (!why->len)
        g_string_printf(why,
                        "No autoscaler manages it, so none removes it. To have its pool scaled, give the pool a "
                        "max, as in --set cluster.pools.%s.max=100.",
                        history->pool);
    if (!history->moments.count || strcmp(vec_last(&history->moments).text, g_strstrip(why->str)) != 0)
        vec_push(&history->moments, (struct node_moment){time_us, arena_format(&history->arena, "%s", heading),
                                                         arena_format(&history->arena, "%s", why->str)});
}

static void do_nothing(struct world *world, struct timer *timer)
{
}

void node_history_replay(const struct scenario *scenario, uint64_t seed, const char *name, int64_t at_us,
                         struct node_history *history, struct error *err)
{
    *history = (struct node_history){name};
    /* Nodes are removed only within the window, so its end is the last moment worth asking about. */
    int64_t window_us = scenario_sources_end_us(scenario),
            end_us = at_us == TIME_NEVER && window_us ? window_us : at_us;
    struct scenario cut = scenario_cut_at(scenario, end_us);
    struct world *world = world_create(&cut, seed, NULL);
    world_start(world);
    /* The modules answer as of the clock's time, so the clock has to get there. */
    struct timer end = {0};
    world_set_timer(world, &end, end_us, EVENT_TIMER, do_nothing);
    if (world_step(world) && at_us == TIME_NEVER)
        add_moment(world, history, 0, "At the start");
    while (world_step(world))
        continue;
    if (error_pass_on(err, world_error(world)))
        add_moment(world, history, end_us == TIME_NEVER ? world_now_us(world) : end_us,
                   end_us == TIME_NEVER
                       ? "Once the cluster has settled"
                       : FORMAT("At %s%.10g s", at_us == TIME_NEVER ? "the end, " : "", to_seconds(end_us)));
    world_destroy(world);
}

void node_history_free(struct node_history *history)
{
    vec_free(&history->moments);
    arena_free(&history->arena);
}
