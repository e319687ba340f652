/* The outage module fails the nodes of the scenario's `outage`, follows the workloads through it, and judges which
 * of them are still short of replicas, and why. It judges at the deadline or, if there is none, when the outage has
 * played out. */

#include <math.h>

#include "base/hash.h"
#include "modules/budgets/budgets.h"
#include "modules/cluster_snapshot.h"
#include "modules/events/events.h"
#include "modules/node_lifecycle/node_lifecycle.h"
#include "modules/workloads/workloads.h"

/* A trace never comes to rest, and its load falls again. So with a window, an outage has played out once no pod
 * awaits eviction, no node is booting, and nothing has happened to a lost pod for this long. */
#define QUIET_PERIOD_US (10 * MINUTE_US)

struct outage {
    int64_t at_us, recover_within_us; /* The latter is TIME_NEVER if there is no deadline. */
    struct action action;
};

struct affected_workload {
    const char *workload;
    bool is_service;                   /* It has long-running replicas. */
    int64_t wanted, serving, since_us; /* For a service: its replicas, as they have been since `since_us`. */
    bool was_hit, has_regained;        /* It lost a pod in the outage; it has had all its replicas since then. */
    int64_t min_up, short_us;          /* `short_us` is how long it has lacked replicas. */
    int64_t already_pending;           /* Its replicas that were Pending in the dump, and still are at the outage. */
    int64_t already_refused;           /* Those that the API server was refusing in the dump, and still is. */
    int64_t already_unready;           /* Those that are broken at the outage. */
    bool has_served;                   /* One of its replicas has been up. */
    const struct pod_spec *lost_spec;  /* The spec of a pod that it lost, which tells its budgets. */
    bool is_down, is_below_budget, has_unknown_volume;
    struct shortfall result;
};

struct outage_analysis {
    struct world *world;
    const struct outage *outage;
    VEC(struct affected_workload) affected_workloads;
    struct map numbers;        /* From a workload's name to its index in affected_workloads. */
    struct map unknown_claims; /* The set of claims whose volumes the input lacks. */
    struct timer beginning, deadline, availability_check;
    int64_t last_hit_us;
    bool is_judged;
};

static uint64_t claim_key(symbol namespace, symbol name)
{
    return hash_address(hash_address(0, namespace), name);
}

static bool is_already_pending(const struct pod_instance *instance)
{
    return instance->phase == PHASE_WAITING && instance->was_pending_in_dump && !instance->was_placed;
}

/* Whether the pod is bound, and waits for a disk that another node will not let go of by itself. */
static bool is_kept_from_disk(const struct world *world, const struct pod_instance *instance)
{
    if (instance->phase != PHASE_RUNNING || !instance->awaits_disk)
        return false;
    struct disk_conflict conflict = world_disk_conflict(world, instance);
    return conflict.node && !conflict.is_ending;
}

/* Returns how many replicas the workload needs to be as it was without the outage. */
static int64_t replicas_needed(const struct affected_workload *affected)
{
    /* If all its replicas are broken, any that it gains later are broken too. */
    return affected->already_unready && !affected->has_served
               ? 0
               : MAX(affected->wanted - affected->already_pending - affected->already_refused -
                         affected->already_unready,
                     0);
}

static struct affected_workload *affected_workload_called(struct outage_analysis *analysis, const char *workload)
{
    size_t number = map_number(&analysis->numbers, (uintptr_t)workload);
    if (number == analysis->affected_workloads.count)
        vec_push(&analysis->affected_workloads, (struct affected_workload){workload, .min_up = INT64_MAX});
    return &analysis->affected_workloads.items[number];
}

/* The pods that have no workload are grouped by namespace. */
static const char *workload_of(const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    return instance->replica_of ? instance->replica_of
           : instance->owned    ? instance->owned->controller->spec->workload
           : spec->workload     ? spec->workload
                                : spec->namespace;
}

/* Accounts for the time since the workload's last change. A state that lasts for no time does not count. */
static void settle(const struct outage_analysis *analysis, struct affected_workload *affected, int64_t now_us)
{
    int64_t from_us = MAX(affected->since_us, analysis->outage->at_us);
    if (now_us > from_us && affected->serving < replicas_needed(affected)) {
        affected->short_us += now_us - from_us;
        affected->min_up = MIN(affected->min_up, affected->serving);
    } else if (now_us > from_us) {
        affected->has_regained = true;
    }
    affected->since_us = now_us;
}

