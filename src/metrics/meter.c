/* The meter observes a world, passes each change on to the other files of this folder, and gathers their results. */
#include "metrics/meter.h"

#include <math.h>

#include "base/prefetch.h"
#include "cluster/fragmentation.h"
#include "metrics/availability.h"
#include "metrics/costs.h"
#include "metrics/gang_times.h"
#include "metrics/job_metrics.h"
#include "metrics/job_times.h"
#include "metrics/metric_table.h"
#include "metrics/pod_outcomes.h"
#include "metrics/replicas.h"
#include "metrics/scheduler_stats.h"
#include "metrics/stranding.h"
#include "metrics/tenants.h"
#include "metrics/traffic.h"

enum { CHARTED_NODES = 64 };

struct meter {
    struct stranding stranding;
    struct timeline timeline;
    struct node_stats node_stats;
    struct replicas replicas;
    struct availability availability;
    struct traffic traffic;
    struct tenants tenants;
    struct costs costs;
    struct gang_times gang_times;
    struct job_times job_times;
    struct scheduler_stats scheduler_stats;
    struct fragmenter fragmenter;
    bool is_over;
    struct pod_results pod_results;
    struct job_tracker jobs;
    struct job_metrics *job_metrics;
    struct meter_options options;
    struct pod_outcomes *outcomes;
    struct world *world;
    struct results *results;
    size_t charted_every;     /* The occupancy chart shows one node in this many. */
    VEC(GString *) occupancy; /* A growing JSON array for each of the charted nodes. */
};

/* Appends to each charted node's array the percentage of its fullest resource, or null if the node is down. */
static void chart_occupancy(struct meter *meter)
{
    size_t samples = meter->results->samples.count;
    for (size_t i = 0; i < CHARTED_NODES && i * meter->charted_every < meter->node_stats.by_node.count; i++) {
        const struct node_counters *counters = &meter->node_stats.by_node.items[i * meter->charted_every];
        if (i == meter->occupancy.count) {
            vec_push(&meter->occupancy, g_string_new("["));
            for (size_t missed = 0; missed < samples; missed++)
                g_string_append(meter->occupancy.items[i], "null,");
        }
        double fullest = 0;
        for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
            fullest = MAX(fullest, ratio((double)counters->requested[resource], counters->allocatable[resource]));
        if (counters->up)
            g_string_append_printf(meter->occupancy.items[i], "%d,", (int)ceil(100 * MIN(fullest, 1)));
        else
            g_string_append(meter->occupancy.items[i], "null,");
    }
}

/* Computes the gauges that are too costly to keep up to date. The timeline calls this once for each sample. */
static void sample_gauges(void *context, double *gauges)
{
    struct meter *meter = context;
    node_stats_sample(&meter->node_stats, gauges);
    stranding_sample(&meter->stranding, &meter->node_stats, gauges);
    replicas_sample(&meter->replicas, world_cluster(meter->world), gauges);
    gauges[GAUGE_FRAGMENTED] = 0;
    for (size_t id = 0; meter->timeline.scenario->measures_fragmentation && id < meter->node_stats.by_node.count; id++)
        if (meter->node_stats.by_node.items[id].up)
            gauges[GAUGE_FRAGMENTED] += fragmentation_of(&meter->fragmenter, meter->node_stats.by_node.items[id].node);
    chart_occupancy(meter);
}

/* Sets the gauges that depend only on the state at the end of an instant. */
static void end_instant(struct meter *meter)
{
    struct timeline *timeline = &meter->timeline;
    const struct gangs *gangs = world_gangs(meter->world);
    const struct usage *usage = world_usage(meter->world);
    node_stats_derive(&meter->node_stats, timeline->gauges);
    if (meter->tenants.timeline)
        tenants_derive(&meter->tenants);
    timeline->has_rare_gauges = gangs->created || usage->is_on || timeline->scenario->measures_fragmentation ||
                                !architecture_preempts(&timeline->scenario->architecture);
    if (!timeline->has_rare_gauges)
        return;
    struct resources locked = world_locked(meter->world);
    timeline->gauges[GAUGE_LOCKED + CPU] = (double)locked.millicpu;
    timeline->gauges[GAUGE_LOCKED + MEMORY] = (double)locked.memory_bytes;
    timeline->gauges[GAUGE_LOCKED + GPU] = (double)locked.gpu_milli;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
        timeline->gauges[GAUGE_HELD + resource] = (double)(gangs->bound[resource] + gangs->assumed[resource]);
    for (size_t resource = CPU; resource <= MEMORY; resource++)
        timeline->gauges[GAUGE_USED + resource] = (double)usage->used[resource];
    timeline->gauges[GAUGE_NODES_OVERLOADED] = (double)usage->overloaded_nodes;
}

