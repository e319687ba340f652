#include "scenario/run_size.h"

#define NODE_EVENT_LIMIT 1e7
#define PASS_LIMIT 1e7
#define POD_LIMIT 1e8
#define CRON_POD_LIMIT 1e7

static void check(struct read_context *in, const struct doc *setting, double count, double limit, const char *what,
                  const char *hint)
{
    if (count > limit)
        error_at(in->err, setting ? setting->where : (struct where){0}, hint,
                 "about %.2g %s would be past the limit of %.0f", count, what, limit);
}

static double expected_failures(const struct scenario *scenario, const struct random_failures *rule, double window_us)
{
    double nodes = 0;
    FOR_EACH (node, scenario->nodes)
        nodes += node_choice_takes(&rule->nodes, scenario->catalog, *node);
    FOR_EACH (pool, scenario->fleet->pools)
        if (node_choice_takes(&rule->nodes, scenario->catalog, pool->patterns.items[0]))
            nodes += (double)pool->traced_count;
    return nodes * window_us / ((double)rule->mean_between_us + (double)rule->repair_us);
}

static void check_node_events(struct read_context *in, const struct doc *settings, const struct scenario *scenario,
                              double window_us)
{
    double failures = 0, interruptions = 0;
    FOR_EACH (rule, scenario->failures.random)
        failures += expected_failures(scenario, rule, window_us);
    check(in, doc_at(settings, "failures.random"), failures, NODE_EVENT_LIMIT, "random node failures",
          "mtbf is the mean time for which one node stays up; lengthen it, or shorten the window");
    FOR_EACH (pool, scenario->fleet->pools)
        if (pool->mean_lifetime_us != TIME_NEVER)
            interruptions +=
                (double)pool->count * window_us / ((double)pool->mean_lifetime_us + (double)pool->boot_us + 1);
    check(in, doc_at(settings, "cluster.pools"), interruptions, NODE_EVENT_LIMIT, "spot interruptions",
          "interruptionsPerHour is the rate for one node; lower it, or shorten the window");
}

/* Goes by the CronJob's first runs, as counting them all could take as long as making them. */
static double expected_cron_pods(const struct scenario *scenario, const struct controller_spec *controller,
                                 double window_us)
{
    enum { RUNS_COUNTED = 2000 };
    int64_t start_us = scenario->start_date_us, time_us = start_us;
    double runs = 0;
    while (runs < RUNS_COUNTED && (time_us = cron_next_us(&controller->cron.schedule, time_us)) != TIME_NEVER &&
           (double)(time_us - start_us) <= window_us)
        runs++;
    if (runs == RUNS_COUNTED)
        runs *= window_us / (double)(time_us - start_us);
    return runs * (double)MAX(controller->job.completions, controller->job.parallelism) *
           load_factor(&scenario->load, controller->namespace);
}

void run_size_check(struct read_context *in, const struct doc *settings, const struct scenario *scenario)
{
    double window_us = (double)scenario_sources_end_us(scenario), cron_pods = 0;
    check_node_events(in, settings, scenario, window_us);
    FOR_EACH (controller, scenario->controllers)
        if (controller->kind == CONTROLLER_CRON_JOB && !controller->cron.suspended)
            cron_pods += expected_cron_pods(scenario, controller, window_us);
    check(in, doc_get(settings, "until"), cron_pods, CRON_POD_LIMIT, "pods of CronJobs",
          "shorten the window, or use less load");
    if (scenario->descheduling.is_on && scenario->descheduling.interval_us != TIME_NEVER)
        check(in, doc_get(settings, "descheduler"), window_us / (double)scenario->descheduling.interval_us, PASS_LIMIT,
              "passes of the descheduler", "lengthen descheduler.interval, or shorten the window");
    if (!scenario->load.by_namespace.count && scenario->load.factor > 1)
        check(in, doc_at(settings, "workload.load"), scenario->load.factor * (double)scenario->workload->pod_count,
              POD_LIMIT, "pods under this load", "use less load, or a part of the trace");
}
