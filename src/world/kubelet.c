/* A pod on its node: it starts, runs and completes, and stops with the node. */
#include "cluster/locality.h"
#include "world/state.h"

/* The garbage collector makes a pass this often, and removes the pods of a node that it also missed two passes before.
 */
#define COLLECTOR_PERIOD_US (20 * SECOND_US)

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

void life_complete_at(struct world *world, struct life *life, int64_t time_us)
{
    agenda_set(&world->agenda, &life->alarm, time_us, EVENT_DEPARTURE, on_completion);
}

int64_t life_run_time_us(const struct world *world, const struct life *life)
{
    if (!life_pod(life)->input || life->duration_us == TIME_NEVER)
        return life->duration_us;
    struct nearness near = nearness_of(world->cluster, life_pod(life)->input, life->node);
    struct slowdowns slowdowns = world->scenario->slowdowns;
    double extra_us =
        (double)life->duration_us * (near.in_rack * (slowdowns.in_rack - 1) + near.remote * (slowdowns.remote - 1));
    return time_after(life->duration_us, (int64_t)MIN(extra_us + 0.5, (double)TIME_LIMIT_US));
}

/* A gang sets its pods to work itself, when it hears that they are up. */
static void run(struct world *world, struct life *life)
{
    life->is_ready = true;
    life_complete_at(world, life,
                     life->gang_place ? TIME_NEVER : time_after(world->now_us, life_run_time_us(world, life)));
}

static void on_started(struct world *world, struct alarm *alarm)
{
    struct life *life = ALARM_OWNER(alarm, struct life, alarm);
    run(world, life);
    world_tell(world, life, NEWS_CHANGED);
}

static void boot(struct world *world, struct life *life, int64_t startup_us)
{
    life->is_ready = false;
    if (startup_us)
        agenda_set(&world->agenda, &life->alarm, time_after(world->now_us, startup_us), EVENT_DEPARTURE, on_started);
    else
        run(world, life);
}

void life_start(struct world *world, struct life *life, struct node *node, int64_t startup_us)
{
    life->node = node;
    life->bound_us = life->halted_us = world->now_us;
    life->waited_us += world->now_us - life->arrived_us;
    life->phase = PHASE_RUNNING;
    life->first_bound_us = life->was_placed ? life->first_bound_us : world->now_us;
    life->was_placed = true;
    life->is_ready = false;
    life->is_halted = world->failed_machines && world->machines.items[node->id]->failed;
    if (!life->is_halted)
        boot(world, life, startup_us);
    world_tell(world, life, NEWS_BOUND);
}

void life_halt(struct world *world, struct life *life)
{
    if (life->is_halted)
        return;
    life->is_halted = true;
    life->halted_us = world->now_us;
    alarm_cancel(&life->alarm);
    world_tell(world, life, NEWS_CHANGED);
    if (life->phase == PHASE_TERMINATING && life->resubmits) {
        life->ended_us = world->now_us;
        life_pass_on(world, life);
    }
}

void life_mark_unready(struct world *world, struct life *life)
{
    life->is_ready = false;
    world_tell(world, life, NEWS_CHANGED);
}

void life_lose(struct world *world, struct life *life)
{
    life_end(world, life, life->phase == PHASE_TERMINATING ? life->outcome : OUTCOME_LOST);
}

/* A service restarts in place. Work that was to finish is lost, and so is a trace's pod without a controller. */
void life_resume(struct world *world, struct life *life)
{
    enum owner_type owner = life_pod(life)->spec->owner.type;
    if (life->phase == PHASE_TERMINATING || life->duration_us != TIME_NEVER || owner == OWNER_JOB ||
        (owner == OWNER_NONE && life->is_traced)) {
        life_lose(world, life);
        return;
    }
    life->is_halted = false;
    boot(world, life, life->startup_us);
    world_tell(world, life, NEWS_CHANGED);
}

static void on_collected(struct world *world, struct alarm *alarm)
{
    life_lose(world, ALARM_OWNER(alarm, struct life, alarm));
}

int64_t life_orphan(struct world *world, struct life *life)
{
    int64_t collection_us = (world->now_us / COLLECTOR_PERIOD_US + 3) * COLLECTOR_PERIOD_US;
    life_halt(world, life);
    life_leave_node(world, life);
    life->is_orphan = true;
    life_mark_unready(world, life);
    agenda_set(&world->agenda, &life->alarm, collection_us, EVENT_DEPARTURE, on_collected);
    return collection_us;
}