static void on_changing(void *context, int64_t now_us)
{
    struct meter *meter = context;
    if (now_us == meter->timeline.now_us)
        return;
    end_instant(meter);
    timeline_advance(&meter->timeline, now_us);
}

/* Returns the time until which a pod or a gang that never started has waited. */
static int64_t horizon_us(const struct meter *meter)
{
    return meter->is_over ? pod_outcomes_horizon_us(meter->outcomes) : world_now_us(meter->world);
}

static void follow_jobs(struct meter *meter, const struct pod_instance *instance, enum pod_event event, int64_t now_us)
{
    if (event == POD_EVENT_SUBMITTED)
        job_times_note_arrival(&meter->job_times, instance);
    else if (event == POD_EVENT_BOUND)
        job_times_note_wait_over(&meter->job_times, instance, now_us, false);
    else if (event == POD_EVENT_INSTANCE_ENDED && instance->phase == PHASE_WAITING)
        job_times_note_wait_over(&meter->job_times, instance, horizon_us(meter),
                                 result_is_left_out(pod_result_of(&meter->pod_results, instance)));
    else if (event == POD_EVENT_GONE && instance_pod(instance)->input && instance->node)
        job_times_note_locality(&meter->job_times, world_cluster(meter->world), instance);
}

static void count_on_node(struct meter *meter, const struct pod_instance *instance, int sign)
{
    if (meter->costs.is_on)
        costs_count_pod(&meter->costs, instance, sign);
    node_stats_count_pod(&meter->node_stats, instance, sign);
}

static void on_pod(void *context, const struct pod_instance *instance, enum pod_event event, int64_t now_us)
{
    struct meter *meter = context;
    bool leaves = event == POD_EVENT_INSTANCE_ENDED && instance->outcome < OUTCOME_RUNNING;
    meter->timeline.gauges[GAUGE_PODS_PENDING] +=
        event == POD_EVENT_SUBMITTED ? 1 : -(event == POD_EVENT_BOUND || (leaves && instance->phase == PHASE_WAITING));
    meter->timeline.preemptions += event == POD_EVENT_TERMINATING && instance->outcome == OUTCOME_PREEMPTED;
    if (event == POD_EVENT_BOUND || (leaves && instance->node))
        count_on_node(meter, instance, leaves ? -1 : 1);
    else if (instance->update_sign && instance->phase >= PHASE_RUNNING)
        count_on_node(meter, instance, instance->update_sign);
    pod_outcomes_note(meter->outcomes, instance, event, now_us);
    if (event == POD_EVENT_GONE) {
        enum pod_result result = pod_result_of(&meter->pod_results, instance);
        pod_outcomes_note_result(meter->outcomes, instance, result, now_us);
        jobs_note_pod(&meter->jobs, instance, result, meter->is_over);
    }
    follow_jobs(meter, instance, event, now_us);
    if (instance->replica_of)
        availability_note_pod(&meter->availability, instance, now_us);
    if (meter->traffic.workloads.count)
        traffic_note_pod(&meter->traffic, instance, now_us);
    if (meter->tenants.timeline && (instance->conditions != instance->conditions_before || instance->update_sign))
        tenants_note_pod(&meter->tenants, instance);
}

static void on_machine(void *context, const struct machine *machine, int64_t now_us)
{
    struct meter *meter = context;
    costs_update_machine(&meter->costs, machine);
    node_stats_update_machine(&meter->node_stats, machine);
    meter->tenants.have_nodes_changed = true;
}

static void on_gang(void *context, const struct gang_run *run)
{
    struct meter *meter = context;
    gang_times_note(&meter->gang_times, meter->timeline.scenario, run, jobs_note_gang(&meter->jobs, run),
                    horizon_us(meter));
}

