/* The lifecycle of a pod: it is created, submitted, terminated, submitted again and finally gone. */
#include "world/internal/state.h"

const char *const outcome_names[OUTCOME_COUNT] = {"completed", "deleted", "preempted", "evicted",
                                                  "lost",      "failed",  "running",   "pending"};

struct pod_instance *instance_create(struct world *world, const struct pod_spec *spec, const char *name)
{
    struct pod_instance *instance = world->free_instances;
    if (instance)
        world->free_instances = instance->next;
    else
        vec_push(&world->instances, instance = arena_new(&world->arena, struct pod_instance, 1));
    *instance = (struct pod_instance){
        .queued.pod = {.spec = spec, .requests = spec->requests, .priority = spec->priority},
        .phase = PHASE_BLOCKED,
        .serial = world->pods_created++,
        .arrived_us = world->now_us,
        .created_us = world->now_us,
        .first_arrived_us = world->now_us,
        .duration_us = TIME_NEVER,
        .startup_us = world->scenario->startup_us,
    };
    size_t bytes = strlen(name) + 1;
    instance->queued.pod.name = bytes <= SHORT_NAME_BYTES ? memcpy(instance->short_name, name, bytes) : g_strdup(name);
    return instance;
}

struct pod_instance *world_create_pod(struct world *world, const struct pod_spec *spec, const char *name)
{
    struct pod_instance *instance = instance_create(world, spec, name);
    names_add(world, instance, "");
    return instance;
}

void world_join_pod_group(struct world *world, struct pod_instance *instance)
{
    gangs_enrol(world, instance, NULL, 0);
}

void world_provide_claims(struct world *world, const struct pod_spec *spec)
{
    volumes_provide_named_claims(&world->cluster->volumes, spec);
}

instance_list world_pods(const struct world *world)
{
    return (instance_list){world->instances.items, world->instances.count};
}

static void free_name(struct pod_instance *instance)
{
    if (instance_pod(instance)->name != instance->short_name)
        g_free((char *)instance_pod(instance)->name);
}

static void begin_instance(struct world *world, struct pod_instance *instance)
{
    instance->queued =
        (struct queued_pod){.pod = instance->queued.pod,
                            .job = jobs_assign(world, instance),
                            .is_service = instance_is_service(instance),
                            .comes_back = instance->resubmits,
                            .is_explain_target = explain_target_covers(&world->target, instance_pod(instance)),
                            .has_one_attempt = world->gives_one_attempt};
    struct pod *pod = &instance->queued.pod;
    if (*pod->spec->node_name) {
        instance->names_its_node = true;
        pod->pinned = pod->spec->node_name;
    }
    bounds_admit_pod(world, pod);
    if (!pod->instance_number++)
        instance->first_arrived_us = world->now_us;
    else if (!instance->is_revision_broken)
        instance->readiness = READINESS_READY;
    pod->submission = world->submissions++;
    pod_draw_random_bits(pod, world->seed);
    instance->node = NULL;
    instance->main_wait_reason = NULL;
    instance->arrived_us = world->now_us;
    instance->phase = PHASE_WAITING;
    instance->is_node_down = instance->is_orphan = false;
    if (pod->spec->has_own_claims) {
        admission_count_new_claims(world, pod);
        volumes_create_own_claims(&world->cluster->volumes, pod);
    }
    notify_pod(world, instance, POD_EVENT_SUBMITTED);
}

void instance_place(struct world *world, struct pod_instance *instance, struct node *node)
{
    instance->was_found_placed = true;
    begin_instance(world, instance);
    quotas_charge(world, instance);
    if (instance_pod(instance)->gang)
        gangs_admit(instance);
    cluster_add_pod(world->cluster, node, instance_pod(instance),
                    requested_pick_cards(&node->requested, instance_pod(instance)->requests.gpu_milli));
    instance_start(world, instance, node,
                   world->now_us || instance->readiness == READINESS_STARTING ? instance->startup_us : 0);
}

void instance_hand_over(struct world *world, struct pod_instance *instance, struct node *nominated)
{
    if (instance->names_its_node)
        kubelet_submit(world, instance);
    else
        scheduler_submit(world->scheduler, &instance->queued, nominated, world->now_us);
}

void instance_offer(struct world *world, struct pod_instance *instance, struct node *nominated)
{
    if (instance_pod(instance)->gang)
        gangs_admit(instance);
    wait_reasons_note_pod(world, instance);
    if (!loops_hold(world, instance))
        instance_hand_over(world, instance, nominated);
}

void world_submit_pod(struct world *world, struct pod_instance *instance, struct node *nominated)
{
    /* A pinned pod that comes up in the same instant as its node gets there before the pods that were waiting, so it is
     * nominated to that node. A static pod skips the scheduler, unless it has been
     * disrupted. */
    struct node *own = instance_pod(instance)->pinned ? present_node(world, instance_pod(instance)->pinned) : NULL;
    if (own && instance_pod(instance)->spec->owner.type == OWNER_NODE && !instance->disruptions.repeats) {
        instance_place(world, instance, own);
        return;
    }
    if (own && world->machines.items[own->id]->up_since_us == world->now_us)
        nominated = own;
    const char *refusal = quotas_check(world, instance);
    begin_instance(world, instance);
    if (refusal) {
        quotas_hold(world, instance, refusal);
        wait_reasons_note_pod(world, instance);
        return;
    }
    quotas_charge(world, instance);
    instance->was_admitted = false;
    instance_offer(world, instance, nominated);
}

