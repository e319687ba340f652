/* The events module carries out the scenario's `events`, each at its time. */
#include "modules/events/events.h"

#include <math.h>

#include "modules/events/upgrade.h"
#include "modules/workloads/workloads.h"

struct scheduled_action {
    const struct action *action;
    int64_t replicas_before;
    struct upgrade *upgrade;
    struct timer timer;
};

struct events {
    VEC(struct scheduled_action *) scheduled;
};

extern const struct module module_events;

/* A candidate for an action. They are picked by size, then by load, and then by `draw`. */
struct drawn_machine {
    double size, load; /* Both are 0 if the nodes are picked at random. */
    uint64_t draw;
    struct machine *machine;
};

static int compare_draws(const void *a, const void *b)
{
    const struct drawn_machine *left = a, *right = b;
    return left->size != right->size   ? COMPARE(right->size, left->size)
           : left->load != right->load ? COMPARE(right->load, left->load)
                                       : COMPARE(left->draw, right->draw);
}

/* Sets each machine's size and load, for picking the largest. Its size is its largest share of any of the cluster's
 * resources, where each resource is weighted by how much of it is requested. */
static void weigh(struct world *world, struct drawn_machine *machines, size_t count)
{
    for (const int *resource = (const int[]){RESOURCE_CPU, RESOURCE_MEMORY, RESOURCE_GPU, RESOURCE_PODS, -1};
         *resource >= 0; resource++) {
        double capacity = 0, requested = 0;
        FOR_EACH (node, world_cluster(world)->nodes) {
            capacity += (*node)->present ? (double)(*node)->allocatable[*resource] : 0;
            requested += (double)(*node)->requested.amounts[*resource];
        }
        for (size_t i = 0; capacity > 0 && i < count; i++) {
            const struct node *node = machines[i].machine->node;
            machines[i].size =
                MAX(machines[i].size, (double)node->allocatable[*resource] / capacity * requested / capacity);
            machines[i].load = MAX(machines[i].load, (double)node->requested.amounts[*resource] / capacity);
            machines[i].draw = node->id;
        }
    }
    /* Machines of one type differ by a little memory, so the sizes are rounded to steps of about 4%. */
    for (size_t i = 0; i < count; i++)
        machines[i].size = round(16 * log2(machines[i].size));
}

static machine_list choose_machines(struct world *world, const struct action *action)
{
    VEC(struct drawn_machine) matching = {0};
    uint64_t random_bits = hash_mix(hash_text(world_seed(world), "events"), (uint64_t)action->at_us);
    FOR_EACH (machine, world_machines(world))
        if ((*machine)->exists &&
            node_choice_matches(&action->nodes, world_scenario(world)->catalog, (*machine)->node->spec))
            vec_push(&matching,
                     (struct drawn_machine){0, 0, hash_mix(random_bits, (*machine)->node->name_hash), *machine});
    if (action->picks_largest)
        weigh(world, matching.items, matching.count);
    if (matching.count > action->max_nodes || action->picks_largest)
        vec_sort(&matching, compare_draws);
    size_t skipped = MIN(matching.count, action->skipped_nodes),
           count = MIN(matching.count - skipped, action->max_nodes);
    struct machine **chosen = arena_new(world_arena(world), struct machine *, count);
    for (size_t i = 0; i < count; i++)
        chosen[i] = matching.items[skipped + i].machine;
    vec_free(&matching);
    if (!count)
        warnings_add(world_warnings(world), "the event at %g s finds none of its nodes in the cluster",
                     to_seconds(world_now_us(world)));
    return (machine_list){chosen, count};
}

static void act_on(struct world *world, const struct action *action, struct machine *machine)
{
    int64_t until_us = time_after(world_now_us(world), action->for_us);
    if (action->logged_as)
        world_log(world, (struct logged_event){action->logged_as,
                                               node_spec_pool(world_scenario(world)->catalog, machine->node->spec), 1,
                                               0, machine->node->name});
    if (action->kind == ACTION_FAIL)
        world_fail_node(world, machine, until_us);
    else if (action->kind == ACTION_RECOVER)
        world_recover_node(world, machine);
    else if (action->kind == ACTION_UNCORDON)
        world_uncordon_node(world, machine);
    else if (action->kind == ACTION_REMOVE)
        world_remove_node(world, machine);
    else
        world_cordon_node(world, machine, until_us, action->kind == ACTION_DRAIN);
}