static void on_job(void *context, const struct job_record *job)
{
    struct meter *meter = context;
    job_metrics_note(meter->job_metrics, job);
    if (job->pods_abandoned)
        pod_outcomes_note_abandoned(meter->outcomes, job->pods_abandoned, job->created_us);
    if (meter->options.job_ended)
        meter->options.job_ended(meter->options.context, job);
}

static void on_scheduler_work(void *context, const struct scheduler_work *work)
{
    scheduler_stats_note(&((struct meter *)context)->scheduler_stats, work);
}

static void on_replicas(void *context, symbol service, int64_t change, int64_t now_us)
{
    availability_note_replicas(&((struct meter *)context)->availability, service, change, now_us);
}

static void prefetch_counters(void *context, const struct node *node)
{
    prefetch(&((struct meter *)context)->node_stats.by_node.items[node->id], sizeof(struct node_counters));
}

static void on_finishing(void *context);

struct meter *meter_create(struct world *world, const struct scenario *scenario, struct meter_options options,
                           struct results *results)
{
    struct meter *meter = g_aligned_alloc0(1, sizeof *meter, _Alignof(struct meter));
    meter->world = world;
    meter->results = results;
    meter->outcomes = pod_outcomes_create(scenario);
    meter->options = options;
    meter->pod_results.placeable = (struct placeable){world, options.sized_pools};
    meter->jobs = (struct job_tracker){on_job, meter};
    meter->job_metrics = job_metrics_create(scenario);
    meter->node_stats.timeline = &meter->timeline;
    meter->node_stats.devices = &world_cluster(world)->devices;
    meter->costs.node_stats = &meter->node_stats;
    meter->availability.scenario = meter->scheduler_stats.scenario = scenario;
    meter->charted_every = MAX(1, (scenario->nodes.count + CHARTED_NODES - 1) / CHARTED_NODES);
    timeline_init(&meter->timeline, scenario, results, sample_gauges, meter);
    stranding_init(&meter->stranding, scenario);
    traffic_init(&meter->traffic, scenario);
    job_times_init(&meter->job_times, scenario);
    tenants_init(&meter->tenants, &meter->timeline);
    meter->fragmenter.typical = scenario->typical_pods;
    for (size_t i = 1; i < period_count(scenario); i++)
        vec_push(&results->slices, (struct metrics){0});
    world_observe(world, (struct observer){meter, on_changing, on_pod, on_machine, on_replicas, on_gang,
                                           prefetch_counters, on_scheduler_work, on_finishing});
    return meter;
}

void meter_destroy(struct meter *meter)
{
    FOR_EACH (text, meter->occupancy)
        g_string_free(*text, true);
    vec_free(&meter->occupancy);
    vec_free(&meter->node_stats.by_node);
    timeline_free(&meter->timeline);
    stranding_free(&meter->stranding);
    replicas_free(&meter->replicas);
    availability_free(&meter->availability);
    traffic_free(&meter->traffic);
    tenants_free(&meter->tenants);
    costs_free(&meter->costs);
    gang_times_free(&meter->gang_times);
    job_times_free(&meter->job_times);
    scheduler_stats_free(&meter->scheduler_stats);
    fragmenter_free(&meter->fragmenter);
    pod_outcomes_destroy(meter->outcomes);
    pod_results_free(&meter->pod_results);
    jobs_free(&meter->jobs);
    job_metrics_destroy(meter->job_metrics);
    g_aligned_free(meter);
}

/* Adds the changes in the logged events of this type to the metric, for the window and for each slice. */
static void count_events(struct meter *meter, const struct logged_event_type *type, enum metric metric,
                         int64_t window_end_us)
{
    const struct scenario *scenario = meter->timeline.scenario;
    FOR_EACH (event, meter->results->event_log) {
        if (event->type != type || (window_end_us && event->time_us > window_end_us))
            continue;
        for (size_t i = 0; i < period_count(scenario); i++)
            if (period_holds(period_at(scenario, i), event->time_us))
                period_values(meter->results, i)[metric] += (double)labs(event->after - event->before);
    }
}