/* Logs a change of one of a workload's flags, as a count that goes from 0 to 1 or back. */
static void set_flag(struct world *world, const struct logged_event_type *type, const char *workload, bool *flag,
                     bool value, bool is_over)
{
    if (*flag != value)
        world_log(world, (struct logged_event){type, workload, *flag, value});
    if (value && is_over)
        world_log(world, (struct logged_event){type, workload, 1, 0, "end of run"});
    *flag = value;
}

static void check_availability(struct outage_analysis *analysis, bool is_over)
{
    static const struct logged_event_type down = {"workload-down"}, below_budget = {"below-budget"},
                                          unknown_volume = {"unknown-volume"};
    struct world *world = analysis->world;
    FOR_EACH (affected, analysis->affected_workloads) {
        const struct pod_spec *spec = affected->lost_spec;
        if (!spec)
            continue;
        set_flag(world, &down, affected->workload, &affected->is_down,
                 affected->serving <= 0 && replicas_needed(affected) > 0, is_over);
        set_flag(world, &below_budget, affected->workload, &affected->is_below_budget,
                 affected->serving < replicas_needed(affected) && budgets_are_broken(budgets_of(world), spec), is_over);
        if (is_over && affected->has_unknown_volume)
            world_log(world, (struct logged_event){&unknown_volume, affected->workload, 0, 1});
    }
}

static void on_availability_check(struct world *world, struct timer *timer)
{
    check_availability(TIMER_OWNER(timer, struct outage_analysis, availability_check), false);
}

static void note_hit(struct outage_analysis *analysis, struct affected_workload *affected, const struct pod_spec *spec)
{
    analysis->last_hit_us = world_now_us(analysis->world);
    affected->lost_spec = spec;
    FOR_EACH (volume, spec->volumes)
        if (volume->claim_name && map_get(&analysis->unknown_claims, claim_key(spec->namespace, volume->claim_name)))
            affected->has_unknown_volume = true;
}

/* At the beginning of the outage: whether the pod was Pending in the dump, or is kept from running by its kubelet or
 * its disk. */
static bool was_down_anyway(const struct world *world, const struct pod_instance *instance)
{
    return is_already_pending(instance) || is_kept_from_disk(world, instance) ||
           (instance->phase == PHASE_WAITING && instance->names_its_node);
}

/* Sets apart the replicas that were Pending, refused or broken before the outage, which is not to blame for them. */
static void on_beginning(struct world *world, struct timer *timer)
{
    static const struct logged_event_type already_pending = {"already-pending"}, already_unready = {"already-unready"};
    struct outage_analysis *analysis = TIMER_OWNER(timer, struct outage_analysis, beginning);
    FOR_EACH (item, world_pods(world)) {
        const struct pod_instance *instance = *item;
        if (!(instance->conditions & CONDITION_ACTIVE) || !instance->replica_of ||
            instance_pod(instance)->spec->is_node_agent)
            continue;
        if (was_down_anyway(world, instance))
            affected_workload_called(analysis, workload_of(instance))->already_pending++;
        else if (readiness_is_broken(instance->readiness))
            affected_workload_called(analysis, workload_of(instance))->already_unready++;
    }
    FOR_EACH (controller, workloads_of(world)->controllers)
        if (controller_has_replicas((*controller)->spec) && controller_refusal(*controller).already)
            affected_workload_called(analysis, (*controller)->spec->workload)->already_refused =
                controller_refusal(*controller).already;
    FOR_EACH (affected, analysis->affected_workloads) {
        if (affected->already_pending)
            world_log(world, (struct logged_event){&already_pending, affected->workload, 0, affected->already_pending});
        if (affected->already_unready)
            world_log(world, (struct logged_event){&already_unready, affected->workload, 0, affected->already_unready});
    }
}

