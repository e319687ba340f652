/* Adds up the pods' waits, completion times and disruptions, and turns them into metrics and breakdowns. */
#include "metrics/pod_outcomes.h"

#include <math.h>

#include "base/histogram.h"
#include "metrics/served_times.h"

enum { EXAMPLES_SHOWN = 5 };

/* The pods of one priority, of one namespace, or of a whole period. */
struct group {
    int64_t key;
    uint64_t pods, never_placed, preemptions;
    struct served_times waits;
};

struct dimension {
    VEC(struct group *) groups;
    struct map by_key;
    struct group *latest; /* The group that was looked up last. */
};

struct period_outcomes {
    struct period period;
    struct group all;
    struct served_times completions, slowdowns;
    int64_t first_arrival_us, last_completion_us;
    struct metrics counted; /* The metrics that are plain sums. */
};

struct pod_outcomes {
    VEC(struct period_outcomes) periods;
    struct dimension priorities, namespaces;
    VEC(struct wait_reason) reasons;
    int64_t horizon_us;
    struct map unplaceable_families;
    GString *unplaceable_examples;
};

struct pod_outcomes *pod_outcomes_create(const struct scenario *scenario)
{
    struct pod_outcomes *outcomes = g_new0(struct pod_outcomes, 1);
    outcomes->unplaceable_examples = g_string_new(NULL);
    for (size_t i = 0; i < period_count(scenario); i++)
        vec_push(&outcomes->periods, (struct period_outcomes){period_at(scenario, i), .first_arrival_us = TIME_NEVER});
    return outcomes;
}

static void free_dimension(struct dimension *dimension)
{
    FOR_EACH (group, dimension->groups) {
        served_times_free(&(*group)->waits);
        g_free(*group);
    }
    vec_free(&dimension->groups);
    map_free(&dimension->by_key);
}

void pod_outcomes_destroy(struct pod_outcomes *outcomes)
{
    FOR_EACH (period, outcomes->periods) {
        served_times_free(&period->all.waits);
        served_times_free(&period->completions);
        served_times_free(&period->slowdowns);
    }
    free_dimension(&outcomes->priorities);
    free_dimension(&outcomes->namespaces);
    vec_free(&outcomes->periods);
    vec_free(&outcomes->reasons);
    map_free(&outcomes->unplaceable_families);
    g_string_free(outcomes->unplaceable_examples, true);
    g_free(outcomes);
}

static struct group *group_for(struct dimension *dimension, int64_t key)
{
    if (dimension->latest && dimension->latest->key == key)
        return dimension->latest;
    size_t index = map_number(&dimension->by_key, (uint64_t)key);
    if (index == dimension->groups.count)
        vec_push(&dimension->groups, g_memdup2(&(struct group){.key = key}, sizeof(struct group)));
    return dimension->latest = dimension->groups.items[index];
}

/* The groups in which a pod counts for one period, with a NULL at the end. Only the first period is broken down by
 * priority and namespace. */
struct memberships {
    struct group *groups[4];
};

static struct memberships memberships_of(struct pod_outcomes *outcomes, struct period_outcomes *period,
                                         const struct pod *pod)
{
    if (period != outcomes->periods.items)
        return (struct memberships){{&period->all}};
    return (struct memberships){{&period->all, group_for(&outcomes->priorities, pod->priority),
                                 group_for(&outcomes->namespaces, (intptr_t)pod->spec->namespace)}};
}

/* Returns how long a pod that is still pending at the end has waited in its last instance, or 0 for any other pod. */
static int64_t pending_us(const struct pod_outcomes *outcomes, const struct pod_instance *instance)
{
    return instance->outcome == OUTCOME_PENDING && instance->phase == PHASE_WAITING
               ? MAX(outcomes->horizon_us - instance->arrived_us, 0)
               : 0;
}

static void add_to_reason(struct pod_outcomes *outcomes, const char *text, int64_t wait_us)
{
    size_t at = 0;
    while (at < outcomes->reasons.count && outcomes->reasons.items[at].reason != text &&
           strcmp(outcomes->reasons.items[at].reason, text) != 0)
        at++;
    vec_cover(&outcomes->reasons, at);
    struct wait_reason *reason = &outcomes->reasons.items[at];
    *reason = (struct wait_reason){text, reason->pods + 1, reason->wait_s + to_seconds(wait_us)};
}

/* Adds the parts of a wait that has ended to the totals by reason. In an empty window a pending pod has not waited,
 * but still counts for its main reason. */