static void report_event_log(struct meter *meter, int64_t window_end_us)
{
    struct results *results = meter->results;
    logged_event_list event_log = world_event_log(meter->world);
    FOR_EACH (event, event_log) {
        vec_push(&results->event_log, *event);
        vec_last(&results->event_log).detail = arena_format(&results->arena, "%s", event->detail);
    }
    count_events(meter, &logged_scale_up, METRIC_NODES_ADDED, window_end_us);
    count_events(meter, &logged_scale_down, METRIC_NODES_REMOVED, window_end_us);
    for (enum metric metric = CORE_METRIC_COUNT, count = metric_count(); metric < count; metric++)
        if (module_metric_of(metric)->counts)
            count_events(meter, module_metric_of(metric)->counts, metric, window_end_us);
}

/* Reports when the fullest resource peaked. An empty window has only one state, the one in which the run settled.
 * This also marks the outage's metrics as unknown, until the outage module sets them. */
static void report_busiest(struct meter *meter, int64_t settled_us)
{
    double *values = meter->results->metrics.values;
    size_t fullest = CPU;
    for (size_t resource = MEMORY; resource < MEASURED_RESOURCES; resource++)
        fullest = values[METRIC_CPU_ALLOCATION_PEAK + resource] > values[METRIC_CPU_ALLOCATION_PEAK + fullest]
                      ? resource
                      : fullest;
    values[METRIC_BUSIEST] = to_seconds(MAX(meter->node_stats.busiest_us[fullest], settled_us));
    for (size_t i = 0; i < period_count(meter->timeline.scenario); i++) {
        double *own = period_values(meter->results, i);
        own[METRIC_WORKLOADS_SHORT] = own[METRIC_WORKLOADS_STUCK] = NAN;
        own[METRIC_BUSIEST] = i ? NAN : own[METRIC_BUSIEST];
    }
}

/* Calls are counted for the whole run, and not by slice. */
static void report_extender_calls(struct meter *meter)
{
    double *values = meter->results->metrics.values;
    FOR_EACH (calls, world_cluster(meter->world)->extender_calls) {
        values[METRIC_EXTENDER_CALLS] += (double)calls->made;
        values[METRIC_EXTENDER_CALLS_FAILED] += (double)calls->failed;
        values[METRIC_EXTENDER_VERBS_UNANSWERED] += calls->failed == calls->made;
    }
}

static void report_refusals(struct meter *meter)
{
    double *values = meter->results->metrics.values;
    FOR_EACH (refusal, world_refusals(meter->world)) {
        values[METRIC_PODS_REFUSED] += (double)refusal->pods;
        values[METRIC_WORKLOADS_REFUSED]++;
    }
}

/* The metrics over time end here, before the world ends the pods that are left. */
static void on_finishing(void *context)
{
    struct meter *meter = context;
    struct results *results = meter->results;
    end_instant(meter);
    int64_t settled_us = meter->timeline.now_us, window_end_us = timeline_finish(&meter->timeline);
    report_event_log(meter, window_end_us);
    report_busiest(meter, window_end_us ? 0 : settled_us);
    traffic_report(&meter->traffic, window_end_us, results);
    pod_outcomes_set_window_end(meter->outcomes, window_end_us);
    availability_report(&meter->availability, window_end_us, results);
    node_stats_report(&meter->node_stats, results);
    for (size_t i = 0; i < meter->occupancy.count; i++) {
        const GString *text = meter->occupancy.items[i];
        results->nodes.items[i * meter->charted_every].occupancy =
            arena_format(&results->arena, "%.*s]", (int)text->len - 1, text->str);
    }
    tenants_report(&meter->tenants, results);
    costs_report(&meter->costs, meter->world, results);
    report_extender_calls(meter);
    report_refusals(meter);
    pod_results_judge_waiting(&meter->pod_results);
    meter->is_over = true;
}

void meter_report(struct meter *meter)
{
    struct results *results = meter->results;
    results->metrics.values[METRIC_GANGS_DEADLOCKED] = (double)world_gangs(meter->world)->deadlocked;
    jobs_finish(&meter->jobs);
    job_metrics_report(meter->job_metrics, results);
    gang_times_report(&meter->gang_times, meter->timeline.scenario, results);
    job_times_report(&meter->job_times, results);
    scheduler_stats_report(&meter->scheduler_stats, results);
    pod_outcomes_report(meter->outcomes, results);
}
