#include "metrics/fates.h"

#include "base/histogram.h"

/* Bounded slowdown counts shorter jobs as this long, or they would swamp the mean. */
#define SHORTEST_JOB_US (10 * SECOND_US)
#define SLOWDOWN_SCALE 1e6

struct group {
    int64_t key;
    uint64_t pods, never_placed, preemptions;
    struct histogram waits;
};

struct dimension {
    VEC(struct group *) groups;
    struct map by_key;
    struct group *latest;
};

struct period_fates {
    struct period period;
    struct group all;
    struct histogram completions, slowdowns;
    int64_t first_arrival_us, last_completion_us;
    struct metrics counted; /* Those that are plain sums. */
};

struct fates {
    VEC(struct period_fates) periods;
    struct dimension priorities, namespaces;
    VEC(struct wait_reason) reasons;
    int64_t last_placement_us, horizon_us;
};

struct fates *fates_create(const struct scenario *scenario)
{
    struct fates *fates = g_new0(struct fates, 1);
    for (size_t i = 0; i < period_count(scenario); i++)
        vec_push(&fates->periods, (struct period_fates){period_at(scenario, i), .first_arrival_us = TIME_NEVER});
    return fates;
}

static void free_dimension(struct dimension *dimension)
{
    FOR_EACH (group, dimension->groups) {
        histogram_free(&(*group)->waits);
        g_free(*group);
    }
    vec_free(&dimension->groups);
    map_free(&dimension->by_key);
}

