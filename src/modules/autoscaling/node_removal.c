/* Takes an unneeded node away: a taint, a pause, evictions, and the machine's deletion. */

#include "modules/autoscaling/autoscaler_parts.h"

#define PAUSE_US (5 * SECOND_US)
#define EVICTION_PATIENCE_US (2 * MINUTE_US)
#define LONGEST_GRACE_US (600 * SECOND_US)

void removal_forget(struct node_file *file)
{
    struct cluster_autoscaler *autoscaler = file->autoscaler;
    for (size_t i = autoscaler->leaving.count; i--;)
        if (autoscaler->leaving.items[i] == file)
            vec_erase(&autoscaler->leaving, i);
    *file = (struct node_file){autoscaler, file->machine, TIME_NEVER};
}

static void give_up(struct node_file *file)
{
    struct cluster_autoscaler *autoscaler = file->autoscaler;
    struct world *world = autoscaler->world;
    machine_set_taint(world, file->machine, world->scenario->catalog->known.to_be_deleted, 0);
    machine_set_taint(world, file->machine, world->scenario->catalog->known.deletion_candidate, 0);
    machine_uncordon(world, file->machine);
    removal_forget(file);
    autoscaler->reversals++;
    autoscaler->no_scale_down_until_us =
        MAX(autoscaler->no_scale_down_until_us, world->now_us + autoscaler->rules->after_failure_us);
}

static void on_drained(struct world *world, struct timer *timer)
{
    struct node_file *file = TIMER_OWNER(timer, struct node_file, step);
    struct machine *machine = file->machine;
    if (file->removal == STAYING)
        return;
    if (!machine->cordoned_until_us) {
        give_up(file);
        return;
    }
    int64_t size = (int64_t)world_pool_size(world, machine->pool).nodes;
    world_log(world,
              (struct logged_event){LOGGED_EVENT_SCALE_DOWN, machine->pool->name, size, size - 1, machine->node->name});
    machine_remove(world, machine);
}

static void on_deadline(struct world *world, struct timer *timer)
{
    struct node_file *file = TIMER_OWNER(timer, struct node_file, deadline);
    if (drains_are_refused(file->autoscaler->drains, file->machine))
        give_up(file);
}

/* Nobody waits for the pods of a dead node. */
static void on_pause_over(struct world *world, struct timer *timer)
{
    struct node_file *file = TIMER_OWNER(timer, struct node_file, step);
    if (file->removal == LEAVING_EMPTY || file->machine->failed) {
        instance_array instances = machine_instances(file->machine);
        FOR_EACH (instance, instances)
            if (!instance_pod(*instance)->spec->is_node_agent && (*instance)->phase == PHASE_RUNNING)
                world_remove_pod(world, *instance, (*instance)->is_halted ? OUTCOME_LOST : OUTCOME_EVICTED);
        vec_free(&instances);
        on_drained(world, timer);
        return;
    }
    drains_order(file->autoscaler->drains, file->machine,
                 (struct drain_order){TIME_NEVER, timer, on_drained, LONGEST_GRACE_US});
    event_queue_set(&world->event_queue, &file->deadline, world->now_us + EVICTION_PATIENCE_US, EVENT_TIMER,
                    on_deadline);
}

void removal_begin(struct node_file *file, bool drains)
{
    struct cluster_autoscaler *autoscaler = file->autoscaler;
    struct world *world = autoscaler->world;
    file->removal = drains ? LEAVING_DRAINED : LEAVING_EMPTY;
    vec_push(&autoscaler->leaving, file);
    autoscaler->has_scaled_down = true;
    autoscaler->last_removal_us = world->now_us;
    machine_set_taint(world, file->machine, world->scenario->catalog->known.to_be_deleted, EFFECT_NO_SCHEDULE);
    machine_cordon(world, file->machine, TIME_NEVER, false);
    event_queue_set(&world->event_queue, &file->step, world->now_us + PAUSE_US, EVENT_TIMER, on_pause_over);
}
