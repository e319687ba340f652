/* Keeps each node's requests, size and price, adds them into the cluster's gauges, and integrates them over the
 * window. */
#include "metrics/node_stats.h"

#include <math.h>

#include "instances/instance_type.h"

/* Shares are summed as integers, so that a variance does not drift over millions of changes. */
enum { SHARE_SCALE = 1 << 20, LARGEST_SHARE = 2 };

/* The cluster counts as idle while less than this share of every resource is requested. */
#define IDLE_BELOW 0.05

static const int measured[MEASURED_RESOURCES] = {RESOURCE_CPU, RESOURCE_MEMORY, RESOURCE_GPU};

/* Returns the node's counters, after adding the time since their last change to their integrals. */
static struct node_counters *counters_until_now(struct node_stats *node_stats, size_t id)
{
    const struct timeline *timeline = node_stats->timeline;
    vec_cover(&node_stats->by_node, id);
    struct node_counters *counters = &node_stats->by_node.items[id];
    int64_t from_us = MAX(counters->since_us, timeline->scenario->warmup_us),
            to_us = MIN(timeline->now_us, timeline->window_end_us);
    double passed_us = (double)MAX(to_us - from_us, 0);
    counters->since_us = timeline->now_us;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
        counters->requested_us[resource] += (double)counters->requested[resource] * passed_us * counters->up;
        counters->allocatable_us[resource] += counters->allocatable[resource] * passed_us;
    }
    counters->used_us += counters->ordinary_pods && counters->up ? passed_us : 0;
    counters->existed_us += counters->exists ? passed_us : 0;
    counters->price_us += counters->exists ? counters->price * passed_us : 0;
    return counters;
}

/* Raises the gauges of limits to this node's ratio of limits to allocatable, if that is higher. */
static void raise_limits(const struct node_counters *counters, double *gauges)
{
    for (size_t resource = CPU; resource <= MEMORY; resource++)
        if ((double)counters->limits[resource] > gauges[GAUGE_LIMITS + resource] * counters->allocatable[resource])
            gauges[GAUGE_LIMITS + resource] =
                MAX(gauges[GAUGE_LIMITS + resource],
                    ratio((double)counters->limits[resource], counters->allocatable[resource]));
}

/* Adds the node's pods to the gauges, or takes them out. They are taken out before a change, and added again after
 * it. */
static void count_pods(struct node_stats *node_stats, struct node_counters *counters, int sign)
{
    double *gauges = node_stats->timeline->gauges;
    if (!counters->up)
        return;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
        gauges[GAUGE_REQUESTED + resource] += (double)(sign * counters->requested[resource]);
    gauges[GAUGE_WATTS] += sign * counters->watts_per_millicpu * (double)counters->requested[CPU];
    gauges[GAUGE_NODES_USED] += counters->ordinary_pods ? sign : 0;
    gauges[GAUGE_PODS_RUNNING] += (double)(sign * counters->pods);
    for (size_t resource = CPU; resource <= MEMORY; resource++) {
        if (sign > 0)
            counters->shares[resource] =
                (int64_t)(MIN(ratio((double)counters->requested[resource], counters->allocatable[resource]),
                              LARGEST_SHARE) *
                              SHARE_SCALE +
                          0.5);
        node_stats->share_sums[resource] += sign * counters->shares[resource];
        node_stats->share_squares[resource] += sign * counters->shares[resource] * counters->shares[resource];
    }
}

/* A pod that waits at Permit holds its devices, but has not started. */
static bool is_started_and_not(const struct pod *pod, const void *left_out)
{
    return pod != left_out && instance_of(pod)->node;
}

/* Pods can share a claim, and a claim can be met in several ways, so the node's devices are counted anew. */
static void count_claimed_gpus(struct node_counters *counters, const struct devices *devices,
                               const struct pod_instance *instance, int sign)
{
    counters->requested[GPU] -= counters->claimed_gpu_milli;
    counters->claimed_gpu_milli =
        devices_gpu_milli(devices, instance->node, is_started_and_not, sign < 0 ? instance_pod(instance) : NULL);
    counters->requested[GPU] += counters->claimed_gpu_milli;
}

void node_stats_count_pod(struct node_stats *node_stats, const struct pod_instance *instance, int sign)
{
    const struct pod *pod = instance_pod(instance);
    struct node_counters *counters = counters_until_now(node_stats, instance->node->id);
    count_pods(node_stats, counters, -1);
    counters->requested[CPU] += sign * pod->requests.cpu.amount;
    counters->requested[MEMORY] += sign * pod->requests.memory.amount;
    counters->requested[GPU] += sign * pod->requests.gpu_milli;
    if (pod->spec->claims.entries.count)
        count_claimed_gpus(counters, node_stats->devices, instance, sign);
    counters->limits[CPU] += sign * pod->requests.cpu.limit;
    counters->limits[MEMORY] += sign * pod->requests.memory.limit;
    counters->ordinary_pods += pod->spec->is_node_agent ? 0 : sign;
    counters->pods += sign;
    counters->pods_placed += sign > 0 && !instance->update_sign;
    count_pods(node_stats, counters, 1);
    raise_limits(counters, node_stats->timeline->gauges);
}

