/* Ranks the metrics by how much they say about an experiment. */
#include "present/headline.h"

#include <math.h>

#include "scenario/modules.h"
#include "study/requirement.h"

#define METRICS(...) ((const enum metric[]){__VA_ARGS__, METRIC_NONE})

void metric_choice_add(struct metric_choice *choice, enum metric metric)
{
    FOR_EACH (known, *choice)
        if (*known == metric)
            return;
    if (metric != METRIC_NONE)
        choice->items[choice->count++] = metric;
}

struct metric_choice all_metrics(void)
{
    struct metric_choice choice = {0};
    for (enum metric metric = 0; metric < metric_count(); metric++)
        metric_choice_add(&choice, metric);
    return choice;
}

void metric_choice_add_unserved(struct metric_choice *choice, const struct experiment *experiment)
{
    bool is_format_1 = isnan(largest_mean(experiment, METRIC_PODS_UNSERVED));
    enum metric unserved = is_format_1 ? METRIC_PODS_NEVER_PLACED : METRIC_PODS_UNSERVED;
    bool has_timing = false;
    FOR_EACH (metric, *choice)
        has_timing |= metric_info(*metric)->timing != NOT_A_TIMING;
    if (!has_timing)
        return;
    if (largest_mean(experiment, unserved) > 0)
        metric_choice_add(choice, unserved);
    if (metric_varies(experiment, METRIC_PODS_UNPLACEABLE))
        metric_choice_add(choice, METRIC_PODS_UNPLACEABLE);
}

/* Adds those of the metrics that are above zero in some variant. The list ends with METRIC_NONE. */
static void add_present(struct metric_choice *choice, const struct experiment *experiment, const enum metric *metrics)
{
    for (; *metrics != METRIC_NONE; metrics++)
        FOR_EACH (variant, experiment->variants)
            if (variant_mean(variant, *metrics) > 0)
                metric_choice_add(choice, *metrics);
}

static void add_module_metrics(struct metric_choice *choice, const struct experiment *experiment)
{
    FOR_EACH_MODULE (module)
        if ((*module)->headline && largest_mean(experiment, module_first_metric(*module)) > 0)
            for (const char *const *name = (*module)->headline; *name; name++)
                add_present(choice, experiment, METRICS(metric_named(*name)));
}

/* Adds the metrics of the features that the experiment uses: several schedulers, data locality, gangs, modules, real
 * usage and tenants. Where one is used, it is probably what the experiment is about. */
static void add_policy_metrics(struct metric_choice *choice, const struct experiment *experiment)
{
    add_present(choice, experiment, METRICS(METRIC_DATA_LOCAL));
    if (experiment->has_schedulers)
        add_present(choice, experiment,
                    METRICS(METRIC_BATCH_JOB_WAIT, METRIC_SERVICE_JOB_WAIT, METRIC_SCHEDULER_BUSY, METRIC_CONFLICTS,
                            METRIC_CPU_LOCKED));
    if (largest_mean(experiment, METRIC_DATA_LOCAL) >= 0)
        add_present(choice, experiment, METRICS(METRIC_COMPLETION_MEAN));
    add_present(choice, experiment,
                METRICS(METRIC_GANG_WAIT_MEAN, METRIC_GANGS_COMPLETED, METRIC_GANGS_DEADLOCKED, METRIC_GPU_HELD,
                        METRIC_CPU_HELD));
    add_module_metrics(choice, experiment);
    if (largest_mean(experiment, METRIC_OVERLOAD_SHARE) > 0)
        metric_choice_add(choice, METRIC_OVERLOAD_SHARE);
    if (experiment->has_tenants && !isnan(largest_mean(experiment, METRIC_FAIRNESS)))
        metric_choice_add(choice, METRIC_FAIRNESS);
}

