#include "controllers/nodes/random_failures.h"

#include <gsl/gsl_cdf.h>

struct failing_node {
    struct machine *machine;
    const struct random_failures *rule;
    uint64_t chance;
    bool is_running;
    struct alarm alarm;
};

static void on_failure(struct world *world, struct alarm *alarm);

static void draw_next(struct world *world, struct failing_node *node, int64_t from_us)
{
    node->chance = hash_mix(node->chance, 1);
    double gap_us = gsl_cdf_exponential_Pinv(hash_fraction(node->chance), (double)node->rule->mean_between_us);
    int64_t time_us = time_after(from_us, 1 + (int64_t)gap_us);
    agenda_set(&world->agenda, &node->alarm, time_us <= scenario_sources_end_us(world->scenario) ? time_us : TIME_NEVER,
               EVENT_NODE_CHANGE, on_failure);
}

static void on_failure(struct world *world, struct alarm *alarm)
{
    struct failing_node *node = ALARM_OWNER(alarm, struct failing_node, alarm);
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
        uint64_t chance =
            hash_mix(hash_mix(hash_text(world->seed, "failures"), node->name_hash), (uint64_t)world->now_us + i);
        *failing = (struct failing_node){world->machines.items[node->id], &model->random.items[i], chance, runs};
        if (runs)
            draw_next(world, failing, world->now_us);
    }
}
