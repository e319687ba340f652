/* Cuts the run into samples, integrates the gauges over each sample, and adds the samples up into each period's
 * metrics. */
#include "metrics/timeline.h"

#include <math.h>

enum {
    WINDOW_SAMPLES = 300,
    /* After the window, the samples grow: each is this fraction of the time since the window's end. */
    TAIL_GROWTH = 50,
};

/* Returns when the current sample ends. No sample crosses the start of a period or the end of the window. */
static int64_t sample_end_us(const struct timeline *timeline)
{
    int64_t start_us = timeline->sample_start_us,
            window_us = timeline->window_end_us == TIME_NEVER ? 0 : timeline->window_end_us;
    int64_t step_us = window_us ? (window_us + WINDOW_SAMPLES - 1) / WINDOW_SAMPLES : SECOND_US;
    if (start_us >= window_us)
        step_us = MAX(step_us, (start_us - window_us) / TAIL_GROWTH);
    int64_t end_us =
        start_us < window_us ? MIN(window_us, (start_us / step_us + 1) * step_us) : time_after(start_us, step_us);
    for (size_t i = 0; i < period_count(timeline->scenario); i++)
        if (period_at(timeline->scenario, i).from_us > start_us)
            end_us = MIN(end_us, period_at(timeline->scenario, i).from_us);
    return end_us;
}

void timeline_init(struct timeline *timeline, const struct scenario *scenario, struct results *results,
                   gauge_sampler *sample_gauges, void *context)
{
    *timeline = (struct timeline){
        .window_end_us = scenario_window_end_us(scenario),
        .periods = g_new0(struct integral, period_count(scenario)),
        .scenario = scenario,
        .results = results,
        .sample_gauges = sample_gauges,
        .context = context,
    };
    timeline->sample_end_us = sample_end_us(timeline);
}

void timeline_free(struct timeline *timeline)
{
    g_free(timeline->periods);
}

static void integrate_range(struct integral *restrict integral, const double *restrict gauges, double duration_us,
                            size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++) {
        integral->sums[i] += gauges[i] * duration_us;
        integral->peaks[i] = MAX(integral->peaks[i], gauges[i]);
    }
}

static void integrate(struct integral *integral, const double *gauges, double duration_us, bool with_rare_gauges)
{
    integral->duration_us += duration_us;
    integrate_range(integral, gauges, duration_us, 0, GAUGE_FRAGMENTED);
    if (with_rare_gauges)
        integrate_range(integral, gauges, duration_us, GAUGE_FRAGMENTED, GAUGE_COUNT);
}

static double mean(const struct integral *integral, size_t gauge)
{
    return ratio(integral->sums[gauge], integral->duration_us);
}

static double share_of_allocatable(const struct integral *integral, size_t gauge, size_t resource)
{
    return ratio(integral->sums[gauge + resource], integral->sums[GAUGE_ALLOCATABLE + resource]);
}

static double fragmented_share(const struct scenario *scenario, const double *gauges)
{
    return scenario->measures_fragmentation ? ratio(gauges[GAUGE_FRAGMENTED], gauges[GAUGE_ALLOCATABLE + GPU]) : NAN;
}

static double usage_share(const struct scenario *scenario, const struct integral *integral, size_t resource)
{
    return scenario->usage.is_given ? share_of_allocatable(integral, GAUGE_USED, resource) : NAN;
}

static void record_sample(struct timeline *timeline)
{
    const struct integral *integral = &timeline->sample;
    struct sample sample = {
        .time_us = timeline->sample_start_us,
        .duration_us = timeline->now_us - timeline->sample_start_us,
        .pods_running = mean(integral, GAUGE_PODS_RUNNING),
        .pods_pending = mean(integral, GAUGE_PODS_PENDING),
        .nodes = mean(integral, GAUGE_NODES),
        .nodes_up = mean(integral, GAUGE_NODES_UP),
        .nodes_used = mean(integral, GAUGE_NODES_USED),
        .cost_per_hour = integral->peaks[GAUGE_NODES_UNPRICED] == 0 ? mean(integral, GAUGE_PRICE) : NAN,
        .preemptions = timeline->preemptions,
        .gpu_fragmentation = fragmented_share(timeline->scenario, integral->sums),
        .usage = {usage_share(timeline->scenario, integral, CPU), usage_share(timeline->scenario, integral, MEMORY)},
    };
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
        sample.allocation[resource] = share_of_allocatable(integral, GAUGE_REQUESTED, resource);
        sample.stranded[resource] = share_of_allocatable(integral, GAUGE_STRANDED, resource);
    }
    vec_push(&timeline->results->samples, sample);
}

