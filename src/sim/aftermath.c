#include "sim/aftermath.h"

#include <math.h>

#include "controllers/sandbox.h"
#include "controllers/workloads/controller.h"

struct casualty {
    const char *workload;
    bool is_service;
    int64_t wanted, serving, since_us; /* Of a service. */
    bool was_hit, has_regained;
    int64_t fewest_up, short_us;
    struct shortfall verdict;
};

struct aftermath {
    struct world *world;
    struct workloads *workloads;
    const struct action *outage;
    VEC(struct casualty) casualties;
    struct map numbers;
    struct alarm deadline;
};

static struct casualty *casualty_called(struct aftermath *aftermath, const char *workload)
{
    size_t number = map_number(&aftermath->numbers, (uintptr_t)workload);
    if (number == aftermath->casualties.count)
        vec_push(&aftermath->casualties, (struct casualty){workload, .fewest_up = INT64_MAX});
    return &aftermath->casualties.items[number];
}

static const char *workload_of(const struct life *life)
{
    const struct pod_spec *spec = life_pod(life)->spec;
    return life->service    ? life->service
           : life->member   ? life->member->controller->spec->workload
           : spec->workload ? spec->workload
                            : spec->namespace;
}

/* Only the state at the end of an instant counts. */
static void settle(const struct aftermath *aftermath, struct casualty *casualty, int64_t now_us)
{
    int64_t from_us = MAX(casualty->since_us, aftermath->outage->at_us);
    if (now_us > from_us && casualty->serving < casualty->wanted) {
        casualty->short_us += now_us - from_us;
        casualty->fewest_up = MIN(casualty->fewest_up, casualty->serving);
    } else if (now_us > from_us) {
        casualty->has_regained = true;
    }
    casualty->since_us = now_us;
}

static void on_pod(void *context, const struct life *life, enum news news, int64_t now_us)
{
    struct aftermath *aftermath = context;
    bool is_hit = now_us >= aftermath->outage->at_us &&
                  (life->is_halted || (news == NEWS_TERMINATING && life->outcome == OUTCOME_PREEMPTED));
    if (life_pod(life)->spec->is_node_agent || (!life->service && !is_hit) || aftermath->world->is_closed)
        return;
    struct casualty *casualty = casualty_called(aftermath, workload_of(life));
    settle(aftermath, casualty, now_us);
    casualty->was_hit |= is_hit;
    casualty->has_regained &= !is_hit || life_gained(life, VITAL_SERVING) >= 0;
    casualty->is_service |= life->service != NULL;
    casualty->wanted += life->service ? life_gained(life, VITAL_WANTED) : 0;
    casualty->serving += life->service ? life_gained(life, VITAL_SERVING) : 0;
}

static void on_replicas(void *context, symbol service, int64_t change, int64_t now_us)
{
    struct casualty *casualty = casualty_called(context, service);
    settle(context, casualty, now_us);
    casualty->is_service = true;
    casualty->wanted += change;
}

struct aftermath *aftermath_create(struct world *world)
{
    struct aftermath *aftermath =
        g_memdup2(&(struct aftermath){world, .outage = world->scenario->outage}, sizeof *aftermath);
    world_observe(world, (struct observer){aftermath, .pod_changed = on_pod, .replicas_changed = on_replicas});
    return aftermath;
}

struct finding_about_pod {
    enum shortfall_cause cause;
    const char *reason;
};

/* Would one more node, of any kind that the cluster has, in a zone that is left, take the pod? */
static struct finding_about_pod judge_waiting(struct aftermath *aftermath, struct sandbox *sandbox,
                                              const struct life *life)
{
    struct world *world = aftermath->world;
    struct trial_verdict nearest = {.reason = "no zone is left for one"};
    FOR_EACH (pool, world->scenario->fleet->pools) {
        FOR_EACH (pattern, pool->patterns) {
            if (world_zone_is_lost(world, node_spec_zone(world->scenario->catalog, *pattern)))
                continue;
            struct trial_verdict verdict = sandbox_try(sandbox, life_pod(life), sandbox_add_node(sandbox, *pattern));
            sandbox_roll_back(sandbox, 0);
            if (verdict.fits)
                return (struct finding_about_pod){
                    SHORT_OF_ROOM, arena_format(&world->arena, "no room: %s", life->applicant.wait_reason)};
            nearest = verdict.filters_passed >= nearest.filters_passed ? verdict : nearest;
        }
    }
    return (struct finding_about_pod){
        SHORT_FOR_GOOD, arena_format(&world->arena, "a new node would not take it either: %s", nearest.reason)};
}

static struct finding_about_pod judge_halted(const struct aftermath *aftermath, const struct life *life)
{
    const struct world *world = aftermath->world;
    const struct pod *pod = life_pod(life);
    const struct toleration *toleration = toleration_for(
        pod->spec->tolerations, &(struct taint){world->scenario->catalog->known.unreachable,
                                                world->scenario->catalog->known.empty, EFFECT_NO_EXECUTE});
    if (life->is_unmanaged || (!life->member && !world->scenario->resubmits))
        return (struct finding_about_pod){SHORT_FOR_GOOD, "no controller replaces it"};
    if (pod->spec->owner.type == OWNER_STATEFUL_SET && !life->is_orphan)
        return (struct finding_about_pod){SHORT_FOR_GOOD,
                                          "a StatefulSet's pod is replaced only once its dead node is removed"};
    if (life->phase == PHASE_TERMINATING)
        return (struct finding_about_pod){SHORT_NOT};
    if (toleration && toleration->for_us >= aftermath->outage->recover_within_us && toleration->for_us > 5 * MINUTE_US)
        return (struct finding_about_pod){SHORT_FOR_GOOD, "it tolerates its dead node for longer than that"};
    if (notices_have(&world->notices, "zone rules") &&
        !(world->machines.items[life->node->id]->unreachable_effects & EFFECT_NO_EXECUTE))
        return (struct finding_about_pod){SHORT_OF_ROOM, "so many nodes are down that Kubernetes evicts nothing"};
    return (struct finding_about_pod){
        SHORT_OF_TIME, "not yet evicted: that takes about 6 min, and 10 s more for each node of the zone"};
}

