/* Follows each long-running workload's desired and serving replicas, and times its recoveries from disruptions. */
#include "metrics/availability.h"

struct workload_availability {
    symbol name;
    int64_t wanted, serving;
    int64_t since_us;
    double unavailable_us;
    bool is_recovering;
    int64_t disrupted_us, serving_before; /* When the present disruption began, and the replicas just before it. */
    uint64_t recoveries;
    int64_t longest_recovery_us;
};

struct period_availability {
    double unavailable_us, recovery_us, longest_recovery_us, recoveries, unrecovered;
};

static struct period_availability *totals_of(struct availability *availability, size_t period)
{
    vec_cover(&availability->periods, period);
    return &availability->periods.items[period];
}

/* Counts the recovery in each period in which its disruption began. A recovery that took no time does not count. */
static void end_recovery(struct availability *availability, struct workload_availability *workload, int64_t end_us,
                         bool has_recovered)
{
    int64_t length_us = end_us - workload->disrupted_us;
    workload->is_recovering = false;
    for (size_t i = 0; (length_us || !has_recovered) && i < period_count(availability->scenario); i++) {
        if (!period_holds(period_at(availability->scenario, i), workload->disrupted_us))
            continue;
        struct period_availability *totals = totals_of(availability, i);
        totals->recoveries++;
        totals->unrecovered += !has_recovered;
        totals->recovery_us += (double)length_us;
        totals->longest_recovery_us = MAX(totals->longest_recovery_us, (double)length_us);
        workload->recoveries += !i;
        workload->longest_recovery_us = MAX(workload->longest_recovery_us, i ? 0 : length_us);
    }
}

/* Accounts for the time since the workload's last change. It is called only once time has moved on, so only the
 * state at the end of an instant counts. */
static void settle(struct availability *availability, struct workload_availability *workload, int64_t now_us)
{
    if (workload->is_recovering && workload->serving >= MIN(workload->serving_before, workload->wanted))
        end_recovery(availability, workload, workload->since_us, true);
    for (size_t i = 0; workload->serving < workload->wanted && i < period_count(availability->scenario); i++) {
        struct period period = period_at(availability->scenario, i);
        double amount = (double)(workload->wanted - workload->serving) *
                        (double)MAX(MIN(now_us, period.to_us) - MAX(workload->since_us, period.from_us), 0);
        totals_of(availability, i)->unavailable_us += amount;
        workload->unavailable_us += i ? 0 : amount;
    }
    workload->since_us = now_us;
}

static struct workload_availability *workload_until_now(struct availability *availability, symbol name, int64_t now_us)
{
    size_t number = map_number(&availability->numbers, (uintptr_t)name);
    if (number == availability->workloads.count)
        vec_push(&availability->workloads, (struct workload_availability){name});
    struct workload_availability *workload = &availability->workloads.items[number];
    if (workload->since_us != now_us)
        settle(availability, workload, now_us);
    availability->last_change_us = now_us;
    return workload;
}

void availability_note_pod(struct availability *availability, const struct pod_instance *instance, int64_t now_us)
{
    if (instance->conditions == instance->conditions_before)
        return;
    struct workload_availability *workload = workload_until_now(availability, instance->replica_of, now_us);
    bool is_disrupted =
        instance->is_node_down || (instance->outcome != OUTCOME_COMPLETED && instance->outcome != OUTCOME_DELETED);
    if (condition_change(instance, CONDITION_SERVING) < 0 && is_disrupted && !workload->is_recovering) {
        workload->is_recovering = true;
        workload->disrupted_us = now_us;
        workload->serving_before = workload->serving;
    }
    workload->wanted += condition_change(instance, CONDITION_WANTED);
    workload->serving += condition_change(instance, CONDITION_SERVING);
}

void availability_note_replicas(struct availability *availability, symbol workload, int64_t change, int64_t now_us)
{
    workload_until_now(availability, workload, now_us)->wanted += change;
}

static void report_workload(const struct workload_availability *workload, bool has_recovered, struct results *results)
{
    g_auto(GStrv) parts = g_strsplit(workload->name, "/", 3);
    struct workload_total total = {
        .namespace = arena_format(&results->arena, "%s", parts[0]),
        .kind = arena_format(&results->arena, "%s", parts[1]),
        .name = arena_format(&results->arena, "%s", parts[2]),
        .replicas = workload->wanted,
        .available = workload->serving,
        .unavailable_replica_s = workload->unavailable_us / (double)SECOND_US,
        .disruptions = workload->recoveries,
        .time_to_recover_s = to_seconds(workload->longest_recovery_us),
        .has_recovered = has_recovered,
    };
    vec_push(&results->workloads, total);
}

void availability_report(struct availability *availability, int64_t window_end_us, struct results *results)
{
    int64_t end_us = MAX(window_end_us, availability->last_change_us);
    FOR_EACH (workload, availability->workloads) {
        settle(availability, workload, end_us);
        bool has_recovered = !workload->is_recovering;
        if (!has_recovered)
            end_recovery(availability, workload, end_us, false);
        report_workload(workload, has_recovered, results);
    }
    for (size_t i = 0; i < period_count(availability->scenario); i++) {
        const struct period_availability *totals = totals_of(availability, i);
        double *values = period_values(results, i);
        values[METRIC_UNAVAILABLE] = totals->unavailable_us / (double)SECOND_US;
        values[METRIC_RECOVERY_MEAN] = ratio(totals->recovery_us, totals->recoveries) / (double)SECOND_US;
        values[METRIC_RECOVERY_MAX] = totals->longest_recovery_us / (double)SECOND_US;
        values[METRIC_WORKLOADS_UNRECOVERED] = totals->unrecovered;
    }
}

void availability_free(struct availability *availability)
{
    vec_free(&availability->workloads);
    vec_free(&availability->periods);
    map_free(&availability->numbers);
}