static void on_pod(void *context, const struct pod_instance *instance, enum pod_event event, int64_t now_us)
{
    struct outage_analysis *analysis = context;
    bool is_hit =
        now_us >= analysis->outage->at_us &&
        (instance->is_node_down || (event == POD_EVENT_TERMINATING && instance->outcome == OUTCOME_PREEMPTED));
    if (instance_pod(instance)->spec->is_node_agent || (!instance->replica_of && !is_hit) || instance->update_sign ||
        world_is_finished(analysis->world))
        return;
    struct affected_workload *affected = affected_workload_called(analysis, workload_of(instance));
    settle(analysis, affected, now_us);
    affected->was_hit |= is_hit;
    if (is_hit)
        note_hit(analysis, affected, instance_pod(instance)->spec);
    /* The check waits until the budgets have heard of the change too. */
    if (affected->was_hit && !timer_is_set(&analysis->availability_check))
        world_set_timer(analysis->world, &analysis->availability_check, now_us, EVENT_TIMER, on_availability_check);
    affected->has_regained &= !is_hit || condition_change(instance, CONDITION_SERVING) >= 0;
    affected->is_service |= instance->replica_of != NULL;
    affected->wanted += instance->replica_of ? condition_change(instance, CONDITION_WANTED) : 0;
    affected->serving += instance->replica_of ? condition_change(instance, CONDITION_SERVING) : 0;
    affected->has_served |= affected->serving > 0;
}

static void on_replicas(void *context, symbol service, int64_t change, int64_t now_us)
{
    struct affected_workload *affected = affected_workload_called(context, service);
    settle(context, affected, now_us);
    affected->is_service = true;
    affected->wanted += change;
}

static void init(void *state, const void *settings, struct world *world)
{
    struct outage_analysis *analysis = state;
    *analysis = (struct outage_analysis){world, settings};
    FOR_EACH (volume, world_scenario(world)->objects->storage.volumes)
        if (volume->is_placeholder)
            map_put(&analysis->unknown_claims, claim_key(volume->claim_namespace, volume->claim_name), analysis);
    world_observe(world, (struct observer){state, .pod_changed = on_pod, .replicas_changed = on_replicas});
}

struct finding_about_pod {
    enum shortfall_cause cause;
    const char *reason;
};

/* Finds out why a pending pod is pending. It only lacks resources if it would fit on one more node, of any kind that
 * the cluster has, in a zone that is not lost. */
static struct finding_about_pod judge_waiting(struct outage_analysis *analysis, struct cluster_snapshot *snapshot,
                                              const struct pod_instance *instance)
{
    struct world *world = analysis->world;
    struct trial_result nearest = {.reason = "no zone is left for one"};
    node_specs templates = {0};
    scenario_list_templates(world_scenario(world), &templates);
    FOR_EACH (node_template, templates) {
        if (nearest.fits || world_zone_is_lost(world, node_spec_zone(world_scenario(world)->catalog, *node_template)))
            continue;
        struct trial_result result =
            snapshot_try(snapshot, instance_pod(instance), snapshot_add_node(snapshot, *node_template));
        snapshot_revert(snapshot, 0);
        nearest = result.fits || result.filters_passed >= nearest.filters_passed ? result : nearest;
    }
    vec_free(&templates);
    if (nearest.fits)
        return (struct finding_about_pod){
            SHORT_OF_RESOURCES, arena_format(world_arena(world), "no room: %s", instance->queued.wait_reason)};
    return (struct finding_about_pod){
        SHORT_FOR_GOOD, arena_format(world_arena(world), "a new node would not take it either: %s", nearest.reason)};
}

static bool has_nowhere_for_its_volume(const struct world *world, const struct pod *pod)
{
    FOR_EACH (volume, pod->spec->volumes) {
        const struct live_claim *claim = volumes_claim_of(&world_cluster(world)->volumes, pod, volume);
        bool is_reachable = !claim || !claim->volume;
        FOR_EACH (machine, world_machines(world))
            is_reachable = is_reachable ||
                           ((*machine)->exists && !(*machine)->failed &&
                            node_terms_match(&claim->volume->spec->affinity, (*machine)->node->spec->labels, NULL));
        if (!is_reachable)
            return true;
    }
    return false;
}