static void close_sample(struct timeline *timeline)
{
    record_sample(timeline);
    for (size_t i = 0; timeline->sample_start_us < timeline->window_end_us && i < period_count(timeline->scenario);
         i++) {
        struct integral *period = &timeline->periods[i];
        if (!period_holds(period_at(timeline->scenario, i), timeline->sample_start_us))
            continue;
        period->duration_us += timeline->sample.duration_us;
        for (size_t gauge = 0; gauge < GAUGE_COUNT; gauge++) {
            period->sums[gauge] += timeline->sample.sums[gauge];
            period->peaks[gauge] = MAX(period->peaks[gauge], timeline->sample.peaks[gauge]);
        }
    }
    timeline->sample = (struct integral){0};
    timeline->preemptions = 0;
    timeline->has_sampled_gauges = false;
    timeline->sample_start_us = timeline->now_us;
    timeline->sample_end_us = sample_end_us(timeline);
}

/* Keeps the final gauges of each period that has ended. They show the state after all the events of its last
 * instant. An empty window has no instant of its own, and takes the state in which the run settles. */
static void note_finals(struct timeline *timeline, bool run_is_over)
{
    for (size_t i = 0; i < period_count(timeline->scenario); i++) {
        struct integral *period = &timeline->periods[i];
        int64_t end_us = MIN(period_at(timeline->scenario, i).to_us, timeline->window_end_us);
        if (!period->has_finals && (run_is_over || (end_us && end_us <= timeline->now_us))) {
            memcpy(period->finals, timeline->gauges, sizeof period->finals);
            period->has_finals = true;
        }
    }
}

void timeline_advance(struct timeline *timeline, int64_t now_us)
{
    while (timeline->now_us < now_us) {
        if (!timeline->has_sampled_gauges) {
            timeline->sample_gauges(timeline->context, timeline->gauges);
            note_finals(timeline, false);
            timeline->has_sampled_gauges = true;
        }
        int64_t until_us = MIN(now_us, timeline->sample_end_us);
        integrate(&timeline->sample, timeline->gauges, (double)(until_us - timeline->now_us),
                  timeline->has_rare_gauges);
        timeline->now_us = until_us;
        if (until_us == timeline->sample_end_us)
            close_sample(timeline);
    }
}

static void report_policies(const struct scenario *scenario, const struct integral *period,
                            const struct integral *state, double *values)
{
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
        values[METRIC_CPU_HELD + resource] = share_of_allocatable(state, GAUGE_HELD, resource);
        values[METRIC_CPU_LOCKED + resource] = share_of_allocatable(state, GAUGE_LOCKED, resource);
    }
    values[METRIC_FAIRNESS] =
        state->sums[GAUGE_HAS_TENANTS] > 0 ? state->sums[GAUGE_FAIRNESS] / state->sums[GAUGE_HAS_TENANTS] : NAN;
    values[METRIC_GPU_FRAGMENTATION] = fragmented_share(scenario, state->sums);
    values[METRIC_GPU_FRAGMENTATION_FINAL] = fragmented_share(scenario, state->finals);
    values[METRIC_CPU_USAGE] = usage_share(scenario, state, CPU);
    values[METRIC_MEMORY_USAGE] = usage_share(scenario, state, MEMORY);
    values[METRIC_OVERLOAD_SHARE] =
        scenario->usage.is_given ? ratio(state->sums[GAUGE_NODES_OVERLOADED], state->sums[GAUGE_NODES_UP]) : NAN;
    values[METRIC_OVERLOAD_HOURS] = scenario->usage.is_given ? to_hours(period->sums[GAUGE_NODES_OVERLOADED]) : NAN;
}

