#include "modules/script.h"

#include <math.h>

struct cue {
    const struct script *script;
    const struct action *action;
    int64_t replicas_before;
    struct upgrade *upgrade;
    struct timer timer;
};

struct drawn_machine {
    double size, load; /* 0 if chance alone decides. */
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

/* Each resource counts by how much of the cluster's is requested. */
static void weigh(struct world *world, struct drawn_machine *machines, size_t count)
{
    for (const int *resource = (const int[]){RESOURCE_CPU, RESOURCE_MEMORY, RESOURCE_GPU, RESOURCE_PODS, -1};
         *resource >= 0; resource++) {
        double capacity = 0, requested = 0;
        FOR_EACH (node, world->cluster->nodes) {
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
    /* Machines of one type differ by a little memory. */
    for (size_t i = 0; i < count; i++)
        machines[i].size = round(16 * log2(machines[i].size));
}

static machine_list choose_machines(struct world *world, const struct action *action)
{
    VEC(struct drawn_machine) matching = {0};
    uint64_t random_bits = hash_mix(hash_text(world->seed, "events"), (uint64_t)action->at_us);
    FOR_EACH (machine, world->machines)
        if ((*machine)->exists && node_choice_takes(&action->nodes, world->scenario->catalog, (*machine)->node->spec))
            vec_push(&matching,
                     (struct drawn_machine){0, 0, hash_mix(random_bits, (*machine)->node->name_hash), *machine});
    if (action->takes_largest)
        weigh(world, matching.items, matching.count);
    if (matching.count > action->most_nodes || action->takes_largest)
        vec_sort(&matching, compare_draws);
    size_t skipped = MIN(matching.count, action->skipped_nodes),
           count = MIN(matching.count - skipped, action->most_nodes);
    struct machine **chosen = arena_new(&world->arena, struct machine *, count);
    for (size_t i = 0; i < count; i++)
        chosen[i] = matching.items[skipped + i].machine;
    vec_free(&matching);
    if (!count)
        warnings_add(&world->warnings, "the event at %g s finds none of its nodes in the cluster",
                     to_seconds(world->now_us));
    return (machine_list){chosen, count};
}

static void act_on(struct world *world, const struct action *action, struct machine *machine)
{
    int64_t until_us = time_after(world->now_us, action->for_us);
    if (action == world->scenario->outage)
        world_log(world, (struct logged_event){LOGGED_EVENT_OUTAGE,
                                               node_spec_pool(world->scenario->catalog, machine->node->spec), 1, 0,
                                               machine->node->name});
    if (action->kind == ACTION_FAIL)
        machine_fail(world, machine, until_us);
    else if (action->kind == ACTION_RECOVER)
        machine_recover(world, machine);
    else if (action->kind == ACTION_UNCORDON)
        machine_uncordon(world, machine);
    else if (action->kind == ACTION_REMOVE)
        machine_remove(world, machine);
    else
        machine_cordon(world, machine, until_us, action->kind == ACTION_DRAIN);
}

/* A zone that fails as a whole can deliver no new nodes either. */
static void note_lost_zones(struct world *world, const struct action *action)
{
    const struct node_choice *nodes = &action->nodes;
    if (action->kind > ACTION_RECOVER || nodes->names.count || nodes->pools.count || nodes->labels.present ||
        action->most_nodes <= NODE_LIMIT)
        return;
    FOR_EACH (zone, nodes->zones)
        world_lose_zone(world, *zone, time_after(world->now_us, action->kind == ACTION_FAIL ? action->for_us : 0));
}

static void on_scaling_over(struct world *world, struct timer *timer)
{
    const struct cue *cue = TIMER_OWNER(timer, struct cue, timer);
    controller_scale(workloads_find(cue->script->workloads, cue->action->workload), cue->replicas_before);
}

static void on_cue(struct world *world, struct timer *timer)
{
    struct cue *cue = TIMER_OWNER(timer, struct cue, timer);
    const struct action *action = cue->action;
    struct controller *controller = workloads_find(cue->script->workloads, action->workload);
    loops_note_progress(world);
    if (action->kind == ACTION_SCALE) {
        cue->replicas_before = controller->replicas;
        controller_scale(controller, controller_loaded(controller, action->replicas));
        event_queue_set(&world->event_queue, timer, time_after(world->now_us, action->for_us), EVENT_NODE_CHANGE,
                        on_scaling_over);
    } else if (action->kind == ACTION_ROLL) {
        controller_roll(controller, &action->revision);
    } else if (action->kind == ACTION_UPGRADE) {
        cue->upgrade = upgrade_start(cue->script->drains, &action->upgrade, choose_machines(world, action));
    } else {
        machine_list machines = choose_machines(world, action);
        note_lost_zones(world, action);
        FOR_EACH (machine, machines)
            act_on(world, action, *machine);
    }
}

void script_start(struct script *script, struct world *world, struct workloads *workloads, struct drains *drains)
{
    size_t count = world->scenario->actions.count;
    struct cue *cues = arena_new(&world->arena, struct cue, count);
    *script = (struct script){workloads, drains, {cues, count}};
    for (size_t i = 0; i < count; i++) {
        cues[i] = (struct cue){script, &world->scenario->actions.items[i]};
        /* As arrivals, they follow the trace's node events of the same instant, such as the joins at time zero. */
        event_queue_set(&world->event_queue, &cues[i].timer, cues[i].action->at_us, EVENT_ARRIVAL, on_cue);
    }
}

void script_finish(const struct script *script)
{
    FOR_EACH (cue, script->cues)
        if (cue->upgrade)
            upgrade_finish(cue->upgrade);
}