/* A zone that fails as a whole can deliver no new nodes either, until it recovers. */
static void note_lost_zones(struct world *world, const struct action *action)
{
    const struct node_choice *nodes = &action->nodes;
    if (action->kind > ACTION_RECOVER || nodes->names.count || nodes->pools.count || nodes->labels.present ||
        action->max_nodes <= NODE_LIMIT)
        return;
    FOR_EACH (zone, nodes->zones)
        world_lose_zone(world, *zone,
                        time_after(world_now_us(world), action->kind == ACTION_FAIL ? action->for_us : 0));
}

static void on_scaling_over(struct world *world, struct timer *timer)
{
    const struct scheduled_action *scheduled = TIMER_OWNER(timer, struct scheduled_action, timer);
    struct controller *controller = workloads_find(workloads_of(world), scheduled->action->workload);
    if (controller)
        controller_scale(controller, scheduled->replicas_before);
}

static void change_objects(struct world *world, const struct action *action)
{
    if (action->supporting)
        world_replace_supporting(world, action->supporting);
    FOR_EACH (object, action->deleted)
        world_delete_object(world, *object);
    FOR_EACH (object, action->applied)
        world_apply_object(world, *object);
}

static void on_due(struct world *world, struct timer *timer)
{
    struct scheduled_action *scheduled = TIMER_OWNER(timer, struct scheduled_action, timer);
    const struct action *action = scheduled->action;
    struct controller *controller = workloads_find(workloads_of(world), action->workload);
    world_note_progress(world);
    if (action->workload && !controller)
        return; /* The workload has been deleted. */
    if (action->kind == ACTION_SCALE) {
        scheduled->replicas_before = controller->replicas;
        controller_scale(controller, controller_replicas_under_load(controller, action->replicas));
        world_set_timer(world, timer, time_after(world_now_us(world), action->for_us), EVENT_NODE_CHANGE,
                        on_scaling_over);
    } else if (action->kind == ACTION_ROLL) {
        controller_roll(controller, &action->revision);
    } else if (action->kind >= ACTION_APPLY) {
        change_objects(world, action);
    } else if (action->kind == ACTION_UPGRADE) {
        scheduled->upgrade = upgrade_start(world, &action->upgrade, choose_machines(world, action));
    } else {
        machine_list machines = choose_machines(world, action);
        note_lost_zones(world, action);
        FOR_EACH (machine, machines)
            act_on(world, action, *machine);
    }
}

void events_schedule(struct world *world, const struct action *action)
{
    struct events *events = world_module_state(world, &module_events);
    struct scheduled_action *scheduled = arena_new(world_arena(world), struct scheduled_action, 1);
    scheduled->action = action;
    vec_push(&events->scheduled, scheduled);
    /* As an arrival, the action follows the trace's node events of the same instant, such as the joins at time zero. */
    world_set_timer(world, &scheduled->timer, action->at_us, EVENT_ARRIVAL, on_due);
}

static void read_events(const struct module_loading *loading, void *settings)
{
    *(action_list *)settings = events_read(loading);
}

static void start(void *state, const void *settings, struct world *world)
{
    FOR_EACH (action, *(const action_list *)settings)
        events_schedule(world, action);
}

static void finish(void *state)
{
    FOR_EACH (scheduled, ((struct events *)state)->scheduled)
        if ((*scheduled)->upgrade)
            upgrade_finish((*scheduled)->upgrade);
}

static void report(void *state, double *metrics, struct results *results)
{
    int64_t longest_us = -1;
    FOR_EACH (scheduled, ((struct events *)state)->scheduled)
        if ((*scheduled)->upgrade)
            longest_us = MAX(longest_us, upgrade_duration_us((*scheduled)->upgrade));
    metrics[0] = longest_us < 0 || longest_us == TIME_NEVER ? NAN : to_seconds(longest_us);
}

static void stop(void *state)
{
    vec_free(&((struct events *)state)->scheduled);
}

static const struct module_metric metrics[] = {
    {{"upgrade_duration_s", "Upgrade duration", UNIT_SECONDS, LOWER_IS_BETTER, .is_whole_run = true}},
    {{0}},
};

const struct module module_events = {
    .name = "events",
    .metrics = metrics,
    .summary = {"Upgrade", "took {upgrade_duration_s}"},
    .keys = events_keys,
    .settings_size = sizeof(action_list),
    .read_events = read_events,
    .state_size = sizeof(struct events),
    .start = start,
    .finish = finish,
    .report = report,
    .stop = stop,
};