static struct finding_about_pod judge_pod(struct aftermath *aftermath, struct sandbox *sandbox, struct map *known,
                                          const struct life *life, const struct casualty *casualty)
{
    const struct pod *pod = life_pod(life);
    if (life->phase >= PHASE_RUNNING && life->is_halted && !life->has_successor)
        return judge_halted(aftermath, life);
    /* A job's pod that waits its first turn is no casualty. */
    if (life->phase != PHASE_WAITING || !life->applicant.wait_reason ||
        !(casualty->is_service || life->member || pod->life > 1))
        return (struct finding_about_pod){SHORT_NOT};
    struct finding_about_pod *finding = map_get(known, pod_class(pod));
    if (!finding) {
        map_put(known, pod_class(pod), finding = arena_new(&aftermath->world->arena, struct finding_about_pod, 1));
        *finding = pod->pinned ? (struct finding_about_pod){SHORT_FOR_GOOD, "it is tied to one node"}
                               : judge_waiting(aftermath, sandbox, life);
    }
    return *finding;
}

static void judge_pods(struct aftermath *aftermath)
{
    struct sandbox *sandbox =
        sandbox_create(aftermath->workloads, aftermath->workloads->world->scenario->config, INT32_MIN);
    struct map known = {0};
    sandbox_reset(sandbox);
    FOR_EACH (life, aftermath->world->lives) {
        if ((*life)->phase == PHASE_GONE || life_pod(*life)->spec->is_node_agent ||
            !map_get(&aftermath->numbers, (uintptr_t)workload_of(*life)))
            continue;
        struct casualty *casualty = casualty_called(aftermath, workload_of(*life));
        struct finding_about_pod finding = judge_pod(aftermath, sandbox, &known, *life, casualty);
        casualty->verdict.missing += finding.cause != SHORT_NOT;
        if (finding.cause > casualty->verdict.cause) {
            casualty->verdict.cause = finding.cause;
            casualty->verdict.reason = finding.reason;
        }
    }
    map_free(&known);
    sandbox_destroy(sandbox);
}

static void on_deadline(struct world *world, struct alarm *alarm)
{
    struct aftermath *aftermath = ALARM_OWNER(alarm, struct aftermath, deadline);
    judge_pods(aftermath);
    FOR_EACH (casualty, aftermath->casualties) {
        struct shortfall *verdict = &casualty->verdict;
        settle(aftermath, casualty, world->now_us);
        if (!casualty->is_service)
            continue;
        verdict->replicas = casualty->wanted;
        verdict->missing = MAX(casualty->wanted - casualty->serving, 0);
        if (!verdict->missing) {
            verdict->cause = SHORT_NOT;
            verdict->reason = NULL;
        } else if (verdict->cause == SHORT_NOT && casualty->was_hit && !casualty->has_regained) {
            verdict->cause = world->scenario->resubmits ? SHORT_OF_TIME : SHORT_FOR_GOOD;
            verdict->reason =
                world->scenario->resubmits ? "its new pods are still starting" : "no controller replaces it";
        }
    }
}

void aftermath_start(struct aftermath *aftermath, struct control_plane *plane)
{
    aftermath->workloads = control_plane_workloads(plane);
    agenda_set(&aftermath->world->agenda, &aftermath->deadline,
               aftermath->outage->at_us + aftermath->outage->recover_within_us, EVENT_TIMER, on_deadline);
}

void aftermath_report(struct aftermath *aftermath, struct results *results)
{
    const struct world *world = aftermath->world;
    double *values = results->metrics.values;
    values[METRIC_WORKLOADS_SHORT] = values[METRIC_WORKLOADS_STUCK] = 0;
    FOR_EACH (casualty, aftermath->casualties) {
        struct shortfall row = casualty->verdict;
        settle(aftermath, casualty,
               world->scenario->until_us == TIME_NEVER ? world->now_us : world->scenario->until_us);
        if (row.cause == SHORT_NOT && !(casualty->was_hit && casualty->is_service))
            continue;
        row.workload =
            arena_format(&results->arena, strchr(casualty->workload, '/') ? "%s" : "%s/Pod/*", casualty->workload);
        row.reason = row.reason ? arena_format(&results->arena, "%s", row.reason) : NULL;
        row.fewest_up = casualty->is_service ? (double)MIN(casualty->fewest_up, row.replicas) : NAN;
        row.short_s = casualty->is_service ? to_seconds(casualty->short_us) : NAN;
        row.has_recovered = casualty->is_service && casualty->serving >= casualty->wanted;
        vec_push(&results->shortfalls, row);
        values[METRIC_WORKLOADS_SHORT] += row.cause > SHORT_FOR_GOOD;
        values[METRIC_WORKLOADS_STUCK] += row.cause == SHORT_FOR_GOOD;
    }
}

void aftermath_destroy(struct aftermath *aftermath)
{
    if (!aftermath)
        return;
    vec_free(&aftermath->casualties);
    map_free(&aftermath->numbers);
    g_free(aftermath);
}
