/* Applies objects to a running world, and deletes them. The world itself handles Nodes, Pods and ResourceQuotas, and
 * the modules hear of every kind. */
#include "world/internal/state.h"

static void change_node(struct world *world, const struct node_spec *spec, bool is_deleted)
{
    const struct node *node = cluster_find_node(world->cluster, spec->name);
    struct machine *machine = node ? world_machine(world, node) : NULL;
    if (machine && machine->is_booting)
        return;
    if (!machine || !machine->exists) {
        if (!is_deleted)
            machine_join(world, spec);
        return;
    }
    if (is_deleted) {
        world_remove_node(world, machine);
        return;
    }
    /* As with kubectl apply, a cordon that came from elsewhere stays unless the manifest itself changes that field. */
    bool was_cordoned = node->spec->cordoned;
    if (spec->cordoned && !was_cordoned)
        world_cordon_node(world, machine, TIME_NEVER, false);
    machine_update(world, machine, spec);
    if (!spec->cordoned && was_cordoned)
        world_uncordon_node(world, machine);
}

/* Returns the oldest pod of this name that is not being deleted, or NULL. The index in names.c cannot answer that,
 * because it is kept only for a trace that deletes pods. */
static struct pod_instance *find_pod(const struct world *world, symbol namespace, const char *name)
{
    struct pod_instance *found = NULL;
    FOR_EACH (item, world->instances) {
        struct pod_instance *instance = *item;
        if (instance->phase == PHASE_GONE || instance->has_successor ||
            (instance->phase == PHASE_TERMINATING && instance->outcome == OUTCOME_DELETED))
            continue;
        if (instance_pod(instance)->spec->namespace == namespace && strcmp(instance_pod(instance)->name, name) == 0 &&
            (!found || instance->serial < found->serial))
            found = instance;
    }
    return found;
}

/* The pod is new, whatever status its document has. So it has no controller here, and admission may refuse it. */
static void create_pod(struct world *world, struct listed_pod listed)
{
    listed.uid = 0;
    listed.controller = NULL;
    listed.readiness = READINESS_READY;
    listed.grace_left_us = -1;
    /* A pod that names its node starts now. add_listed_pod counts that from the second after its last argument. */
    listed.start_time_s = world->now_us / SECOND_US + 1;
    add_listed_pod(world, &listed, 0);
    const struct pod_instance *instance = find_pod(world, listed.spec->namespace, listed.name);
    if (instance && instance->phase == PHASE_RUNNING)
        scheduler_notify(world->scheduler,
                         &(struct cluster_event){EVENT_POD_PLACED, instance->node, instance_pod(instance)},
                         world->now_us);
}

/* A pod that cannot be updated is deleted and made again, as `kubectl replace --force` would do. */
static void change_pod(struct world *world, const struct listed_pod *listed, bool is_deleted)
{
    struct pod_instance *instance = find_pod(world, listed->spec->namespace, listed->name);
    if (instance && !is_deleted && instance_can_update(instance, listed->spec)) {
        world_update_pod(world, instance, listed->spec, listed->spec->requests);
        return;
    }
    if (instance)
        world_delete_pod(world, instance);
    if (!is_deleted)
        create_pod(world, *listed);
}

static bool change_object(struct world *world, const struct object *object, bool is_deleted)
{
    bool is_handled = true;
    if (object_is(object, "Node"))
        change_node(world, object->value, is_deleted);
    else if (object_is(object, "Pod"))
        change_pod(world, object->value, is_deleted);
    else if (object_is(object, "ResourceQuota"))
        quotas_change(world, object->value, is_deleted);
    else
        is_handled = false;
    FOR_EACH (running, world->modules)
        if (running->module->object_changed)
            is_handled |= running->module->object_changed(running->state, object, is_deleted);
    if (is_handled)
        world_note_progress(world);
    return is_handled;
}

bool world_apply_object(struct world *world, struct object object)
{
    return change_object(world, &object, false);
}

bool world_delete_object(struct world *world, struct object object)
{
    return change_object(world, &object, true);
}

void world_replace_supporting(struct world *world, const struct objects *objects)
{
    cluster_set_objects(world->cluster, objects);
    quotas_change_bounds(world, &objects->tenancy.limit_bounds);
    FOR_EACH (instance, world->instances) {
        if ((*instance)->phase != PHASE_WAITING)
            continue;
        struct pod pod = *instance_pod(*instance);
        world_provide_claims(world, pod.spec);
        /* A pod that was held for a missing resource claim is looked at again, as after any update. */
        if (pod.spec->claims.entries.count && (*instance)->queued.queue_state == QUEUE_STATE_GATED)
            scheduler_update_pod(world->scheduler, &(*instance)->queued, NULL, &pod, world->now_us);
    }
    /* This event wakes every pod that a new claim or volume could help. */
    FOR_EACH (node, world->cluster->nodes)
        if ((*node)->present)
            scheduler_notify(
                world->scheduler,
                &(struct cluster_event){.kind = EVENT_NODE_ADDED, .node = *node, .old_taints = (*node)->taints},
                world->now_us);
    world_note_progress(world);
}

void world_set_budgets(struct world *world, budget_list budgets)
{
    cluster_set_budgets(world->cluster, budgets);
}
