/* The taint eviction controller deletes a pod once it has tolerated a NoExecute taint for as long as it said it
 * would. Mirrors pkg/controller/tainteviction/taint_eviction.go. See processPodOnNode and getMinTolerationTime
 * there. */
#include "modules/module.h"

struct taint_eviction {
    struct world *world;
    VEC(struct tainted_node *) by_node;
    size_t node_count; /* How many nodes have a NoExecute taint. */
};

struct dated_taint {
    struct taint taint;
    int64_t since_us;
};

typedef VEC(struct dated_taint) dated_taints;

struct tainted_node {
    const struct machine *machine;
    dated_taints taints;
    struct timer timer;
};

/* Returns when the pod's toleration of the node's taints runs out, or TIME_NEVER. */
static int64_t deadline_us(const struct tainted_node *node, const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    int64_t earliest_us = TIME_NEVER;
    if (instance->phase != PHASE_RUNNING || spec->owner.type == OWNER_NODE)
        return TIME_NEVER;
    FOR_EACH (dated, node->taints) {
        const struct toleration *toleration = toleration_for(spec->tolerations, &dated->taint);
        earliest_us =
            MIN(earliest_us, time_after(MAX(dated->since_us, instance->bound_us), toleration ? toleration->for_us : 0));
    }
    return earliest_us;
}

static void on_deadline(struct world *world, struct timer *timer);

static void set_timer(struct world *world, struct tainted_node *node)
{
    int64_t earliest_us = TIME_NEVER;
    FOR_EACH (placed, node->machine->node->pods)
        earliest_us = MIN(earliest_us, deadline_us(node, instance_of(placed->pod)));
    world_set_timer(world, &node->timer, MAX(earliest_us, world_now_us(world)), EVENT_TIMER, on_deadline);
}

static void on_deadline(struct world *world, struct timer *timer)
{
    struct tainted_node *node = TIMER_OWNER(timer, struct tainted_node, timer);
    instance_array instances = machine_pods(node->machine);
    FOR_EACH (instance, instances) {
        if (deadline_us(node, *instance) > world_now_us(world))
            continue;
        /* A pod that tolerates a permanent taint for a while can be bound to the node and evicted again for ever.
         * That counts as a loop once the window is over, or if no time passes. */
        if (world_now_us(world) >= scenario_sources_end_us(world_scenario(world)) ||
            world_now_us(world) == (*instance)->bound_us)
            world_note_disruption(world, *instance);
        world_remove_pod(world, *instance, (*instance)->is_node_down ? OUTCOME_LOST : OUTCOME_EVICTED);
    }
    vec_free(&instances);
    set_timer(world, node);
}

/* Returns when the node got the taint, which is now if the taint is new. */
static int64_t since_us(const dated_taints *known, const struct taint *taint, int64_t now_us)
{
    FOR_EACH (dated, *known)
        if (dated->taint.key == taint->key)
            return dated->since_us;
    return now_us;
}

static void machine_changed(void *state, const struct machine *machine)
{
    struct taint_eviction *eviction = state;
    struct world *world = eviction->world;
    vec_cover(&eviction->by_node, machine->node->id);
    struct tainted_node **node = &eviction->by_node.items[machine->node->id];
    dated_taints taints = {0};
    FOR_EACH (taint, machine->node->taints) {
        if (taint->effect != EFFECT_NO_EXECUTE || !machine->node->present)
            continue;
        *node = *node ? *node : arena_copy(world_arena(world), &(struct tainted_node){machine}, sizeof **node);
        vec_push(&taints, (struct dated_taint){*taint, since_us(&(*node)->taints, taint, world_now_us(world))});
    }
    if (!*node)
        return;
    eviction->node_count += (size_t)((taints.count > 0) - ((*node)->taints.count > 0));
    vec_free(&(*node)->taints);
    (*node)->taints = taints;
    set_timer(world, *node);
}

static void pod_changed(void *state, const struct pod_instance *instance, enum pod_event event)
{
    struct taint_eviction *eviction = state;
    if (!eviction->node_count || !instance->node)
        return;
    struct tainted_node *node = eviction->by_node.items[instance->node->id];
    if (node && node->taints.count)
        set_timer(eviction->world, node);
}

static void init(void *state, const void *settings, struct world *world)
{
    ((struct taint_eviction *)state)->world = world;
}

static void stop(void *state)
{
    struct taint_eviction *eviction = state;
    FOR_EACH (node, eviction->by_node)
        if (*node)
            vec_free(&(*node)->taints);
    vec_free(&eviction->by_node);
}

const struct module module_taint_eviction = {
    .name = "taint_eviction",
    .state_size = sizeof(struct taint_eviction),
    .init = init,
    .pod_changed = pod_changed,
    .machine_changed = machine_changed,
    .stop = stop,
};