/* Finds out why a pod on a dead node has not been replaced. */
static struct finding_about_pod judge_pod_on_dead_node(const struct outage_analysis *analysis,
                                                       const struct pod_instance *instance)
{
    const struct world *world = analysis->world;
    const struct pod *pod = instance_pod(instance);
    const struct toleration *toleration = toleration_for(
        pod->spec->tolerations, &(struct taint){world_scenario(world)->catalog->known.unreachable,
                                                world_scenario(world)->catalog->known.empty, EFFECT_NO_EXECUTE});
    if (instance->is_unmanaged || (!instance->owned && !world_scenario(world)->resubmits))
        return (struct finding_about_pod){SHORT_FOR_GOOD, "no controller replaces it"};
    if (pod->spec->owner.type == OWNER_STATEFUL_SET && !instance->is_orphan)
        return (struct finding_about_pod){SHORT_FOR_GOOD,
                                          has_nowhere_for_its_volume(world, pod)
                                              ? "no node that is left can reach its volume"
                                              : "a StatefulSet's pod is replaced only once its dead node is removed"};
    if (instance->phase == PHASE_TERMINATING)
        return (struct finding_about_pod){SHORT_NOT};
    int64_t allowed_us = analysis->outage->recover_within_us;
    if (allowed_us == TIME_NEVER && world_scenario(world)->until_us != TIME_NEVER)
        allowed_us = world_scenario(world)->until_us - analysis->outage->at_us;
    if (toleration && toleration->for_us >= allowed_us && toleration->for_us > 5 * MINUTE_US)
        return (struct finding_about_pod){SHORT_FOR_GOOD, "it tolerates its dead node for too long"};
    if (node_lifecycle_has_paused_evictions(world) &&
        !(world_machine(world, instance->node)->unreachable_effects & EFFECT_NO_EXECUTE))
        return (struct finding_about_pod){SHORT_OF_RESOURCES, "so many nodes are down that Kubernetes evicts nothing"};
    return (struct finding_about_pod){
        SHORT_OF_TIME, "not yet evicted: that takes about 6 min, and 10 s more for each node of the zone"};
}

/* Finds out why a bound pod does not get its ReadWriteOnce disk. */
static struct finding_about_pod judge_pod_without_disk(const struct world *world, const struct pod_instance *instance)
{
    if (!is_kept_from_disk(world, instance))
        return (struct finding_about_pod){SHORT_OF_TIME,
                                          "its disk is not yet detached: that takes 6 min on a dead node"};
    return (struct finding_about_pod){SHORT_FOR_GOOD,
                                      world_machine(world, world_disk_conflict(world, instance).node)->failed
                                          ? "its ReadWriteOnce disk stays on the dead node until that is removed"
                                          : "another pod has its ReadWriteOnce disk on another node"};
}

/* `known` caches the findings about pending pods, by their class. */
static struct finding_about_pod judge_pod(struct outage_analysis *analysis, struct cluster_snapshot *snapshot,
                                          struct map *known, const struct pod_instance *instance,
                                          const struct affected_workload *affected)
{
    const struct pod *pod = instance_pod(instance);
    /* The loss of a lone pod that was broken anyway does no harm. */
    if (instance->is_unmanaged && readiness_is_broken(instance->readiness))
        return (struct finding_about_pod){SHORT_NOT};
    if (instance->phase >= PHASE_RUNNING && instance->is_node_down && !instance->has_successor)
        return judge_pod_on_dead_node(analysis, instance);
    if (instance->phase == PHASE_RUNNING && instance->awaits_disk && affected->was_hit)
        return judge_pod_without_disk(analysis->world, instance);
    /* A batch pod that is still waiting for its first placement is not a victim of the outage. */
    if (instance->phase != PHASE_WAITING || !instance->queued.wait_reason || is_already_pending(instance) ||
        !(affected->is_service || instance->owned || pod->instance_number > 1))
        return (struct finding_about_pod){SHORT_NOT};
    if (instance_is_kept_out(instance))
        return (struct finding_about_pod){SHORT_FOR_GOOD, instance->queued.wait_reason};
    struct finding_about_pod *finding = map_get(known, pod_class(pod));
    if (!finding) {
        map_put(known, pod_class(pod), finding = arena_new(world_arena(analysis->world), struct finding_about_pod, 1));
        *finding = pod->pinned ? (struct finding_about_pod){SHORT_FOR_GOOD, "it is tied to one node"}
                               : judge_waiting(analysis, snapshot, instance);
    }
    return *finding;
}

