/* Finds pods by name, for the two kinds of trace row that name other pods: a pod-delete, and a pod that comes
 * `after` others. */
#include "world/internal/state.h"

/* A pod, or a row of several pods, that other pods come after. It lists the pods that wait for it to finish. */
struct dependency {
    bool is_met;
    size_t finished; /* How many of the row's pods have finished. */
    struct waiter {
        struct pod_instance *instance;
        uint64_t serial; /* If the instance's serial differs, the pod was deleted meanwhile. */
        struct waiter *next;
    } * first, *last;
};

/* A deletion that found no pod. It is tried once more, because the pod may arrive later in the same instant. */
struct early_deletion {
    symbol namespace;
    char *name;
};

static struct dependency *dependency_for(struct world *world, uint64_t identity)
{
    struct dependency *dependency = map_get(&world->milestones, identity);
    if (!dependency)
        map_put(&world->milestones, identity, dependency = arena_new(&world->arena, struct dependency, 1));
    return dependency;
}

static void wait_for(struct world *world, struct pod_instance *instance, const char *name)
{
    struct dependency *dependency = dependency_for(world, pod_identity(instance_pod(instance)->spec, name));
    if (dependency->is_met)
        return;
    struct waiter *waiter =
        arena_copy(&world->arena, &(struct waiter){instance, instance->serial, NULL}, sizeof *waiter);
    *(dependency->last ? &dependency->last->next : &dependency->first) = waiter;
    dependency->last = waiter;
    instance->blockers++;
}

void names_add(struct world *world, struct pod_instance *instance, const char *after)
{
    if (world->scenario->workload->deletes_pods) {
        uint64_t key = hash_text(0, instance_pod(instance)->name);
        instance->next = map_get(&world->by_name, key);
        map_put(&world->by_name, key, instance);
    }
    if (!*after)
        return;
    g_auto(GStrv) names = g_strsplit(after, " ", -1);
    for (char **name = names; *name; name++)
        wait_for(world, instance, *name);
}

/* Returns the number of pods in the row whose name runs from `name` to `end`, or 0 if no pod comes after that row. */
static size_t pods_awaited(const struct world *world, const struct pod_spec *spec, const char *name, const char *end)
{
    g_autofree char *stem = g_strndup(name, (size_t)(end - name));
    return GPOINTER_TO_SIZE(map_get(&world->scenario->workload->awaited, pod_identity(spec, stem)));
}

/* Counts the pod as finished, and returns the dependency that this satisfies. Returns NULL if no pod waits for it,
 * or if its row has pods left. The pod a#3~2 is in the second copy of the row a, and the second copies of other rows
 * wait for a~2. */
static struct dependency *dependency_met_by(struct world *world, const struct pod *pod)
{
    const char *name = pod->name, *end = name + strlen(name), *copy = strrchr(name, COPY_MARK),
               *pod_number = strrchr(name, MEMBER_MARK);
    copy = copy ? copy : end;
    size_t count = pod_number ? pods_awaited(world, pod->spec, name, pod_number) : 0;
    g_autofree char *row =
        count > 1 ? g_strdup_printf("%.*s%s", (int)(pod_number - name), name, copy > pod_number ? copy : end)
                  : g_strdup(name);
    if (count < 2 && !pods_awaited(world, pod->spec, name, end) &&
        (copy == end || !pods_awaited(world, pod->spec, name, copy)))
        return NULL;
    struct dependency *dependency = dependency_for(world, pod_identity(pod->spec, row));
    return ++dependency->finished >= count ? dependency : NULL;
}

static void release_waiters(struct world *world, const struct pod_instance *finished)
{
    struct dependency *dependency = dependency_met_by(world, instance_pod(finished));
    if (!dependency)
        return;
    for (const struct waiter *waiter = dependency->first; waiter; waiter = waiter->next)
        if (waiter->instance->serial == waiter->serial && waiter->instance->phase == PHASE_BLOCKED &&
            !--waiter->instance->blockers)
            instance_submit_at(world, waiter->instance, world->now_us);
    *dependency = (struct dependency){.is_met = true};
}

/* Puts the successor in the instance's place among the pods of its name. A successor of NULL only removes the
 * instance. */
void names_pass_on(struct world *world, const struct pod_instance *instance, struct pod_instance *successor)
{
    if (!world->scenario->workload->deletes_pods)
        return;
    uint64_t key = hash_text(0, instance_pod(instance)->name);
    struct pod_instance *first = map_get(&world->by_name, key), **link = &first;
    while (*link != instance)
        link = &(*link)->next;
    *link = successor ? successor : instance->next;
    if (first)
        map_put(&world->by_name, key, first);
    else
        map_remove(&world->by_name, key);
}

void names_remove(struct world *world, struct pod_instance *instance)
{
    const struct workload *workload = world->scenario->workload;
    if (map_count(&workload->awaited) &&
        (instance->outcome == OUTCOME_COMPLETED || instance->outcome == OUTCOME_DELETED))
        release_waiters(world, instance);
    names_pass_on(world, instance, NULL);
}

/* If several pods have the name, this returns the oldest that is not being deleted already. */
struct pod_instance *names_find(const struct world *world, symbol namespace, const char *name)
{
    struct pod_instance *found = NULL;
    for (struct pod_instance *instance = map_get(&world->by_name, hash_text(0, name)); instance;
         instance = instance->next)
        if ((!namespace || instance_pod(instance)->spec->namespace == namespace) &&
            (instance->phase != PHASE_TERMINATING || instance->outcome != OUTCOME_DELETED))
            found = instance;
    return found;
}

void names_delete(struct world *world, symbol namespace, const char *name)
{
    struct pod_instance *instance = names_find(world, namespace, name);
    /* The trace deletes this node agent because it removes the node. That removal is ignored, so the deletion is
     * too. */
    if (instance && instance_pod(instance)->spec->is_node_agent &&
        world->now_us >= fleet_cutoff_us(world->scenario->fleet, instance_pod(instance)->pinned))
        return;
    if (instance)
        world_delete_pod(world, instance);
    else
        vec_push(&world->early_deletions, (struct early_deletion){namespace, g_strdup(name)});
}

/* Tries the early deletions again, after all the pods of the instant have arrived. */
void names_delete_newcomers(struct world *world)
{
    FOR_EACH (deletion, world->early_deletions) {
        struct pod_instance *instance = names_find(world, deletion->namespace, deletion->name);
        if (instance)
            world_delete_pod(world, instance);
        g_free(deletion->name);
    }
    world->early_deletions.count = 0;
}

void names_free(struct world *world)
{
    vec_free(&world->early_deletions);
    map_free(&world->by_name);
    map_free(&world->milestones);
}
