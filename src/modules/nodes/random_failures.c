#include "modules/nodes/random_failures.h"

#include <gsl/gsl_cdf.h>

struct failing_node {
    struct machine *machine;
    const struct random_failures *rule;
    uint64_t random_bits;
    bool is_running;
    struct timer timer;
};

static void on_failure(struct world *world, struct timer *timer);

static void draw_next(struct world *world, struct failing_node *node, int64_t from_us)
{
    node->random_bits = hash_mix(node->random_bits, 1);
    double gap_us = gsl_cdf_exponential_Pinv(hash_fraction(node->random_bits), (double)node->rule->mean_between_us);
    int64_t time_us = time_after(from_us, 1 + (int64_t)gap_us);
    event_queue_set(&world->event_queue, &node->timer,
                    time_us <= scenario_sources_end_us(world->scenario) ? time_us : TIME_NEVER, EVENT_NODE_CHANGE,
                    on_failure);
}

static void on_failure(struct world *world, struct timer *timer)
{
    struct failing_node *node = TIMER_OWNER(timer, struct failing_node, timer);
    int64_t repaired_us = time_after(world->now_us, node->rule->repair_us);
    loops_note_progress(world);
    machine_fail(world, node->machine, repaired_us);
    draw_next(world, node, repaired_us);
}

void failure_source_note(struct failure_source *source, const struct machine *machine)
{
    struct world *world = source->world;
    const struct failure_model *model = &world->scenario->failures;
    const struct node *node = machine->node;
    if (!model->random.count)
        return;
    if (node->id == source->by_node.count)
        vec_push(&source->by_node, arena_new(&world->arena, struct failing_node, model->random.count));
    for (size_t i = 0; i < model->random.count; i++) {
        struct failing_node *failing = &source->by_node.items[node->id][i];
        bool runs =
            machine->exists && node_choice_takes(&model->random.items[i].nodes, world->scenario->catalog, node->spec);
        if (runs == failing->is_running)
            continue;
        uint64_t random_bits =
            hash_mix(hash_mix(hash_text(world->seed, "failures"), node->name_hash), (uint64_t)world->now_us + i);
        *failing = (struct failing_node){world->machines.items[node->id], &model->random.items[i], random_bits, runs};
        if (runs)
            draw_next(world, failing, world->now_us);
    }
}
