/* Removes an unneeded node: it taints and cordons the node, pauses, evicts the pods and deletes the machine. Mirrors
 * cluster-autoscaler/core/scaledown/actuation/actuator.go, StartDeletion. */

#include "modules/cluster_autoscaler/autoscaler.h"

void removal_forget(struct tracked_node *tracked)
{
    struct cluster_autoscaler *autoscaler = tracked->autoscaler;
    for (size_t i = autoscaler->leaving.count; i--;)
        if (autoscaler->leaving.items[i] == tracked)
            vec_erase(&autoscaler->leaving, i);
    *tracked = (struct tracked_node){autoscaler, tracked->machine, TIME_NEVER};
}

/* The scale-down has failed, so the node goes back into service. */
static void give_up(struct tracked_node *tracked)
{
    struct cluster_autoscaler *autoscaler = tracked->autoscaler;
    struct world *world = autoscaler->world;
    world_taint_node(world, tracked->machine, world_scenario(world)->catalog->known.to_be_deleted, 0);
    world_taint_node(world, tracked->machine, world_scenario(world)->catalog->known.deletion_candidate, 0);
    world_uncordon_node(world, tracked->machine);
    removal_forget(tracked);
    loop_guard_count(&autoscaler->reversals, world_progress(world));
}

static void on_drained(struct world *world, struct timer *timer)
{
    struct tracked_node *tracked = TIMER_OWNER(timer, struct tracked_node, step);
    struct machine *machine = tracked->machine;
    if (tracked->removal == STAYING)
        return;
    /* Something else uncordoned the node, which called off the drain. */
    if (!machine->cordoned_until_us) {
        give_up(tracked);
        return;
    }
    int64_t size = (int64_t)world_pool_size(world, machine->pool).nodes;
    world_log(world,
              (struct logged_event){&logged_scale_down, machine->pool->name, size, size - 1, machine->node->name});
    world_remove_node(world, machine);
}

static void on_deadline(struct world *world, struct timer *timer)
{
    struct tracked_node *tracked = TIMER_OWNER(timer, struct tracked_node, deadline);
    if (drains_are_refused(tracked->autoscaler->drains, tracked->machine))
        give_up(tracked);
}

/* An empty node is deleted without a drain. So is a dead node, whose pods could never finish terminating. */
static void on_pause_over(struct world *world, struct timer *timer)
{
    struct tracked_node *tracked = TIMER_OWNER(timer, struct tracked_node, step);
    if (tracked->removal == LEAVING_EMPTY || tracked->machine->failed) {
        instance_array instances = machine_pods(tracked->machine);
        FOR_EACH (instance, instances)
            if (!instance_pod(*instance)->spec->is_node_agent && (*instance)->phase == PHASE_RUNNING)
                world_remove_pod(world, *instance, (*instance)->is_node_down ? OUTCOME_LOST : OUTCOME_EVICTED);
        vec_free(&instances);
        on_drained(world, timer);
        return;
    }
    const struct autoscaler_settings *rules = tracked->autoscaler->rules;
    drains_order(tracked->autoscaler->drains, tracked->machine,
                 (struct drain_order){TIME_NEVER, timer, on_drained, MAX(rules->max_grace_s * SECOND_US, 1)});
    world_set_timer(world, &tracked->deadline, world_now_us(world) + MAX(rules->max_eviction_us, 1), EVENT_TIMER,
                    on_deadline);
}

void removal_begin(struct tracked_node *tracked, bool drains)
{
    struct cluster_autoscaler *autoscaler = tracked->autoscaler;
    struct world *world = autoscaler->world;
    tracked->removal = drains ? LEAVING_DRAINED : LEAVING_EMPTY;
    vec_push(&autoscaler->leaving, tracked);
    loop_guard_count(&autoscaler->scale_downs, world_progress(world));
    autoscaler_pause_scale_down(autoscaler, tracked->machine->pool, autoscaler->rules->after_delete_us);
    world_taint_node(world, tracked->machine, world_scenario(world)->catalog->known.to_be_deleted, EFFECT_NO_SCHEDULE);
    world_cordon_node(world, tracked->machine, TIME_NEVER, false);
    world_set_timer(world, &tracked->step, world_now_us(world) + autoscaler->rules->after_taint_us, EVENT_TIMER,
                    on_pause_over);
}
