/* A pod from its creation until it is gone. */
#include "base/check.h"
#include "base/prefetch.h"
#include "world/state.h"

/* The preemptor is retried before its victim comes back. */
#define NEXT_LIFE_DELAY_US MILLISECOND_US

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
        .first_arrived_us = world->now_us,
        .duration_us = TIME_NEVER,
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
                                         .watched = watch_covers(&world->watch, life_pod(life)),
                                         .has_one_attempt = world->scenario->fill.ratio > 0};
    struct pod *pod = &life->applicant.pod;
    if (!pod->life++)
        life->first_arrived_us = world->now_us;
    pod->submission = world->submissions++;
    pod_draw_chance(pod, world->seed);
    life->node = NULL;
    life->arrived_us = world->now_us;
    life->phase = PHASE_WAITING;
    if (pod->spec->has_ephemeral_claims)
        volumes_create_ephemeral(&world->cluster->volumes, pod);
    world_tell(world, life, NEWS_SUBMITTED);
}

void life_submit(struct world *world, struct life *life, struct node *nominated)
{
    begin_life(world, life);
    if (!loops_hold(world, life))
        scheduler_submit(world->scheduler, &life->applicant, nominated, world->now_us);
}

static void on_due(struct world *world, struct alarm *alarm)
{
    life_submit(world, ALARM_OWNER(alarm, struct life, alarm), NULL);
}

void life_submit_at(struct world *world, struct life *life, int64_t time_us)
{
    agenda_set(&world->agenda, &life->alarm, time_us, EVENT_ARRIVAL, on_due);
}

static void foresee_completions(struct world *world);

static void on_completion(struct world *world, struct alarm *alarm)
{
    foresee_completions(world);
    life_end(world, ALARM_OWNER(alarm, struct life, alarm), OUTCOME_COMPLETED);
    loops_note_progress(world);
}

/* NULL unless the appointment at this place in the heap is a pod's completion. */
static const struct life *completing_at(const struct world *world, size_t place)
{
    struct alarm *alarm = place < world->agenda.heap.count ? world->agenda.heap.items[place].alarm : NULL;
    const struct life *life = alarm && alarm->ring == on_completion ? ALARM_OWNER(alarm, struct life, alarm) : NULL;
    return life && life->node ? life : NULL;
}

/* A completion touches the pod, its node and the node's residents, which have all long left the cache. Each is fetched
 * a step before the next can be found. */
static void foresee_completions(struct world *world)
{
    for (size_t place = 0; place < 3; place++) {
        const struct life *life = completing_at(world, place);
        if (life)
            prefetch(life->node, sizeof *life->node);
        if (life && !place) {
            prefetch(life, sizeof *life);
            world_expect(world, life->node);
        }
    }
}

void life_start(struct world *world, struct life *life, struct node *node)
{
    life->node = node;
    life->bound_us = world->now_us;
    life->waited_us += world->now_us - life->arrived_us;
    life->phase = PHASE_RUNNING;
    life->was_placed = true;
    agenda_set(&world->agenda, &life->alarm, time_after(world->now_us, life->duration_us), EVENT_DEPARTURE,
               on_completion);
    world_tell(world, life, NEWS_BOUND);
}

void life_place(struct world *world, struct life *life, struct node *node)
{
    life->was_found_placed = true;
    begin_life(world, life);
    cluster_add_pod(world->cluster, node, life_pod(life),
                    usage_pick_cards(&node->usage, life_pod(life)->demand.gpu_milli));
    life_start(world, life, node);
}

static void on_grace_over(struct world *world, struct alarm *alarm)
{
    struct life *life = ALARM_OWNER(alarm, struct life, alarm);
    life_end(world, life, life->outcome);
}

void life_terminate(struct world *world, struct life *life, enum outcome outcome, int64_t grace_us)
{
    cluster_mark_terminating(world->cluster, life->node, life_pod(life), outcome == OUTCOME_PREEMPTED);
    if (life->phase == PHASE_TERMINATING)
        return;
    life->phase = PHASE_TERMINATING;
    life->outcome = outcome;
    agenda_set(&world->agenda, &life->alarm, time_after(world->now_us, grace_us), EVENT_DEPARTURE, on_grace_over);
    world_tell(world, life, NEWS_TERMINATING);
}

static void retire(struct world *world, struct life *life)
{
    world_tell(world, life, NEWS_POD_GONE);
    names_remove(world, life);
    alarm_cancel(&life->alarm);
    alarm_cancel(&life->fixed_end);
    free_name(life);
    life->phase = PHASE_GONE;
    life->next = world->spare;
    world->spare = life;
    world->pods_gone++;
}

static void leave_cluster(struct world *world, struct life *life)
{
    const struct pod *pod = life_pod(life);
    if (life->node) {
        cluster_remove_pod(world->cluster, life->node, pod);
        scheduler_notify(world->scheduler,
                         &(struct cluster_event){.kind = EVENT_POD_GONE, .node = life->node, .pod = pod},
                         world->now_us);
    } else {
        loops_forget(world, life);
        scheduler_withdraw(world->scheduler, &life->applicant, world->now_us);
        life->waited_us += world->now_us - life->arrived_us;
    }
    if (pod->spec->has_ephemeral_claims)
        volumes_delete_ephemeral(&world->cluster->volumes, pod);
}

void life_end(struct world *world, struct life *life, enum outcome outcome)
{
    life->outcome = outcome;
    if (life->phase >= PHASE_WAITING)
        leave_cluster(world, life);
    if (life->phase != PHASE_BETWEEN)
        world_tell(world, life, NEWS_LIFE_ENDED);
    if (life->resubmits && outcome != OUTCOME_COMPLETED && outcome != OUTCOME_DELETED) {
        life->phase = PHASE_BETWEEN;
        life_submit_at(world, life, time_after(world->now_us, NEXT_LIFE_DELAY_US));
    } else {
        retire(world, life);
    }
}

void life_delete(struct world *world, struct life *life)
{
    if (life->phase == PHASE_RUNNING)
        life_terminate(world, life, OUTCOME_DELETED, life_pod(life)->spec->grace_us);
    else if (life->phase == PHASE_TERMINATING)
        life->outcome = OUTCOME_DELETED;
    else
        life_end(world, life, OUTCOME_DELETED);
}

static void on_fixed_end(struct world *world, struct alarm *alarm)
{
    struct life *life = ALARM_OWNER(alarm, struct life, fixed_end);
    life->resubmits = false;
    if (life->phase != PHASE_TERMINATING)
        life_end(world, life, life->phase == PHASE_RUNNING ? OUTCOME_COMPLETED : OUTCOME_DELETED);
    loops_note_progress(world);
}

void life_end_at(struct world *world, struct life *life, int64_t time_us)
{
    agenda_set(&world->agenda, &life->fixed_end, time_us, EVENT_DEPARTURE, on_fixed_end);
}

static int compare_serials(const void *a, const void *b)
{
    return COMPARE((*(struct life *const *)a)->serial, (*(struct life *const *)b)->serial);
}

void lives_close(struct world *world)
{
    vec_sort(&world->lives, compare_serials);
    FOR_EACH (item, world->lives) {
        struct life *life = *item;
        if (life->phase != PHASE_GONE && life->phase != PHASE_BETWEEN) {
            life->outcome = life->node ? OUTCOME_RUNNING : OUTCOME_PENDING;
            world_tell(world, life, NEWS_LIFE_ENDED);
        }
        if (life->phase != PHASE_GONE)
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