void world_try_pod(struct world *world, struct pod_instance *instance)
{
    /* The scheduler would bind the pod anywhere, but it can start only on the node that has its disk. */
    const struct node *disk_node = world_disk_conflict(world, instance).node;
    if (disk_node && !instance_pod(instance)->pinned)
        instance->queued.pod.pinned = disk_node->name;
    world->gives_one_attempt = true;
    world_submit_pod(world, instance, NULL);
    run_scheduler(world);
}

static void on_due(struct world *world, struct timer *timer)
{
    world_submit_pod(world, TIMER_OWNER(timer, struct pod_instance, timer), NULL);
}

void instance_submit_at(struct world *world, struct pod_instance *instance, int64_t time_us)
{
    event_queue_set(&world->event_queue, &instance->timer, time_us, EVENT_ARRIVAL, on_due);
}

static void await_next_instance(struct world *world, struct pod_instance *instance)
{
    bool backs_off = instance_pod(instance)->spec->owner.type == OWNER_JOB;
    instance->phase = PHASE_BETWEEN;
    instance_submit_at(world, instance,
                       time_after(world->now_us, backs_off ? job_backoff_us(instance_pod(instance)->instance_number)
                                                           : NEXT_INSTANCE_DELAY_US));
}

/* A ReplicaSet or a Job replaces a pod as soon as it starts to terminate. Other pods are replaced early only if
 * their node is down, and a StatefulSet's pod or a node agent never is. */
void instance_pass_on(struct world *world, struct pod_instance *instance)
{
    const struct pod *pod = instance_pod(instance);
    enum owner_type owner = pod->spec->owner.type;
    if (!instance->resubmits || instance->outcome == OUTCOME_DELETED || owner == OWNER_STATEFUL_SET ||
        pod->spec->is_node_agent || (!instance->is_node_down && owner != OWNER_REPLICA_SET && owner != OWNER_JOB))
        return;
    struct pod_instance *next = instance_create(world, pod->spec, pod->name);
    const char *name = instance_pod(next)->name;
    *next = *instance;
    next->queued = (struct queued_pod){.pod = *pod};
    next->queued.pod.name = name;
    next->timer = next->fixed_end = (struct timer){0};
    next->conditions = next->quota_state = 0;
    next->gang_position = 0;
    if (pod->gang)
        gangs_retain(next);
    if (timer_is_set(&instance->fixed_end))
        instance_end_at(world, next, instance->fixed_end_us);
    timer_cancel(&instance->fixed_end);
    names_pass_on(world, instance, next);
    instance->has_successor = true;
    instance->resubmits = false;
    await_next_instance(world, next);
    notify_pod(world, next, POD_EVENT_CHANGED);
    notify_pod(world, instance, POD_EVENT_CHANGED);
}

static void on_termination_over(struct world *world, struct timer *timer)
{
    struct pod_instance *instance = TIMER_OWNER(timer, struct pod_instance, timer);
    instance_end(world, instance, instance->outcome);
}

void instance_terminate(struct world *world, struct pod_instance *instance, enum outcome outcome, int64_t grace_us)
{
    if (!instance->is_orphan)
        cluster_mark_terminating(world->cluster, instance->node, instance_pod(instance), outcome == OUTCOME_PREEMPTED);
    if (instance->phase == PHASE_TERMINATING)
        return;
    instance->phase = PHASE_TERMINATING;
    instance->outcome = outcome;
    instance->ended_us = world->now_us;
    /* If the node is down, no kubelet confirms that the pod has ended, so it stays terminating. */
    if (!instance->is_node_down || !grace_us)
        event_queue_set(&world->event_queue, &instance->timer,
                        time_after(world->now_us, MIN(grace_us, world->scenario->shutdown_us)), EVENT_DEPARTURE,
                        on_termination_over);
    notify_pod(world, instance, POD_EVENT_TERMINATING);
    instance_pass_on(world, instance);
}

void world_evict_pod(struct world *world, struct pod_instance *instance, int64_t grace_us)
{
    instance_terminate(world, instance, OUTCOME_EVICTED, grace_us);
}

/* Puts the instance on the free list. The pod is gone, unless it has a successor. */
static void retire(struct world *world, struct pod_instance *instance)
{
    if (!instance->has_successor) {
        notify_pod(world, instance, POD_EVENT_GONE);
        names_remove(world, instance);
    }
    timer_cancel(&instance->timer);
    timer_cancel(&instance->fixed_end);
    if (instance_pod(instance)->gang)
        gangs_release(world, instance);
    free_name(instance);
    instance->phase = PHASE_GONE;
    instance->next = world->free_instances;
    world->free_instances = instance;
    world->pods_gone++;
}

