#include "metrics/metric.h"

#include <string.h>

#define LESS LOWER_IS_BETTER
#define MORE HIGHER_IS_BETTER

const struct metric_info metric_infos[METRIC_COUNT] = {
    [METRIC_PODS_SUBMITTED] = {"pods_submitted", "Pods submitted", UNIT_PODS, .summation = TOTAL_OVER_PODS},
    [METRIC_PODS_COMPLETED] = {"pods_completed", "Pods completed", UNIT_PODS, MORE, .summation = TOTAL_OVER_PODS},
    [METRIC_PODS_NEVER_PLACED] = {"pods_never_placed", "Pods never placed", UNIT_PODS, LESS,
                                  .summation = TOTAL_OVER_PODS},
    [METRIC_PODS_WITHOUT_REQUESTS] = {"pods_without_requests", "Pods without requests", UNIT_PODS,
                                      .summation = TOTAL_OVER_PODS},
    [METRIC_PODS_RUNNING_FINAL] = {"pods_running_final", "Pods running at the end", UNIT_PODS},
    [METRIC_PODS_PENDING_FINAL] = {"pods_pending_final", "Pods pending at the end", UNIT_PODS, LESS},
    [METRIC_WAIT_MEAN] = {"wait_mean_s", "Mean wait", UNIT_SECONDS, LESS},
    [METRIC_WAIT_P50] = {"wait_p50_s", "Median wait", UNIT_SECONDS, LESS},
    [METRIC_WAIT_P90] = {"wait_p90_s", "p90 wait", UNIT_SECONDS, LESS},
    [METRIC_WAIT_P99] = {"wait_p99_s", "p99 wait", UNIT_SECONDS, LESS},
    [METRIC_WAIT_MAX] = {"wait_max_s", "Longest wait", UNIT_SECONDS, LESS},
    [METRIC_QUEUE_MEAN] = {"queue_length_mean", "Mean queue length", UNIT_PODS, LESS},
    [METRIC_QUEUE_PEAK] = {"queue_length_peak", "Peak queue length", UNIT_PODS, LESS},
    [METRIC_COMPLETION_MEAN] = {"completion_mean_s", "Mean completion time", UNIT_SECONDS, LESS},
    [METRIC_COMPLETION_P99] = {"completion_p99_s", "p99 completion time", UNIT_SECONDS, LESS},
    [METRIC_SLOWDOWN_MEAN] = {"slowdown_mean", "Mean bounded slowdown", UNIT_RATIO, LESS},
    [METRIC_SLOWDOWN_P99] = {"slowdown_p99", "p99 bounded slowdown", UNIT_RATIO, LESS},
    [METRIC_MAKESPAN] = {"makespan_s", "Makespan", UNIT_SECONDS, LESS, .summation = TOTAL_OVER_TIME},
    [METRIC_PREEMPTIONS] = {"preemptions", "Preemptions", UNIT_PODS, LESS, .summation = TOTAL_OVER_PODS},
    [METRIC_EVICTIONS] = {"evictions", "Evictions", UNIT_PODS, LESS, .summation = TOTAL_OVER_PODS},
    [METRIC_PODS_LOST] = {"pods_lost", "Pods lost with nodes", UNIT_PODS, LESS, .summation = TOTAL_OVER_PODS},
    [METRIC_CPU_LOST_TO_PREEMPTION] = {"cpu_hours_lost_to_preemption", "Core time lost to preemption", UNIT_HOURS, LESS,
                                       .summation = TOTAL_OVER_PODS},
    [METRIC_CPU_LOST_TO_FAILURE] = {"cpu_hours_lost_to_failure", "Core time lost to failure", UNIT_HOURS, LESS,
                                    .summation = TOTAL_OVER_PODS},
    [METRIC_GPU_LOST_TO_PREEMPTION] = {"gpu_hours_lost_to_preemption", "GPU time lost to preemption", UNIT_HOURS, LESS,
                                       .summation = TOTAL_OVER_PODS},
    [METRIC_GPU_LOST_TO_FAILURE] = {"gpu_hours_lost_to_failure", "GPU time lost to failure", UNIT_HOURS, LESS,
                                    .summation = TOTAL_OVER_PODS},
    [METRIC_UNAVAILABLE] = {"unavailable_replica_s", "Replica time unavailable", UNIT_SECONDS, LESS,
                            .summation = TOTAL_OVER_TIME},
    [METRIC_RECOVERY_MEAN] = {"time_to_recover_mean_s", "Mean time to recover", UNIT_SECONDS, LESS},
    [METRIC_RECOVERY_MAX] = {"time_to_recover_max_s", "Longest time to recover", UNIT_SECONDS, LESS},
    [METRIC_WORKLOADS_UNRECOVERED] = {"workloads_unrecovered", "Workloads left short", UNIT_COUNT, LESS,
                                      .summation = TOTAL_OVER_PODS},
    [METRIC_DRAINS_UNFINISHED] = {"drains_unfinished", "Drains unfinished", UNIT_NODES, LESS,
                                  .summation = TOTAL_OVER_TIME},
    [METRIC_CPU_ALLOCATION] = {"cpu_allocation", "CPU allocation", UNIT_SHARE},
    [METRIC_MEMORY_ALLOCATION] = {"memory_allocation", "Memory allocation", UNIT_SHARE},
    [METRIC_GPU_ALLOCATION] = {"gpu_allocation", "GPU allocation", UNIT_SHARE},
    [METRIC_CPU_ALLOCATION_PEAK] = {"cpu_allocation_peak", "Peak CPU allocation", UNIT_SHARE},
    [METRIC_MEMORY_ALLOCATION_PEAK] = {"memory_allocation_peak", "Peak memory allocation", UNIT_SHARE},
    [METRIC_GPU_ALLOCATION_PEAK] = {"gpu_allocation_peak", "Peak GPU allocation", UNIT_SHARE},
    [METRIC_CPU_ALLOCATION_FINAL] = {"cpu_allocation_final", "Final CPU allocation", UNIT_SHARE, MORE},
    [METRIC_MEMORY_ALLOCATION_FINAL] = {"memory_allocation_final", "Final memory allocation", UNIT_SHARE, MORE},
    [METRIC_GPU_ALLOCATION_FINAL] = {"gpu_allocation_final", "Final GPU allocation", UNIT_SHARE, MORE},
    [METRIC_CPU_STRANDED] = {"cpu_stranded", "Stranded CPU", UNIT_SHARE, LESS},
    [METRIC_MEMORY_STRANDED] = {"memory_stranded", "Stranded memory", UNIT_SHARE, LESS},
    [METRIC_GPU_STRANDED] = {"gpu_stranded", "Stranded GPU", UNIT_SHARE, LESS},
    [METRIC_CPU_IMBALANCE] = {"cpu_imbalance", "CPU imbalance", UNIT_SHARE, LESS},
    [METRIC_MEMORY_IMBALANCE] = {"memory_imbalance", "Memory imbalance", UNIT_SHARE, LESS},
    [METRIC_NODES_MEAN] = {"nodes_mean", "Mean nodes", UNIT_NODES},
    [METRIC_NODES_USED_MEAN] = {"nodes_used_mean", "Mean nodes used", UNIT_NODES, LESS},
    [METRIC_NODES_USED_PEAK] = {"nodes_used_peak", "Peak nodes used", UNIT_NODES, LESS},
    [METRIC_NODE_HOURS] = {"node_hours", "Node time", UNIT_HOURS, LESS, .summation = TOTAL_OVER_TIME},
    [METRIC_COST] = {"cost", "Cost", UNIT_MONEY, LESS, .summation = TOTAL_OVER_TIME},
    [METRIC_COST_PER_HOUR] = {"cost_per_hour", "Cost per hour", UNIT_MONEY, LESS},
    [METRIC_REPLICA_NODE_SHARE_MEAN] = {"replica_node_share_mean", "Replicas on one node", UNIT_SHARE, LESS},
    [METRIC_REPLICA_NODE_SHARE_PEAK] = {"replica_node_share_peak", "Peak replicas on one node", UNIT_SHARE, LESS},
    [METRIC_REPLICA_ZONE_SHARE_MEAN] = {"replica_zone_share_mean", "Replicas in one zone", UNIT_SHARE, LESS},
    [METRIC_REPLICA_ZONE_SHARE_PEAK] = {"replica_zone_share_peak", "Peak replicas in one zone", UNIT_SHARE, LESS},
    [METRIC_CPU_LIMITS_PEAK] = {"cpu_limits_peak", "Peak CPU limits on a node", UNIT_SHARE, LESS},
    [METRIC_MEMORY_LIMITS_PEAK] = {"memory_limits_peak", "Peak memory limits on a node", UNIT_SHARE, LESS},
    [METRIC_IDLE_SHARE] = {"idle_time_share", "Time nearly idle", UNIT_SHARE},
    [METRIC_WINDOW_START] = {"window_start_s", "Start of the window", UNIT_SECONDS},
    [METRIC_WINDOW] = {"window_s", "Window", UNIT_SECONDS, .summation = TOTAL_OVER_TIME},
};

enum metric metric_named(const char *name)
{
    enum metric metric = 0;
    while (metric < METRIC_COUNT && strcmp(metric_infos[metric].name, name) != 0)
        metric++;
    return metric;
}
