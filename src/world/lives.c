/* A pod from its creation until it is gone. */
#include "world/state.h"

const char *const outcome_names[OUTCOME_COUNT] = {"completed", "deleted", "preempted", "evicted",
                                                  "lost",      "running", "pending"};

struct life *life_create(struct world *world, const struct pod_spec *spec, const char *name)
{
    struct life *life = world->spare;
    if (life)
        world->spare = life->next;
    else
        vec_push(&world->lives, life = arena_new(&world->arena, struct life, 1));
    *life = (struct life){
        .applicant.pod = {.spec = spec, .demand = spec->demand, .priority = spec->priority},
        .phase = PHASE_BLOCKED,
        .serial = world->pods_created++,
        .arrived_us = world->now_us,
        .created_us = world->now_us,
        .first_arrived_us = world->now_us,
        .duration_us = TIME_NEVER,
        .startup_us = world->scenario->startup_us,
    };
    size_t bytes = strlen(name) + 1;
    life->applicant.pod.name = bytes <= SHORT_NAME_BYTES ? memcpy(life->short_name, name, bytes) : g_strdup(name);
    return life;
}

static void free_name(struct life *life)
{
    if (life_pod(life)->name != life->short_name)
        g_free((char *)life_pod(life)->name);
}

static void begin_life(struct world *world, struct life *life)
{
    life->applicant = (struct applicant){.pod = life->applicant.pod,
                                         .job = jobs_assign(world, life),
                                         .is_service = life_is_service(life),
                                         .comes_back = life->resubmits,
                                         .watched = watch_covers(&world->watch, life_pod(life)),
                                         .has_one_attempt = world->gives_one_attempt};
    struct pod *pod = &life->applicant.pod;
    bounds_admit_pod(world, pod);
    if (!pod->life++)
        life->first_arrived_us = world->now_us;
    pod->submission = world->submissions++;
    pod_draw_chance(pod, world->seed);
    life->node = NULL;
    life->main_wait_reason = NULL;
    life->arrived_us = world->now_us;
    life->phase = PHASE_WAITING;
    life->is_halted = life->is_orphan = false;
    if (pod->spec->has_own_claims)
        volumes_create_own_claims(&world->cluster->volumes, pod);
    world_tell(world, life, NEWS_SUBMITTED);
}

void life_place(struct world *world, struct life *life, struct node *node)
{
    life->was_found_placed = true;
    begin_life(world, life);
    quotas_charge(world, life);
    if (life_pod(life)->gang)
        gangs_admit(life);
    cluster_add_pod(world->cluster, node, life_pod(life),
                    usage_pick_cards(&node->usage, life_pod(life)->demand.gpu_milli));
    life_start(world, life, node, world->now_us ? life->startup_us : 0);
}

void life_offer(struct world *world, struct life *life, struct node *nominated)
{
    if (life_pod(life)->gang)
        gangs_admit(life);
    wait_reasons_note_pod(world, life);
    if (!loops_hold(world, life))
        scheduler_submit(world->scheduler, &life->applicant, nominated, world->now_us);
}

void life_submit(struct world *world, struct life *life, struct node *nominated)
{
    /* A new node is tainted until it is ready, which lets its DaemonSets' pods come first. A nomination does that here.
     */
    struct node *own = life_pod(life)->pinned ? world_present_node(world, life_pod(life)->pinned) : NULL;
    if (own && life_pod(life)->spec->owner.type == OWNER_NODE && !life->recent_disruptions) {
        life_place(world, life, own);
        return;
    }
    if (own && world->machines.items[own->id]->up_since_us == world->now_us)
        nominated = own;
    begin_life(world, life);
    if (quotas_hold(world, life))
        wait_reasons_note_pod(world, life);
    else
        life_offer(world, life, nominated);
}

static void on_due(struct world *world, struct alarm *alarm)
{
    life_submit(world, ALARM_OWNER(alarm, struct life, alarm), NULL);
}

void life_submit_at(struct world *world, struct life *life, int64_t time_us)
{
    agenda_set(&world->agenda, &life->alarm, time_us, EVENT_ARRIVAL, on_due);
}

static void await_next_life(struct world *world, struct life *life)
{
    bool backs_off = life_pod(life)->spec->owner.type == OWNER_JOB;
    life->phase = PHASE_BETWEEN;
    life_submit_at(world, life,
                   time_after(world->now_us, backs_off ? job_backoff_us(life_pod(life)->life) : NEXT_LIFE_DELAY_US));
}

void life_pass_on(struct world *world, struct life *life)
{
    const struct pod *pod = life_pod(life);
    enum owner_type owner = pod->spec->owner.type;
    if (!life->resubmits || life->outcome == OUTCOME_DELETED || owner == OWNER_STATEFUL_SET ||
        pod->spec->is_node_agent || (!life->is_halted && owner != OWNER_REPLICA_SET && owner != OWNER_JOB))
        return;
    struct life *next = life_create(world, pod->spec, pod->name);
    const char *name = life_pod(next)->name;
    *next = *life;
    next->applicant = (struct applicant){.pod = *pod};
    next->applicant.pod.name = name;
    next->alarm = next->fixed_end = (struct alarm){0};
    next->vitals = next->quota_standing = 0;
    next->gang_place = 0;
    if (pod->gang)
        gangs_retain(next);
    if (alarm_is_set(&life->fixed_end))
        life_end_at(world, next, life->fixed_end_us);
    alarm_cancel(&life->fixed_end);
    names_pass_on(world, life, next);
    life->has_successor = true;
    life->resubmits = false;
    await_next_life(world, next);
    world_tell(world, next, NEWS_CHANGED);
    world_tell(world, life, NEWS_CHANGED);
}