static void note_reasons(struct pod_outcomes *outcomes, const struct pod_instance *instance)
{
    if (!period_holds(outcomes->periods.items[0].period,
                      instance->was_found_placed ? instance->arrived_us : instance->created_us))
        return;
    FOR_EACH (charge, instance_wait_charges(instance))
        if (charge->total_us || (!instance->node && charge->reason == instance->main_wait_reason))
            add_to_reason(outcomes, charge->reason, charge->total_us);
}

/* Counts a preemption, an eviction or a loss. A preempted or lost batch pod also wastes the work that it has done. */
static void note_disruption(struct pod_outcomes *outcomes, const struct pod_instance *instance, int64_t now_us)
{
    const struct pod *pod = instance_pod(instance);
    double hours = instance->duration_us == TIME_NEVER
                       ? 0
                       : to_hours((double)MAX((instance->is_node_down ? instance->node_down_us : now_us) -
                                                  instance->bound_us - instance->startup_us,
                                              0));
    FOR_EACH (period, outcomes->periods) {
        double *values = period->counted.values;
        if (!period_holds(period->period, now_us))
            continue;
        values[METRIC_EVICTIONS] += instance->outcome == OUTCOME_EVICTED;
        values[METRIC_PODS_LOST] += instance->outcome == OUTCOME_LOST;
        struct memberships in = memberships_of(outcomes, period, pod);
        for (struct group **group = in.groups; *group; group++)
            (*group)->preemptions += instance->outcome == OUTCOME_PREEMPTED;
        if (instance->outcome != OUTCOME_EVICTED) {
            bool failure = instance->outcome == OUTCOME_LOST;
            values[failure ? METRIC_CPU_LOST_TO_FAILURE : METRIC_CPU_LOST_TO_PREEMPTION] +=
                hours * (double)pod->requests.cpu.amount / MILLI;
            values[failure ? METRIC_GPU_LOST_TO_FAILURE : METRIC_GPU_LOST_TO_PREEMPTION] +=
                hours * (double)pod_requests_gpus(&pod->requests) / MILLI;
        }
    }
}

static void note_completion(struct period_outcomes *period, const struct pod_instance *instance, int64_t now_us)
{
    period->counted.values[METRIC_PODS_COMPLETED]++;
    period->last_completion_us = now_us;
    if (instance->duration_us == TIME_NEVER)
        return;
    int64_t completion_us = now_us - instance->first_arrived_us;
    histogram_add(&period->completions.served, completion_us);
    histogram_add(&period->slowdowns.served, bounded_slowdown(completion_us, instance->duration_us));
}

/* A pod that was running at time zero did not arrive, and whether it ever waits depends on the policy. It is left
 * out here and measured separately, so that every variant's waits are of the same pods. */
static void note_arrival(struct pod_outcomes *outcomes, struct period_outcomes *period,
                         const struct pod_instance *instance, enum pod_result result, int64_t now_us)
{
    const struct pod *pod = instance_pod(instance);
    int64_t wait_us = time_after(instance->waited_us, pending_us(outcomes, instance));
    period->counted.values[METRIC_PODS_WITHOUT_REQUESTS] += !pod->requests.cpu.amount && !pod->requests.memory.amount;
    if (instance->was_found_placed)
        return;
    if (!result_is_left_out(result))
        period->first_arrival_us = MIN(period->first_arrival_us, instance->first_arrived_us);
    struct memberships in = memberships_of(outcomes, period, pod);
    for (struct group **group = in.groups; *group; group++) {
        (*group)->pods++;
        (*group)->never_placed += !instance->was_placed && result >= POD_UNPLACEABLE;
        if (pod->instance_number && result == POD_UNSERVED)
            histogram_add(&(*group)->waits.so_far, wait_us);
        else if (pod->instance_number && !result_is_left_out(result))
            histogram_add(&(*group)->waits.served, wait_us);
    }
    if (instance->outcome == OUTCOME_COMPLETED && instance->phase == PHASE_RUNNING)
        note_completion(period, instance, now_us);
}

static void count_unserved(struct period_outcomes *period, uint64_t pods)
{
    period->completions.unserved += pods;
    period->slowdowns.unserved += pods;
}