static void judge_pods(struct outage_analysis *analysis)
{
    struct cluster_snapshot *snapshot =
        snapshot_create(analysis->world, world_scenario(analysis->world)->config, INT32_MIN);
    struct map known = {0};
    snapshot_reset(snapshot);
    FOR_EACH (instance, world_pods(analysis->world)) {
        if ((*instance)->phase == PHASE_GONE || instance_pod(*instance)->spec->is_node_agent ||
            !map_get(&analysis->numbers, (uintptr_t)workload_of(*instance)))
            continue;
        struct affected_workload *affected = affected_workload_called(analysis, workload_of(*instance));
        struct finding_about_pod finding = judge_pod(analysis, snapshot, &known, *instance, affected);
        affected->result.missing += finding.cause != SHORT_NOT;
        if (finding.cause > affected->result.cause) {
            affected->result.cause = finding.cause;
            affected->result.reason = finding.reason;
        }
    }
    map_free(&known);
    snapshot_destroy(snapshot);
}

/* A pod that the API server refuses does not exist, so only its controller knows of it. */
static void judge_refusals(struct outage_analysis *analysis)
{
    FOR_EACH (controller, workloads_of(analysis->world)->controllers) {
        struct refusal refusal = controller_refusal(*controller);
        if (!refusal.pods || !map_get(&analysis->numbers, (uintptr_t)refusal.workload))
            continue;
        struct shortfall *result = &affected_workload_called(analysis, refusal.workload)->result;
        enum shortfall_cause cause = controller_awaits_retry(*controller) ? SHORT_OF_TIME : SHORT_FOR_GOOD;
        result->missing += refusal.pods;
        if (cause > result->cause) {
            result->cause = cause;
            result->reason = arena_format(world_arena(analysis->world), "%s: %s",
                                          cause == SHORT_OF_TIME ? "its controller has yet to retry after a refusal"
                                                                 : "the API server refuses its pods",
                                          refusal.reason);
        }
    }
}

static void judge_workloads(struct outage_analysis *analysis)
{
    struct world *world = analysis->world;
    analysis->is_judged = true;
    judge_pods(analysis);
    judge_refusals(analysis);
    FOR_EACH (affected, analysis->affected_workloads) {
        struct shortfall *result = &affected->result;
        settle(analysis, affected, world_now_us(world));
        if (!affected->is_service)
            continue;
        result->replicas = affected->wanted;
        result->missing = MAX(replicas_needed(affected) - affected->serving, 0);
        if (!result->missing) {
            result->cause = SHORT_NOT;
            result->reason = NULL;
        } else if (result->cause == SHORT_NOT && affected->was_hit && !affected->has_regained) {
            result->cause = world_scenario(world)->resubmits ? SHORT_OF_TIME : SHORT_FOR_GOOD;
            result->reason =
                world_scenario(world)->resubmits ? "its new pods are still starting" : "no controller replaces it";
        }
    }
}

static bool has_played_out(const struct outage_analysis *analysis)
{
    struct world *world = analysis->world;
    if (world_now_us(world) < analysis->last_hit_us + QUIET_PERIOD_US)
        return false;
    FOR_EACH (machine, world_machines(world))
        if ((*machine)->is_booting)
            return false;
    FOR_EACH (item, world_pods(world)) {
        const struct pod_instance *instance = *item;
        if (instance->phase == PHASE_RUNNING && instance->is_node_down && !instance->has_successor &&
            !instance_pod(instance)->spec->is_node_agent &&
            judge_pod_on_dead_node(analysis, instance).cause == SHORT_OF_TIME)
            return false;
    }
    return true;
}

static void forget_judgement(struct outage_analysis *analysis)
{
    analysis->is_judged = false;
    FOR_EACH (affected, analysis->affected_workloads)
        affected->result = (struct shortfall){0};
}

static void on_deadline(struct world *world, struct timer *timer)
{
    struct outage_analysis *analysis = TIMER_OWNER(timer, struct outage_analysis, deadline);
    bool has_deadline = analysis->outage->recover_within_us != TIME_NEVER;
    if (has_deadline || has_played_out(analysis))
        judge_workloads(analysis);
    /* Without a deadline, pods that are still starting get the time that they need. */
    FOR_EACH (affected, analysis->affected_workloads)
        if (!has_deadline && affected->result.cause == SHORT_OF_TIME)
            forget_judgement(analysis);
    if (!analysis->is_judged)
        world_set_timer(world, timer, world_now_us(world) + MINUTE_US, EVENT_TIMER, on_deadline);
}

