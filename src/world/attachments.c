/* Keeps track of the node that each ReadWriteOnce disk is attached to; see internal/attachments.h. Mirrors reconcile in
 * pkg/controller/volume/attachdetach/reconciler/reconciler.go. Attaching and detaching take no time. */
#include "world/internal/state.h"

/* How long the controller waits for a dead node to unmount a disk that no pod needs, before it detaches it by force. */
#define FORCE_DETACH_US (6 * MINUTE_US)

struct live_attachment {
    /* The pods that have the disk. They are on one node, unless the input has them on several. */
    instance_array users;
    instance_array waiters;
    /* Once it has no users: the node that had it last, which keeps it until `detached_us`. */
    const struct node *last_node;
    int64_t detached_us;
    struct timer detach;
};

/* A claim and its volume belong to each other alone, so the claim can stand for the disk even before it is bound. */
static uint64_t disk_key(const struct world *world, const struct pod *pod, const struct pod_volume *volume)
{
    const struct live_claim *claim = volumes_claim_of(&world->cluster->volumes, pod, volume);
    return claim ? claim->key : volumes_disk_of(&world->cluster->volumes, pod, volume).disk;
}

/* Returns NULL if no pod has had the volume attached. */
static struct live_attachment *attachment_of(const struct world *world, const struct pod *pod,
                                             const struct pod_volume *volume)
{
    return map_get(&world->attachments.by_disk, disk_key(world, pod, volume));
}

/* Returns the node that has the disk, and prefers `node` if several have. Returns NULL if the disk is detached. */
static const struct node *node_of(const struct world *world, const struct live_attachment *attachment,
                                  const struct node *node)
{
    FOR_EACH (user, attachment->users)
        if ((*user)->node == node)
            return node;
    if (attachment->users.count)
        return attachment->users.items[0]->node;
    return world->now_us < attachment->detached_us ? attachment->last_node : NULL;
}

/* Returns the first of the pod's disks that is attached to another node than the pod's own, or NULL. */
static struct live_attachment *find_conflict(const struct world *world, const struct pod_instance *instance)
{
    FOR_EACH (volume, instance_pod(instance)->spec->volumes) {
        struct live_attachment *attachment = attachment_of(world, instance_pod(instance), volume);
        const struct node *node = attachment ? node_of(world, attachment, instance->node) : NULL;
        if (node && node != instance->node)
            return attachment;
    }
    return NULL;
}

struct disk_conflict world_disk_conflict(const struct world *world, const struct pod_instance *instance)
{
    const struct live_attachment *attachment = find_conflict(world, instance);
    if (!attachment)
        return (struct disk_conflict){0};
    struct disk_conflict conflict = {node_of(world, attachment, NULL), .is_ending = true};
    /* A pod ends by itself if it has a timer: for its completion, its termination or the garbage collector. */
    FOR_EACH (user, attachment->users)
        conflict.is_ending &= timer_is_set(&(*user)->timer);
    return conflict;
}

static void on_detached(struct world *world, struct timer *timer)
{
    struct live_attachment *attachment = TIMER_OWNER(timer, struct live_attachment, detach);
    instance_array waiters = attachment->waiters;
    attachment->waiters = (instance_array){0};
    FOR_EACH (waiter, waiters) {
        if ((*waiter)->phase != PHASE_RUNNING || (*waiter)->is_orphan)
            continue;
        attachments_acquire(world, *waiter);
        if (!(*waiter)->awaits_disk && !(*waiter)->is_node_down)
            instance_boot_again(world, *waiter);
    }
    vec_free(&waiters);
}

/* A detach that no pod waits for needs no event, which would only make the run longer. */
static void plan_detach(struct world *world, struct live_attachment *attachment)
{
    bool is_awaited = attachment->waiters.count && !attachment->users.count;
    event_queue_set(&world->event_queue, &attachment->detach,
                    is_awaited ? MAX(attachment->detached_us, world->now_us) : TIME_NEVER, EVENT_NODE_CHANGE,
                    on_detached);
}

static void attach(struct world *world, struct pod_instance *instance, const struct pod_volume *volume)
{
    struct live_attachment *attachment = attachment_of(world, instance_pod(instance), volume);
    if (!attachment) {
        attachment = arena_new(&world->arena, struct live_attachment, 1);
        map_put(&world->attachments.by_disk, disk_key(world, instance_pod(instance), volume), attachment);
        vec_push(&world->attachments.all, attachment);
    }
    vec_push(&attachment->users, instance);
}

void attachments_acquire(struct world *world, struct pod_instance *instance)
{
    /* A pod that is found on its node at time zero has its disks, whoever else has them. */
    struct live_attachment *taken =
        instance->was_found_placed && !world->now_us ? NULL : find_conflict(world, instance);
    instance->awaits_disk = taken != NULL;
    if (taken) {
        vec_push(&taken->waiters, instance);
        plan_detach(world, taken);
        return;
    }
    FOR_EACH (volume, instance_pod(instance)->spec->volumes)
        if (volumes_attaches_to_one_node(&world->cluster->volumes, instance_pod(instance), volume))
            attach(world, instance, volume);
}

/* Returns whether the pod was in the list. */
static bool take_out(instance_array *pods, const struct pod_instance *instance)
{
    size_t count = pods->count;
    for (size_t i = count; i--;)
        if (pods->items[i] == instance)
            vec_erase(pods, i);
    return pods->count < count;
}

void attachments_release(struct world *world, const struct pod_instance *instance)
{
    bool stays_mounted =
        !world->scenario->failures_are_instant && (instance->is_orphan || world_machine(world, instance->node)->failed);
    FOR_EACH (volume, instance_pod(instance)->spec->volumes) {
        struct live_attachment *attachment = attachment_of(world, instance_pod(instance), volume);
        if (!attachment)
            continue;
        take_out(&attachment->waiters, instance);
        if (take_out(&attachment->users, instance)) {
            attachment->last_node = instance->node;
            attachment->detached_us = time_after(world->now_us, stays_mounted ? FORCE_DETACH_US : 0);
        }
        plan_detach(world, attachment);
    }
}

void attachments_note_recovery(struct world *world, const struct node *node)
{
    FOR_EACH (attachment, world->attachments.all) {
        if ((*attachment)->last_node != node || (*attachment)->detached_us <= world->now_us)
            continue;
        (*attachment)->detached_us = world->now_us;
        plan_detach(world, *attachment);
    }
}

void attachments_warn(struct world *world)
{
    FOR_EACH (attachment, world->attachments.all) {
        FOR_EACH (waiter, (*attachment)->waiters) {
            const struct pod *pod = instance_pod(*waiter);
            struct disk_conflict conflict = world_disk_conflict(world, *waiter);
            if ((*waiter)->phase == PHASE_RUNNING && conflict.node && !conflict.is_ending)
                warnings_add_once(
                    &world->warnings,
                    FORMAT("disk of %s", pod->spec->workload ? pod->spec->workload : pod->spec->namespace),
                    "the pod %s/%s cannot start on %s, because its ReadWriteOnce disk is attached to %s",
                    pod->spec->namespace, pod->name, (*waiter)->node->name, conflict.node->name);
        }
    }
}

void attachments_free(struct attachments *attachments)
{
    FOR_EACH (attachment, attachments->all) {
        vec_free(&(*attachment)->users);
        vec_free(&(*attachment)->waiters);
    }
    vec_free(&attachments->all);
    map_free(&attachments->by_disk);
}