/* Turns a period's integrals into its metrics. A period of no length is measured by its final state. */
static void report(const struct scenario *scenario, const struct integral *period, double *values)
{
    struct integral state = *period;
    if (period->duration_us == 0)
        integrate(&state, period->finals, 1, true);
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
        values[METRIC_CPU_ALLOCATION + resource] = share_of_allocatable(&state, GAUGE_REQUESTED, resource);
        values[METRIC_CPU_STRANDED + resource] = share_of_allocatable(&state, GAUGE_STRANDED, resource);
        values[METRIC_CPU_ALLOCATION_PEAK + resource] =
            MAX(state.peaks[GAUGE_ALLOCATION + resource], state.finals[GAUGE_ALLOCATION + resource]);
        values[METRIC_CPU_ALLOCATION_FINAL + resource] = state.finals[GAUGE_ALLOCATION + resource];
    }
    for (size_t resource = CPU; resource <= MEMORY; resource++) {
        values[METRIC_CPU_IMBALANCE + resource] = mean(&state, GAUGE_IMBALANCE + resource);
        values[METRIC_CPU_LIMITS_PEAK + resource] =
            MAX(state.peaks[GAUGE_LIMITS + resource], state.finals[GAUGE_LIMITS + resource]);
    }
    report_policies(scenario, period, &state, values);
    bool priced = state.peaks[GAUGE_NODES_UNPRICED] == 0;
    values[METRIC_PODS_RUNNING_FINAL] = state.finals[GAUGE_PODS_RUNNING];
    values[METRIC_PODS_PENDING_FINAL] = state.finals[GAUGE_PODS_PENDING];
    values[METRIC_QUEUE_MEAN] = mean(&state, GAUGE_PODS_PENDING);
    values[METRIC_QUEUE_PEAK] = MAX(state.peaks[GAUGE_PODS_PENDING], state.finals[GAUGE_PODS_PENDING]);
    values[METRIC_NODES_MEAN] = mean(&state, GAUGE_NODES);
    values[METRIC_NODES_PEAK] = MAX(state.peaks[GAUGE_NODES], state.finals[GAUGE_NODES]);
    values[METRIC_ENERGY] = isnan(state.sums[GAUGE_WATTS]) ? NAN : to_hours(period->sums[GAUGE_WATTS]) / 1000;
    values[METRIC_NODES_USED_MEAN] = mean(&state, GAUGE_NODES_USED);
    values[METRIC_NODES_USED_PEAK] = MAX(state.peaks[GAUGE_NODES_USED], state.finals[GAUGE_NODES_USED]);
    values[METRIC_NODE_HOURS] = to_hours(period->sums[GAUGE_NODES]);
    values[METRIC_COST] = priced ? to_hours(period->sums[GAUGE_PRICE]) : NAN;
    values[METRIC_COST_PER_HOUR] = priced ? mean(&state, GAUGE_PRICE) : NAN;
    values[METRIC_COST_PER_MONTH] = HOURS_PER_MONTH * values[METRIC_COST_PER_HOUR];
    values[METRIC_REPLICA_NODE_SHARE_MEAN] = ratio(state.sums[GAUGE_NODE_SHARE_MEAN], state.sums[GAUGE_HAS_REPLICAS]);
    values[METRIC_REPLICA_ZONE_SHARE_MEAN] = ratio(state.sums[GAUGE_ZONE_SHARE_MEAN], state.sums[GAUGE_HAS_REPLICAS]);
    values[METRIC_REPLICA_NODE_SHARE_PEAK] = state.peaks[GAUGE_NODE_SHARE_LARGEST];
    values[METRIC_REPLICA_ZONE_SHARE_PEAK] = state.peaks[GAUGE_ZONE_SHARE_LARGEST];
    values[METRIC_IDLE_SHARE] = mean(&state, GAUGE_IDLE);
    values[METRIC_WINDOW] = period->duration_us / (double)SECOND_US;
}

int64_t timeline_finish(struct timeline *timeline)
{
    if (timeline->window_end_us == TIME_NEVER)
        timeline->window_end_us = timeline->now_us;
    timeline_advance(timeline, timeline->window_end_us);
    if (timeline->now_us > timeline->sample_start_us)
        close_sample(timeline);
    /* The last sample has no length: it is the state in which the run ended. */
    timeline->sample_gauges(timeline->context, timeline->gauges);
    note_finals(timeline, true);
    integrate(&timeline->sample, timeline->gauges, 1, true);
    record_sample(timeline);
    for (size_t i = 0; i < period_count(timeline->scenario); i++) {
        report(timeline->scenario, &timeline->periods[i], period_values(timeline->results, i));
        period_values(timeline->results, i)[METRIC_WINDOW_START] = to_seconds(period_at(timeline->scenario, i).from_us);
    }
    return timeline->window_end_us;
}
