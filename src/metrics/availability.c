/* Follows each long-running workload's desired and serving replicas, and times its recoveries from disruptions. */
#include "metrics/availability.h"

struct service {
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

static struct period_availability *tally_of(struct availability *availability, size_t period)
{
    vec_cover(&availability->periods, period);
    return &availability->periods.items[period];
}

/* Counts the recovery in each period in which its disruption began. A recovery that took no time does not count. */
static void end_recovery(struct availability *availability, struct service *service, int64_t end_us, bool has_recovered)
{
    int64_t length_us = end_us - service->disrupted_us;
    service->is_recovering = false;
    for (size_t i = 0; (length_us || !has_recovered) && i < period_count(availability->scenario); i++) {
        if (!period_holds(period_at(availability->scenario, i), service->disrupted_us))
            continue;
        struct period_availability *tally = tally_of(availability, i);
        tally->recoveries++;
        tally->unrecovered += !has_recovered;
        tally->recovery_us += (double)length_us;
        tally->longest_recovery_us = MAX(tally->longest_recovery_us, (double)length_us);
        service->recoveries += !i;
        service->longest_recovery_us = MAX(service->longest_recovery_us, i ? 0 : length_us);
    }
}

/* Accounts for the time since the workload's last change. It is called only once time has moved on, so only the
 * state at the end of an instant counts. */
static void settle(struct availability *availability, struct service *service, int64_t now_us)
{
    if (service->is_recovering && service->serving >= MIN(service->serving_before, service->wanted))
        end_recovery(availability, service, service->since_us, true);
    for (size_t i = 0; service->serving < service->wanted && i < period_count(availability->scenario); i++) {
        struct period period = period_at(availability->scenario, i);
        double amount = (double)(service->wanted - service->serving) *
                        (double)MAX(MIN(now_us, period.to_us) - MAX(service->since_us, period.from_us), 0);
        tally_of(availability, i)->unavailable_us += amount;
        service->unavailable_us += i ? 0 : amount;
    }
    service->since_us = now_us;
}

static struct service *settled_service(struct availability *availability, symbol name, int64_t now_us)
{
    size_t number = map_number(&availability->numbers, (uintptr_t)name);
    if (number == availability->services.count)
        vec_push(&availability->services, (struct service){name});
    struct service *service = &availability->services.items[number];
    if (service->since_us != now_us)
        settle(availability, service, now_us);
    availability->last_change_us = now_us;
    return service;
}

void availability_note_pod(struct availability *availability, const struct pod_instance *instance, int64_t now_us)
{
    if (instance->conditions == instance->conditions_before)
        return;
    struct service *service = settled_service(availability, instance->service, now_us);
    bool is_disrupted =
        instance->is_halted || (instance->outcome != OUTCOME_COMPLETED && instance->outcome != OUTCOME_DELETED);
    if (condition_change(instance, CONDITION_SERVING) < 0 && is_disrupted && !service->is_recovering) {
        service->is_recovering = true;
        service->disrupted_us = now_us;
        service->serving_before = service->serving;
    }
    service->wanted += condition_change(instance, CONDITION_WANTED);
    service->serving += condition_change(instance, CONDITION_SERVING);
}

void availability_note_replicas(struct availability *availability, symbol service, int64_t change, int64_t now_us)
{
    settled_service(availability, service, now_us)->wanted += change;
}

static void report_service(const struct service *service, bool has_recovered, struct results *results)
{
    g_auto(GStrv) parts = g_strsplit(service->name, "/", 3);
    struct workload_total total = {
        .namespace = arena_format(&results->arena, "%s", parts[0]),
        .kind = arena_format(&results->arena, "%s", parts[1]),
        .name = arena_format(&results->arena, "%s", parts[2]),
        .replicas = service->wanted,
        .available = service->serving,
        .unavailable_replica_s = service->unavailable_us / (double)SECOND_US,
        .disruptions = service->recoveries,
        .time_to_recover_s = to_seconds(service->longest_recovery_us),
        .has_recovered = has_recovered,
    };
    vec_push(&results->workloads, total);
}

void availability_report(struct availability *availability, int64_t window_end_us, struct results *results)
{
    int64_t end_us = MAX(window_end_us, availability->last_change_us);
    FOR_EACH (service, availability->services) {
        settle(availability, service, end_us);
        bool has_recovered = !service->is_recovering;
        if (!has_recovered)
            end_recovery(availability, service, end_us, false);
        report_service(service, has_recovered, results);
    }
    for (size_t i = 0; i < period_count(availability->scenario); i++) {
        const struct period_availability *tally = tally_of(availability, i);
        double *values = period_values(results, i);
        values[METRIC_UNAVAILABLE] = tally->unavailable_us / (double)SECOND_US;
        values[METRIC_RECOVERY_MEAN] = ratio(tally->recovery_us, tally->recoveries) / (double)SECOND_US;
        values[METRIC_RECOVERY_MAX] = tally->longest_recovery_us / (double)SECOND_US;
        values[METRIC_WORKLOADS_UNRECOVERED] = tally->unrecovered;
    }
}

void availability_free(struct availability *availability)
{
    vec_free(&availability->services);
    vec_free(&availability->periods);
    map_free(&availability->numbers);
}