static void count_machine(struct node_stats *node_stats, struct node_counters *counters, int sign)
{
    double *gauges = node_stats->timeline->gauges;
    if (!counters->exists)
        return;
    count_pods(node_stats, counters, sign);
    gauges[GAUGE_NODES] += sign;
    gauges[GAUGE_WATTS] += sign * counters->idle_watts;
    gauges[GAUGE_NODES_UP] += counters->up ? sign : 0;
    if (isnan(counters->price))
        gauges[GAUGE_NODES_UNPRICED] += sign;
    else
        gauges[GAUGE_PRICE] += sign * counters->price;
    /* Rounding must not leave a price for no nodes. */
    if (gauges[GAUGE_NODES] == 0)
        gauges[GAUGE_PRICE] = gauges[GAUGE_WATTS] = 0;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
        gauges[GAUGE_ALLOCATABLE + resource] += sign * counters->allocatable[resource];
}

void node_stats_update_machine(struct node_stats *node_stats, const struct machine *machine)
{
    struct node_counters *counters = counters_until_now(node_stats, machine->node->id);
    count_machine(node_stats, counters, -1);
    counters->node = machine->node;
    if (machine->exists && !counters->has_joined)
        counters->added_us = node_stats->timeline->now_us;
    counters->has_joined |= machine->exists;
    if (!counters->has_left)
        counters->removed_us = node_stats->timeline->now_us;
    counters->has_left = counters->has_joined && !machine->exists;
    counters->exists = machine->exists || machine->is_booting;
    counters->up = machine->exists && !machine->failed;
    counters->price = fleet_price_of(node_stats->timeline->scenario->fleet, machine->node->spec);
    const struct pool *pool = machine->pool;
    counters->idle_watts = !pool ? NAN : machine->failed ? 0 : pool->idle_watts;
    counters->watts_per_millicpu =
        pool ? ratio(pool->peak_watts - pool->idle_watts, (double)machine->node->allocatable[RESOURCE_CPU]) : 0;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
        counters->allocatable[resource] = counters->up ? (double)machine->node->allocatable[measured[resource]] : 0;
    if (counters->up && machine->node->spec->devices)
        counters->allocatable[GPU] = (double)node_spec_gpus(machine->node->spec);
    count_machine(node_stats, counters, 1);
}

/* Records a new peak of a resource's requests. A peak during the warm-up only moves the busiest time to the window's
 * start. */
static void note_peak(struct node_stats *node_stats, size_t resource, double requested)
{
    const struct timeline *timeline = node_stats->timeline;
    if (timeline->now_us > timeline->window_end_us)
        return;
    node_stats->max_requested[resource] = timeline->now_us < timeline->scenario->warmup_us ? 0 : requested;
    node_stats->busiest_us[resource] = MAX(timeline->now_us, timeline->scenario->warmup_us);
}

void node_stats_derive(struct node_stats *node_stats, double *gauges)
{
    double fullest = 0;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
        if (gauges[GAUGE_REQUESTED + resource] > node_stats->max_requested[resource])
            note_peak(node_stats, resource, gauges[GAUGE_REQUESTED + resource]);
        gauges[GAUGE_ALLOCATION + resource] =
            ratio(gauges[GAUGE_REQUESTED + resource], gauges[GAUGE_ALLOCATABLE + resource]);
        fullest = MAX(fullest, gauges[GAUGE_ALLOCATION + resource]);
    }
    gauges[GAUGE_IDLE] = fullest < IDLE_BELOW;
    /* The imbalance is the standard deviation of the nodes' requested shares. */
    double nodes = gauges[GAUGE_NODES_UP];
    for (size_t resource = CPU; resource <= MEMORY; resource++) {
        double sum = (double)node_stats->share_sums[resource],
               spread = nodes * (double)node_stats->share_squares[resource] - sum * sum;
        gauges[GAUGE_IMBALANCE + resource] = ratio(sqrt(MAX(spread, 0)), nodes * SHARE_SCALE);
    }
}

void node_stats_sample(const struct node_stats *node_stats, double *gauges)
{
    gauges[GAUGE_LIMITS + CPU] = gauges[GAUGE_LIMITS + MEMORY] = 0;
    FOR_EACH (counters, node_stats->by_node)
        raise_limits(counters, gauges);
}

void node_stats_report(struct node_stats *node_stats, struct results *results)
{
    for (size_t id = 0; id < node_stats->by_node.count; id++) {
        const struct node_counters *counters = counters_until_now(node_stats, id);
        const struct node *node = counters->node;
        struct node_total total = {
            .name = node->name,
            .pool = node->spec->pool,
            .zone = node->zone,
            .instance_type = node_instance_type(node_stats->timeline->scenario->catalog, node->spec),
            .added_s = counters->has_joined ? to_seconds(counters->added_us) : NAN,
            .removed_s = counters->has_left ? to_seconds(counters->removed_us) : NAN,
            .hours = to_hours(counters->existed_us),
            .used_hours = to_hours(counters->used_us),
            .cost = isnan(counters->price) ? NAN : to_hours(counters->price_us),
            .pods_placed = counters->pods_placed,
        };
        for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
            total.allocatable[resource] =
                (double)(resource == GPU ? node_spec_gpus(node->spec) : node->allocatable[measured[resource]]) /
                (resource == MEMORY ? 1 : MILLI);
            total.allocation[resource] =
                node_stats->timeline->window_end_us
                    ? ratio(counters->requested_us[resource], counters->allocatable_us[resource])
                    : ratio((double)counters->requested[resource], counters->allocatable[resource]);
        }
        vec_push(&results->nodes, total);
    }
}