static void note_result(struct pod_outcomes *outcomes, struct period_outcomes *period,
                        const struct pod_instance *instance, enum pod_result result)
{
    double *values = period->counted.values;
    values[METRIC_PODS_UNPLACEABLE] += result_is_left_out(result);
    values[METRIC_PODS_CUT_OFF] += result == POD_CUT_OFF;
    if (instance->was_found_placed && !result_is_left_out(result))
        values[METRIC_DISPLACED_WAIT] += to_seconds(time_after(instance->waited_us, pending_us(outcomes, instance)));
    if (result != POD_UNSERVED)
        return;
    count_unserved(period, 1);
    struct memberships in = memberships_of(outcomes, period, instance_pod(instance));
    for (struct group **group = in.groups; *group; group++)
        (*group)->waits.unserved++;
}

/* Adds the pod to the examples in the warning. Each workload gives at most one example. */
static void note_unplaceable(struct pod_outcomes *outcomes, const struct pod_instance *instance, enum pod_result result)
{
    const struct pod *pod = instance_pod(instance);
    size_t before = map_count(&outcomes->unplaceable_families);
    if (before > EXAMPLES_SHOWN ||
        map_number(&outcomes->unplaceable_families,
                   pod->spec->workload ? (uintptr_t)pod->spec->workload : pod_class(pod)) < before)
        return;
    const char *reason = instance->main_wait_reason ? instance->main_wait_reason
                         : instance->node           ? "the rest of its gang cannot run"
                                                    : "it comes after a pod that never ends";
    g_string_append(outcomes->unplaceable_examples,
                    before == EXAMPLES_SHOWN
                        ? ", and others"
                        : FORMAT("%s%s/%s (%s%s)", before ? ", " : "", pod->spec->namespace, pod->name,
                                 result == POD_STUCK_IN_DUMP ? "already Pending in the dump: " : "", reason));
}

void pod_outcomes_note_result(struct pod_outcomes *outcomes, const struct pod_instance *instance,
                              enum pod_result result, int64_t now_us)
{
    FOR_EACH (period, outcomes->periods)
        if (period_holds(period->period, instance->created_us))
            note_arrival(outcomes, period, instance, result, now_us);
    int64_t warmup_us = outcomes->periods.items[0].period.from_us;
    if ((result == POD_SERVED && !instance->was_found_placed) || MAX(now_us, outcomes->horizon_us) < warmup_us)
        return;
    /* An unserved pod from the warm-up leaves more resources to the pods that are measured, so it counts too. */
    int64_t counted_us = MAX(instance->was_found_placed ? instance->arrived_us : instance->created_us,
                             result == POD_SERVED ? 0 : warmup_us);
    FOR_EACH (period, outcomes->periods)
        if (period_holds(period->period, counted_us))
            note_result(outcomes, period, instance, result);
    if (result_is_left_out(result))
        note_unplaceable(outcomes, instance, result);
}

void pod_outcomes_note_abandoned(struct pod_outcomes *outcomes, int64_t pods, int64_t created_us)
{
    FOR_EACH (period, outcomes->periods) {
        if (!period_holds(period->period, created_us))
            continue;
        count_unserved(period, (uint64_t)pods);
        period->all.waits.unserved += (uint64_t)pods;
    }
}

void pod_outcomes_note(struct pod_outcomes *outcomes, const struct pod_instance *instance, enum pod_event event,
                       int64_t now_us)
{
    if (instance->wait && (event == POD_EVENT_BOUND || event == POD_EVENT_INSTANCE_ENDED))
        note_reasons(outcomes, instance);
    else if ((event == POD_EVENT_TERMINATING && instance->outcome != OUTCOME_DELETED) ||
             (event == POD_EVENT_INSTANCE_ENDED && instance->phase == PHASE_RUNNING &&
              instance->outcome == OUTCOME_LOST))
        note_disruption(outcomes, instance, now_us);
}

void pod_outcomes_set_window_end(struct pod_outcomes *outcomes, int64_t end_us)
{
    outcomes->horizon_us = end_us;
}

int64_t pod_outcomes_horizon_us(const struct pod_outcomes *outcomes)
{
    return outcomes->horizon_us;
}

static double quantile_s(const struct served_times *times, double fraction)
{
    return served_times_quantile(times, fraction) / (double)SECOND_US;
}

static double mean_s(const struct served_times *times)
{
    return served_times_mean(times) / (double)SECOND_US;
}