void fates_destroy(struct fates *fates)
{
    FOR_EACH (period, fates->periods) {
        histogram_free(&period->all.waits);
        histogram_free(&period->completions);
        histogram_free(&period->slowdowns);
    }
    free_dimension(&fates->priorities);
    free_dimension(&fates->namespaces);
    vec_free(&fates->periods);
    vec_free(&fates->reasons);
    g_free(fates);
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

/* The groups that a pod counts in for one period, NULL-terminated. Only the first period has breakdowns. */
struct memberships {
    struct group *groups[4];
};

static struct memberships memberships_of(struct fates *fates, struct period_fates *period, const struct pod *pod)
{
    if (period != fates->periods.items)
        return (struct memberships){{&period->all}};
    return (struct memberships){{&period->all, group_for(&fates->priorities, pod->priority),
                                 group_for(&fates->namespaces, (intptr_t)pod->spec->namespace)}};
}

static int64_t pending_us(const struct fates *fates, const struct life *life)
{
    return life->outcome == OUTCOME_PENDING && life->phase == PHASE_WAITING
               ? MAX(fates->horizon_us - life->arrived_us, 0)
               : 0;
}

static void note_reason(struct fates *fates, const struct life *life, int64_t wait_us)
{
    const char *text = life->applicant.wait_reason;
    if (!text || (!wait_us && life->node) || !period_holds(fates->periods.items[0].period, life->first_arrived_us))
        return;
    size_t at = 0;
    while (at < fates->reasons.count && fates->reasons.items[at].reason != text &&
           strcmp(fates->reasons.items[at].reason, text) != 0)
        at++;
    vec_cover(&fates->reasons, at);
    struct wait_reason *reason = &fates->reasons.items[at];
    *reason = (struct wait_reason){text, reason->pods + 1, reason->wait_s + to_seconds(wait_us)};
}

static void note_disruption(struct fates *fates, const struct life *life, int64_t now_us)
{
    const struct pod *pod = life_pod(life);
    double hours = life->duration_us == TIME_NEVER
                       ? 0
                       : to_hours((double)MAX(
                             (life->is_halted ? life->halted_us : now_us) - life->bound_us - life->startup_us, 0));
    FOR_EACH (period, fates->periods) {
        double *values = period->counted.values;
        if (!period_holds(period->period, now_us))
            continue;
        values[METRIC_EVICTIONS] += life->outcome == OUTCOME_EVICTED;
        values[METRIC_PODS_LOST] += life->outcome == OUTCOME_LOST;
        struct memberships in = memberships_of(fates, period, pod);
        for (struct group **group = in.groups; *group; group++)
            (*group)->preemptions += life->outcome == OUTCOME_PREEMPTED;
        if (life->outcome != OUTCOME_EVICTED) {
            bool failure = life->outcome == OUTCOME_LOST;
            values[failure ? METRIC_CPU_LOST_TO_FAILURE : METRIC_CPU_LOST_TO_PREEMPTION] +=
                hours * (double)pod->demand.cpu.amount / MILLI;
            values[failure ? METRIC_GPU_LOST_TO_FAILURE : METRIC_GPU_LOST_TO_PREEMPTION] +=
                hours * (double)pod->demand.gpu_milli / MILLI;
        }
    }
}

static void note_completion(struct period_fates *period, const struct life *life, int64_t now_us)
{
    period->counted.values[METRIC_PODS_COMPLETED]++;
    period->last_completion_us = now_us;
    if (life->duration_us == TIME_NEVER)
        return;
    int64_t completion_us = now_us - life->first_arrived_us;
    histogram_add(&period->completions, completion_us);
    histogram_add(
        &period->slowdowns,
        (int64_t)(MAX((double)completion_us / (double)MAX(life->duration_us, SHORTEST_JOB_US), 1) * SLOWDOWN_SCALE +
                  0.5));
}

static void note_pod(struct fates *fates, struct period_fates *period, const struct life *life, int64_t now_us)
{
    const struct pod *pod = life_pod(life);
    period->counted.values[METRIC_PODS_WITHOUT_REQUESTS] += !pod->demand.cpu.amount && !pod->demand.memory.amount;
    if (life->was_found_placed && pod->life == 1)
        return;
    period->first_arrival_us = MIN(period->first_arrival_us, life->first_arrived_us);
    struct memberships in = memberships_of(fates, period, pod);
    for (struct group **group = in.groups; *group; group++) {
        (*group)->pods++;
        (*group)->never_placed += !life->was_placed;
        if (pod->life)
            histogram_add(&(*group)->waits, time_after(life->waited_us, pending_us(fates, life)));
    }
    if (life->outcome == OUTCOME_COMPLETED)
        note_completion(period, life, now_us);
}

void fates_note(struct fates *fates, const struct life *life, enum news news, int64_t now_us)
{
    if (news == NEWS_BOUND) {
        fates->last_placement_us = now_us;
        note_reason(fates, life, now_us - life->arrived_us);
    } else if (news == NEWS_LIFE_ENDED && life->phase == PHASE_WAITING) {
        note_reason(fates, life,
                    life->outcome == OUTCOME_PENDING ? pending_us(fates, life) : now_us - life->arrived_us);
    } else if ((news == NEWS_TERMINATING && life->outcome != OUTCOME_DELETED) ||
               (news == NEWS_LIFE_ENDED && life->phase == PHASE_RUNNING && life->outcome == OUTCOME_LOST)) {
        note_disruption(fates, life, now_us);
    } else if (news == NEWS_POD_GONE) {
        FOR_EACH (period, fates->periods)
            if (period_holds(period->period, life->first_arrived_us))
                note_pod(fates, period, life, now_us);
    }
}

void fates_set_window_end(struct fates *fates, int64_t end_us)
{
    fates->horizon_us = MAX(end_us, fates->last_placement_us);
}

int64_t fates_horizon_us(const struct fates *fates)
{
    return fates->horizon_us;
}

static double quantile_s(const struct histogram *times, double fraction)
{
    return histogram_quantile(times, fraction) / (double)SECOND_US;
}

static double mean_s(const struct histogram *times)
{
    return histogram_mean(times) / (double)SECOND_US;
}

static void report_period(const struct period_fates *period, double *values)
{
    for (size_t metric = 0; metric < METRIC_COUNT; metric++)
        values[metric] += period->counted.values[metric];
    values[METRIC_PODS_SUBMITTED] = (double)period->all.pods;
    values[METRIC_PODS_NEVER_PLACED] = (double)period->all.never_placed;
    values[METRIC_PREEMPTIONS] = (double)period->all.preemptions;
    values[METRIC_WAIT_MEAN] = mean_s(&period->all.waits);
    values[METRIC_WAIT_P50] = quantile_s(&period->all.waits, 0.5);
    values[METRIC_WAIT_P90] = quantile_s(&period->all.waits, 0.9);
    values[METRIC_WAIT_P99] = quantile_s(&period->all.waits, 0.99);
    values[METRIC_WAIT_MAX] = to_seconds(period->all.waits.largest);
    values[METRIC_COMPLETION_MEAN] = mean_s(&period->completions);
    values[METRIC_COMPLETION_P99] = quantile_s(&period->completions, 0.99);
    values[METRIC_SLOWDOWN_MEAN] = histogram_mean(&period->slowdowns) / SLOWDOWN_SCALE;
    values[METRIC_SLOWDOWN_P99] = histogram_quantile(&period->slowdowns, 0.99) / SLOWDOWN_SCALE;
    values[METRIC_MAKESPAN] =
        values[METRIC_PODS_COMPLETED] > 0 ? to_seconds(period->last_completion_us - period->first_arrival_us) : 0;
}

static void report_group(const struct group *group, const char *dimension, const char *key, struct results *results)
{
    vec_push(&results->breakdowns, (struct breakdown){dimension, key, group->pods, group->never_placed,
                                                      group->preemptions, mean_s(&group->waits),
                                                      quantile_s(&group->waits, 0.5), quantile_s(&group->waits, 0.99)});
}

static int compare_reasons(const void *a, const void *b)
{
    const struct wait_reason *left = a, *right = b;
    return left->wait_s != right->wait_s ? COMPARE(right->wait_s, left->wait_s) : strcmp(left->reason, right->reason);
}

/* The steps are spread over the pods that waited, which are often a small share. */
static void report_distribution(const struct histogram *waits, struct results *results)
{
    enum { STEPS = 200 };
    uint64_t waited = waits->count - waits->zeroes, last_rank = 0;
    for (uint64_t step = 0; step <= STEPS; step++) {
        uint64_t rank = waits->zeroes + (step * waited + STEPS - 1) / STEPS;
        double count = (double)waits->count;
        if (rank > last_rank)
            vec_push(&results->wait_quantiles,
                     (struct wait_quantile){(double)rank / count, quantile_s(waits, ((double)rank - 0.5) / count)});
        last_rank = rank;
    }
}

void fates_report(const struct fates *fates, struct results *results)
{
    for (size_t i = 0; i < fates->periods.count; i++)
        report_period(&fates->periods.items[i], period_values(results, i));
    FOR_EACH (group, fates->priorities.groups)
        report_group(*group, "priority", arena_format(&results->arena, "%d", (int)(*group)->key), results);
    FOR_EACH (group, fates->namespaces.groups)
        report_group(*group, "namespace", GSIZE_TO_POINTER((*group)->key), results);
    FOR_EACH (reason, fates->reasons)
        vec_push(&results->wait_reasons, (struct wait_reason){arena_format(&results->arena, "%s", reason->reason),
                                                              reason->pods, reason->wait_s});
    vec_sort(&results->wait_reasons, compare_reasons);
    report_distribution(&fates->periods.items[0].all.waits, results);
}