struct metric_choice headline_metrics(const struct experiment *experiment)
{
    struct metric_choice choice = {0};
    if (!doc_get(experiment->answer, "objectives") && metric_varies(experiment, METRIC_COST_PER_MONTH))
        metric_choice_add(&choice, METRIC_COST_PER_MONTH);
    DOC_EACH (objective, doc_get(experiment->answer, "objectives"))
        metric_choice_add(&choice, metric_named(doc_text_at(objective, "metric")));
    struct arena arena = {0};
    requirement_list requirements = requirements_of(&arena, experiment);
    FOR_EACH (requirement, requirements)
        metric_choice_add(&choice, requirement->metric);
    arena_free(&arena);

    if (experiment->is_fill) {
        add_present(&choice, experiment,
                    METRICS(METRIC_GPU_ALLOCATION_FINAL, METRIC_GPU_FRAGMENTATION_FINAL, METRIC_CPU_ALLOCATION_FINAL,
                            METRIC_PODS_NEVER_PLACED, METRIC_GPU_STRANDED, METRIC_CPU_STRANDED));
    } else {
        if (largest_mean(experiment, METRIC_JOBS_OF_SEVERAL_PODS) > 0)
            add_present(&choice, experiment, METRICS(METRIC_JOB_COMPLETION_MEAN, METRIC_JOB_SLOWDOWN_MEAN));
        add_present(&choice, experiment, METRICS(METRIC_PODS_UNSERVED));
        add_policy_metrics(&choice, experiment);
        add_present(&choice, experiment,
                    METRICS(METRIC_WAIT_MEAN, METRIC_NODES_USED_MEAN, METRIC_WAIT_P99, METRIC_DISPLACED_WAIT,
                            METRIC_PODS_NEVER_PLACED, METRIC_PREEMPTIONS, METRIC_EVICTIONS, METRIC_RECOVERY_MAX,
                            METRIC_WORKLOADS_UNRECOVERED, METRIC_CPU_ALLOCATION, METRIC_CPU_USAGE,
                            METRIC_GPU_ALLOCATION, METRIC_GPU_FRAGMENTATION, METRIC_CPU_STRANDED, METRIC_GPU_STRANDED,
                            METRIC_DEMAND_UNSERVED, METRIC_COST_PER_MONTH, METRIC_ENERGY));
        if (experiment->is_autoscaled)
            metric_choice_add(&choice, METRIC_NODES_MEAN);
    }
    metric_choice_add(&choice, METRIC_NODES_USED_MEAN);
    metric_choice_add(&choice, METRIC_PODS_NEVER_PLACED);
    return choice;
}

bool metric_varies(const struct experiment *experiment, enum metric metric)
{
    double first = variant_mean(experiment->variants.items, metric);
    FOR_EACH (variant, experiment->variants)
        if (fabs(variant_mean(variant, metric) - first) > 1e-9 * fabs(first) ||
            (metric_info(metric)->timing && isnan(first) != isnan(variant_mean(variant, metric))))
            return true;
    return false;
}

struct metric_choice leading_metrics(const struct experiment *experiment, size_t max_count)
{
    struct metric_choice all = headline_metrics(experiment), choice = {0};
    FOR_EACH (metric, all)
        if (metric_varies(experiment, *metric))
            metric_choice_add(&choice, *metric);
    FOR_EACH (metric, all)
        metric_choice_add(&choice, *metric);
    choice.count = MIN(choice.count, max_count);
    return choice;
}

struct metric_choice risk_metrics(const struct experiment *experiment)
{
    struct metric_choice choice = {0};
    add_present(&choice, experiment,
                METRICS(METRIC_REPLICA_NODE_SHARE_MEAN, METRIC_REPLICA_ZONE_SHARE_MEAN, METRIC_CPU_LIMITS_PEAK,
                        METRIC_MEMORY_LIMITS_PEAK, METRIC_PODS_LOST, METRIC_UNAVAILABLE,
                        metric_named("drains_unfinished"), METRIC_PODS_WITHOUT_REQUESTS));
    metric_choice_add(&choice, METRIC_CPU_IMBALANCE);
    return choice;
}