static void start(void *state, const void *settings, struct world *world)
{
    struct outage_analysis *analysis = state;
    const struct outage *outage = settings;
    events_schedule(world, &outage->action);
    world_set_timer(world, &analysis->beginning, outage->at_us, EVENT_TIMER, on_beginning);
    if (outage->recover_within_us != TIME_NEVER)
        world_set_timer(world, &analysis->deadline, outage->at_us + outage->recover_within_us, EVENT_TIMER,
                        on_deadline);
    else if (world_scenario(world)->until_us != TIME_NEVER)
        world_set_timer(world, &analysis->deadline, outage->at_us + QUIET_PERIOD_US, EVENT_TIMER, on_deadline);
}

static void finish(void *state)
{
    struct outage_analysis *analysis = state;
    if (!analysis->is_judged)
        judge_workloads(analysis);
    check_availability(analysis, true);
}

/* workloads_short and workloads_stuck are core metrics, because `capacity` asks for them. */
static void report(void *state, double *metrics, struct results *results)
{
    struct outage_analysis *analysis = state;
    const struct world *world = analysis->world;
    double *values = results->metrics.values;
    values[METRIC_WORKLOADS_SHORT] = values[METRIC_WORKLOADS_STUCK] = 0;
    FOR_EACH (affected, analysis->affected_workloads) {
        struct shortfall row = affected->result;
        settle(analysis, affected,
               world_scenario(world)->until_us == TIME_NEVER ? world_now_us(world) : world_scenario(world)->until_us);
        if (row.cause == SHORT_NOT && !(affected->was_hit && affected->is_service))
            continue;
        row.workload =
            arena_format(&results->arena, strchr(affected->workload, '/') ? "%s" : "%s/Pod/*", affected->workload);
        row.reason = row.reason ? arena_format(&results->arena, "%s", row.reason) : NULL;
        row.min_up = affected->is_service ? (double)MIN(affected->min_up, row.replicas) : NAN;
        row.short_s = affected->is_service ? to_seconds(affected->short_us) : NAN;
        row.has_recovered = affected->is_service && affected->serving >= replicas_needed(affected);
        vec_push(&results->shortfalls, row);
        values[METRIC_WORKLOADS_SHORT] += row.cause > SHORT_FOR_GOOD;
        values[METRIC_WORKLOADS_STUCK] += row.cause == SHORT_FOR_GOOD;
    }
}

static void stop(void *state)
{
    struct outage_analysis *analysis = state;
    vec_free(&analysis->affected_workloads);
    map_free(&analysis->numbers);
    map_free(&analysis->unknown_claims);
}

static bool configure(const struct module_loading *loading, void *settings)
{
    static const struct logged_event_type lost_node = {"outage"};
    struct outage *outage = settings;
    struct scenario *scenario = loading->scenario;
    const struct doc *setting = doc_get(loading->document, "outage");
    if (!setting)
        return false;
    outage->action = (struct action){ACTION_FAIL, outage->at_us, TIME_NEVER, .logged_as = &lost_node};
    events_read_nodes(loading, doc_get(setting, "fail"), &outage->action);
    bool has_deadline = doc_get(setting, "recoverWithin") != NULL;
    if (!has_deadline)
        outage->recover_within_us = TIME_NEVER;
    if (scenario->fill.ratio > 0 || outage->at_us + (has_deadline ? outage->recover_within_us : 1) > scenario->until_us)
        error_at(loading->in->err, setting->where,
                 scenario->fill.ratio > 0 ? "leave out --fill" : "lengthen the run with --until",
                 "the run is over before the time to recover from the outage");
    scenario->outage_us = outage->at_us;
    scenario->planned_events++;
    return true;
}

static const struct key outage_keys[] = {
    DURATION_KEY("at", struct outage, at_us, "1ms", "when the nodes fail"),
    NODE_CHOICE_KEY("fail", node_action_keys, "the [nodes](controllers.md#selecting-nodes) that fail",
                    .is_required = true),
    DURATION_KEY("recoverWithin", struct outage, recover_within_us, NULL,
                 "how soon the workloads must have their replicas back", .otherwise = "no deadline"),
    {0},
};

static const struct key keys[] = {
    MAP_KEY("outage", outage_keys,
            "a [loss of nodes](capacity.md#studying-one-outage) whose effect on the workloads is measured"),
    {0},
};

const struct module module_outage = {
    .name = "outage",
    .keys = keys,
    .settings_size = sizeof(struct outage),
    .configure = configure,
    .state_size = sizeof(struct outage_analysis),
    .init = init,
    .start = start,
    .finish = finish,
    .report = report,
    .stop = stop,
};