void instance_leave_node(struct world *world, struct pod_instance *instance)
{
    cluster_remove_pod(world->cluster, instance->node, instance_pod(instance));
    scheduler_notify(
        world->scheduler,
        &(struct cluster_event){.kind = EVENT_POD_GONE, .node = instance->node, .pod = instance_pod(instance)},
        world->now_us);
}

static void leave_cluster(struct world *world, struct pod_instance *instance)
{
    if (!instance->node) {
        loops_forget(world, instance);
        kubelet_withdraw(world, instance);
        if (world->scheduling)
            scheduling_withdraw(world->scheduling, &instance->queued);
        scheduler_withdraw(world->scheduler, &instance->queued, world->now_us);
        instance->waited_us += world->now_us - instance->arrived_us;
    } else if (!instance->is_orphan) {
        instance_leave_node(world, instance);
    }
    if (instance->node && instance_pod(instance)->spec->volumes.count)
        attachments_release(world, instance);
    bounds_release_pod(world, instance_pod(instance));
    if (instance_pod(instance)->spec->has_own_claims && !instance->has_successor)
        volumes_delete_ephemeral(&world->cluster->volumes, instance_pod(instance));
}

void instance_end(struct world *world, struct pod_instance *instance, enum outcome outcome)
{
    instance->outcome = outcome;
    /* An instance on a dead node counts as ended when its successor begins, although it still holds its resources. */
    if (!instance->has_successor || !instance->is_node_down)
        instance->ended_us = world->now_us;
    if (instance->phase >= PHASE_WAITING)
        leave_cluster(world, instance);
    if (instance->phase != PHASE_BETWEEN)
        notify_pod(world, instance, POD_EVENT_INSTANCE_ENDED);
    if (instance->resubmits && outcome != OUTCOME_COMPLETED && outcome != OUTCOME_DELETED)
        await_next_instance(world, instance);
    else
        retire(world, instance);
}

void world_remove_pod(struct world *world, struct pod_instance *instance, enum outcome outcome)
{
    if (instance->phase < PHASE_RUNNING)
        instance_end(world, instance, outcome);
    else
        instance_terminate(world, instance, outcome, instance_pod(instance)->spec->grace_us);
}

void world_delete_pod(struct world *world, struct pod_instance *instance)
{
    if (instance->phase != PHASE_TERMINATING) {
        world_remove_pod(world, instance, OUTCOME_DELETED);
        return;
    }
    instance->outcome = OUTCOME_DELETED;
    notify_pod(world, instance, POD_EVENT_CHANGED);
}

/* The time has come at which the trace ends the pod, in whatever phase it is. */
static void on_fixed_end(struct world *world, struct timer *timer)
{
    struct pod_instance *instance = TIMER_OWNER(timer, struct pod_instance, fixed_end);
    instance->resubmits = false;
    if (instance->phase == PHASE_TERMINATING)
        notify_pod(world, instance, POD_EVENT_CHANGED);
    else if (instance->phase == PHASE_RUNNING && instance->is_node_down)
        world_remove_pod(world, instance, OUTCOME_LOST);
    else
        instance_end(world, instance, instance->phase == PHASE_RUNNING ? OUTCOME_COMPLETED : OUTCOME_DELETED);
    world_note_progress(world);
}

void instance_end_at(struct world *world, struct pod_instance *instance, int64_t time_us)
{
    instance->fixed_end_us = time_us;
    event_queue_set(&world->event_queue, &instance->fixed_end, time_us, EVENT_DEPARTURE, on_fixed_end);
}

static int compare_serials(const void *a, const void *b)
{
    const struct pod_instance *left = *(struct pod_instance *const *)a, *right = *(struct pod_instance *const *)b;
    return left->serial != right->serial ? COMPARE(left->serial, right->serial)
                                         : COMPARE(instance_pod(left)->submission, instance_pod(right)->submission);
}

void instances_close(struct world *world)
{
    vec_sort(&world->instances, compare_serials);
    FOR_EACH (item, world->instances) {
        struct pod_instance *instance = *item;
        if (instance->phase != PHASE_GONE && instance->phase != PHASE_BETWEEN) {
            /* A pod that is stuck terminating on a dead node keeps the outcome that it got when its deletion began. */
            if (instance->phase != PHASE_TERMINATING || !instance->is_node_down)
                instance->outcome = instance->node ? OUTCOME_RUNNING : OUTCOME_PENDING;
            notify_pod(world, instance, POD_EVENT_INSTANCE_ENDED);
        }
        if (instance->phase != PHASE_GONE && !instance->has_successor)
            notify_pod(world, instance, POD_EVENT_GONE);
    }
}

void instances_free(struct world *world)
{
    FOR_EACH (instance, world->instances)
        if ((*instance)->phase != PHASE_GONE)
            free_name(*instance);
    vec_free(&world->instances);
}