static void report_period(const struct period_outcomes *period, double *values)
{
    const struct served_times *waits = &period->all.waits;
    for (size_t metric = 0; metric < CORE_METRIC_COUNT; metric++)
        values[metric] += period->counted.values[metric];
    values[METRIC_PODS_SUBMITTED] = (double)period->all.pods;
    values[METRIC_PODS_NEVER_PLACED] = (double)period->all.never_placed;
    values[METRIC_PREEMPTIONS] = (double)period->all.preemptions;
    values[METRIC_WAIT_MEAN] = mean_s(waits);
    values[METRIC_WAIT_P50] = quantile_s(waits, 0.5);
    /* A percentile that is only a lower bound is no lower than the one before it. */
    values[METRIC_WAIT_P90] = MAX(quantile_s(waits, 0.9), values[METRIC_WAIT_P50]);
    values[METRIC_WAIT_P99] = MAX(quantile_s(waits, 0.99), values[METRIC_WAIT_P90]);
    values[METRIC_WAIT_MAX] = served_times_largest(waits) / (double)SECOND_US;
    values[METRIC_PODS_UNSERVED] = (double)waits->unserved;
    values[METRIC_PODS_UNSERVED_SHARE] =
        ratio((double)waits->unserved, (double)(waits->served.count + waits->unserved));
    /* Where work went unserved and none completed, a time of zero would look like the best of all. */
    double known = period->completions.served.count || !waits->unserved ? 1 : NAN;
    values[METRIC_COMPLETION_MEAN] = known * mean_s(&period->completions);
    values[METRIC_COMPLETION_P99] = known * quantile_s(&period->completions, 0.99);
    values[METRIC_SLOWDOWN_MEAN] = known * served_times_mean(&period->slowdowns) / SLOWDOWN_SCALE;
    values[METRIC_SLOWDOWN_P99] = known * served_times_quantile(&period->slowdowns, 0.99) / SLOWDOWN_SCALE;
    values[METRIC_MAKESPAN] =
        values[METRIC_PODS_COMPLETED] > 0 ? to_seconds(period->last_completion_us - period->first_arrival_us) : 0;
}

static void report_group(const struct group *group, const char *dimension, const char *key, struct results *results)
{
    vec_push(&results->breakdowns,
             (struct breakdown){dimension, key, group->pods, group->never_placed, group->preemptions,
                                mean_s(&group->waits), quantile_s(&group->waits, 0.5), quantile_s(&group->waits, 0.99),
                                group->waits.unserved});
}

static int compare_reasons(const void *a, const void *b)
{
    const struct wait_reason *left = a, *right = b;
    return left->wait_s != right->wait_s ? COMPARE(right->wait_s, left->wait_s) : strcmp(left->reason, right->reason);
}

/* Lists quantiles of the wait. The steps are spread over the pods that waited at all, which are often a small share.
 * Unserved pods have no wait to list, so the fractions stop short of 1 by their share. */
static void report_distribution(const struct served_times *times, struct results *results)
{
    enum { STEPS = 200 };
    const struct histogram *waits = &times->served;
    uint64_t waited = waits->count - waits->zeroes, last_rank = 0;
    for (uint64_t step = 0; step <= STEPS; step++) {
        uint64_t rank = waits->zeroes + (step * waited + STEPS - 1) / STEPS;
        if (rank > last_rank)
            vec_push(&results->wait_quantiles,
                     (struct wait_quantile){(double)rank / (double)(waits->count + times->unserved),
                                            histogram_quantile(waits, ((double)rank - 0.5) / (double)waits->count) /
                                                (double)SECOND_US});
        last_rank = rank;
    }
}

void pod_outcomes_report(const struct pod_outcomes *outcomes, struct results *results)
{
    for (size_t i = 0; i < outcomes->periods.count; i++)
        report_period(&outcomes->periods.items[i], period_values(results, i));
    FOR_EACH (group, outcomes->priorities.groups)
        report_group(*group, "priority", arena_format(&results->arena, "%d", (int)(*group)->key), results);
    FOR_EACH (group, outcomes->namespaces.groups)
        report_group(*group, "namespace", GSIZE_TO_POINTER((*group)->key), results);
    FOR_EACH (reason, outcomes->reasons)
        vec_push(&results->wait_reasons, (struct wait_reason){arena_format(&results->arena, "%s", reason->reason),
                                                              reason->pods, reason->wait_s});
    vec_sort(&results->wait_reasons, compare_reasons);
    report_distribution(&outcomes->periods.items[0].all.waits, results);
    if (outcomes->unplaceable_examples->len)
        warnings_add(&results->warnings,
                     "no policy could place these pods or their like, so they are left out of the waits: %s",
                     outcomes->unplaceable_examples->str);
}
