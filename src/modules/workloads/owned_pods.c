/* Creates and deletes a controller's pods, and keeps its counts of them up to date. */
#include "modules/workloads/workloads.h"

struct owned_pod *owned_pod_add(struct controller *controller, struct pod_set *set, struct pod_instance *instance)
{
    struct owned_pod *owned = controller->workloads->free_list;
    if (owned)
        controller->workloads->free_list = owned->next_free;
    else
        owned = arena_new(world_arena(controller->world), struct owned_pod, 1);
    *owned = (struct owned_pod){instance, controller, set, set->pods.count};
    vec_push(&set->pods, owned);
    controller->changes++;
    instance->owned = owned;
    instance->resubmits = instance->is_unmanaged = false;
    instance->startup_us = controller->spec->startup_us;
    instance->replica_of = controller_has_replicas(controller->spec) ? controller->spec->workload : NULL;
    return owned;
}

struct owned_pod *owned_pod_create(struct controller *controller, struct pod_set *set, const char *name)
{
    /* The stride shares no factor with the number of possible suffixes, so no suffix is used twice. */
    enum { STRIDE = 8868119 };
    struct world *world = controller->world;
    const char *stem = controller->spec->kind == CONTROLLER_DEPLOYMENT ? set->revision->name : controller->name;
    uint64_t number = hash_text(0, stem) / 2 + controller->pods_made++ * STRIDE;
    struct pod_instance *instance = world_create_pod(
        world, set->revision->spec, name ? name : FORMAT("%s-%s", stem, name_suffix_of(number, 5).text));
    instance->queued.pod.requests = set->revision->requests;
    instance->disruptions = controller->disruptions;
    instance->readiness = (uint8_t)set->readiness;
    instance->is_revision_broken = readiness_is_broken(set->readiness);
    world_join_pod_group(world, instance);
    return owned_pod_add(controller, set, instance);
}

void owned_pod_submit(struct owned_pod *owned)
{
    world_submit_pod(owned->controller->world, owned->instance, NULL);
}

void owned_pod_delete(struct owned_pod *owned)
{
    world_remove_pod(owned->controller->world, owned->instance, OUTCOME_DELETED);
}

void pod_set_delete_all(struct pod_set *set)
{
    for (size_t i = set->pods.count; i--;)
        if (owned_pod_is_active(set->pods.items[i]))
            owned_pod_delete(set->pods.items[i]);
}

static void drop(struct owned_pod *owned)
{
    struct pod_set *set = owned->set;
    set->pods.items[owned->index] = vec_last(&set->pods);
    set->pods.items[owned->index]->index = owned->index;
    set->pods.count--;
    owned->next_free = owned->controller->workloads->free_list;
    owned->controller->workloads->free_list = owned;
}

static void set_available(struct owned_pod *owned, bool is_available)
{
    owned->set->counts.available += is_available - owned->is_available;
    owned->controller->counts.available += is_available - owned->is_available;
    owned->controller->changes++;
    owned->is_available = is_available;
}

static void on_min_ready(struct world *world, struct timer *timer)
{
    struct owned_pod *owned = TIMER_OWNER(timer, struct owned_pod, min_ready);
    set_available(owned, true);
    controller_wake(owned->controller, world_now_us(world));
}

/* A Ready pod becomes available after minReadySeconds. One that was found running at time zero is available at once. */
static void note_readiness(struct owned_pod *owned, bool is_ready)
{
    struct world *world = owned->controller->world;
    int64_t delay_us =
        owned->instance->was_found_placed && !world_now_us(world) ? 0 : owned->controller->spec->rollout.min_ready_us;
    owned->ready_since_us = world_now_us(world);
    set_available(owned, is_ready && !delay_us);
    world_set_timer(world, &owned->min_ready,
                    is_ready && delay_us ? time_after(world_now_us(world), delay_us) : TIME_NEVER, EVENT_NODE_CHANGE,
                    on_min_ready);
}

/* Keeps the leaving pod's count of disruptions for its replacement, if that count is current and the highest. */
static void remember_disruptions(struct controller *controller, const struct pod_instance *instance)
{
    const struct progress *progress = world_progress(controller->world);
    if (instance->disruptions.progress_seen == progress->count &&
        instance->disruptions.repeats >= loop_guard_repeats(&controller->disruptions, progress))
        controller->disruptions = instance->disruptions;
}

void owned_pod_note_change(struct owned_pod *owned, enum pod_event event)
{
    struct controller *controller = owned->controller;
    const struct pod_instance *instance = owned->instance;
    controller->changes++;
    struct pod_counts *both[] = {&controller->counts, &owned->set->counts};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        both[i]->existing += condition_change(instance, CONDITION_EXISTS);
        both[i]->active += condition_change(instance, CONDITION_ACTIVE);
    }
    if (condition_change(instance, CONDITION_READY))
        note_readiness(owned, instance->conditions & CONDITION_READY);
    if (condition_change(instance, CONDITION_ACTIVE) < 0)
        remember_disruptions(controller, instance);
    creation_note_pod(owned, event);
    if (controller->type->pod_changed)
        controller->type->pod_changed(controller, owned);
    if (event != POD_EVENT_SUBMITTED)
        controller_wake(controller, time_after(world_now_us(controller->world), NEXT_INSTANCE_DELAY_US));
    if (condition_change(instance, CONDITION_EXISTS) < 0)
        drop(owned);
}