static void on_termination_over(struct world *world, struct alarm *alarm)
{
    struct life *life = ALARM_OWNER(alarm, struct life, alarm);
    life_end(world, life, life->outcome);
}

void life_terminate(struct world *world, struct life *life, enum outcome outcome, int64_t grace_us)
{
    if (!life->is_orphan)
        cluster_mark_terminating(world->cluster, life->node, life_pod(life), outcome == OUTCOME_PREEMPTED);
    if (life->phase == PHASE_TERMINATING)
        return;
    life->phase = PHASE_TERMINATING;
    life->outcome = outcome;
    life->ended_us = world->now_us;
    /* No kubelet confirms the end of a halted pod. */
    if (!life->is_halted || !grace_us)
        agenda_set(&world->agenda, &life->alarm, time_after(world->now_us, MIN(grace_us, world->scenario->shutdown_us)),
                   EVENT_DEPARTURE, on_termination_over);
    world_tell(world, life, NEWS_TERMINATING);
    life_pass_on(world, life);
}

static void retire(struct world *world, struct life *life)
{
    if (!life->has_successor) {
        world_tell(world, life, NEWS_POD_GONE);
        names_remove(world, life);
    }
    alarm_cancel(&life->alarm);
    alarm_cancel(&life->fixed_end);
    if (life_pod(life)->gang)
        gangs_release(world, life);
    free_name(life);
    life->phase = PHASE_GONE;
    life->next = world->spare;
    world->spare = life;
    world->pods_gone++;
}

void life_leave_node(struct world *world, struct life *life)
{
    cluster_remove_pod(world->cluster, life->node, life_pod(life));
    scheduler_notify(world->scheduler,
                     &(struct cluster_event){.kind = EVENT_POD_GONE, .node = life->node, .pod = life_pod(life)},
                     world->now_us);
}

static void leave_cluster(struct world *world, struct life *life)
{
    if (!life->node) {
        loops_forget(world, life);
        if (world->scheduling)
            scheduling_withdraw(world->scheduling, &life->applicant);
        scheduler_withdraw(world->scheduler, &life->applicant, world->now_us);
        life->waited_us += world->now_us - life->arrived_us;
    } else if (!life->is_orphan) {
        life_leave_node(world, life);
    }
    bounds_release_pod(world, life_pod(life));
    if (life_pod(life)->spec->has_own_claims && !life->has_successor)
        volumes_delete_ephemeral(&world->cluster->volumes, life_pod(life));
}

void life_end(struct world *world, struct life *life, enum outcome outcome)
{
    life->outcome = outcome;
    /* A life on a dead node is over once the next begins, though its room stays held. */
    if (!life->has_successor || !life->is_halted)
        life->ended_us = world->now_us;
    if (life->phase >= PHASE_WAITING)
        leave_cluster(world, life);
    if (life->phase != PHASE_BETWEEN)
        world_tell(world, life, NEWS_LIFE_ENDED);
    if (life->resubmits && outcome != OUTCOME_COMPLETED && outcome != OUTCOME_DELETED)
        await_next_life(world, life);
    else
        retire(world, life);
}

void life_remove(struct world *world, struct life *life, enum outcome outcome)
{
    if (life->phase < PHASE_RUNNING)
        life_end(world, life, outcome);
    else
        life_terminate(world, life, outcome, life_pod(life)->spec->grace_us);
}

void life_delete(struct world *world, struct life *life)
{
    if (life->phase != PHASE_TERMINATING) {
        life_remove(world, life, OUTCOME_DELETED);
        return;
    }
    life->outcome = OUTCOME_DELETED;
    world_tell(world, life, NEWS_CHANGED);
}

static void on_fixed_end(struct world *world, struct alarm *alarm)
{
    struct life *life = ALARM_OWNER(alarm, struct life, fixed_end);
    life->resubmits = false;
    if (life->phase == PHASE_TERMINATING)
        world_tell(world, life, NEWS_CHANGED);
    else if (life->phase == PHASE_RUNNING && life->is_halted)
        life_remove(world, life, OUTCOME_LOST);
    else
        life_end(world, life, life->phase == PHASE_RUNNING ? OUTCOME_COMPLETED : OUTCOME_DELETED);
    loops_note_progress(world);
}

void life_end_at(struct world *world, struct life *life, int64_t time_us)
{
    life->fixed_end_us = time_us;
    agenda_set(&world->agenda, &life->fixed_end, time_us, EVENT_DEPARTURE, on_fixed_end);
}

static int compare_serials(const void *a, const void *b)
{
    const struct life *left = *(struct life *const *)a, *right = *(struct life *const *)b;
    return left->serial != right->serial ? COMPARE(left->serial, right->serial)
                                         : COMPARE(life_pod(left)->submission, life_pod(right)->submission);
}

void lives_close(struct world *world)
{
    vec_sort(&world->lives, compare_serials);
    FOR_EACH (item, world->lives) {
        struct life *life = *item;
        if (life->phase != PHASE_GONE && life->phase != PHASE_BETWEEN) {
            /* One that is stuck on a dead node ended when its deletion began. */
            if (life->phase != PHASE_TERMINATING || !life->is_halted)
                life->outcome = life->node ? OUTCOME_RUNNING : OUTCOME_PENDING;
            world_tell(world, life, NEWS_LIFE_ENDED);
        }
        if (life->phase != PHASE_GONE && !life->has_successor)
            world_tell(world, life, NEWS_POD_GONE);
    }
}

void lives_free(struct world *world)
{
    FOR_EACH (life, world->lives)
        if ((*life)->phase != PHASE_GONE)
            free_name(*life);
    vec_free(&world->lives);
}
