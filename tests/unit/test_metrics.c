/* Each metric, on a case that can be worked by hand. */
#include <math.h>

#include "base/histogram.h"
#include "present/humanize.h"
#include "support/trial.h"

#define COLUMNS "time,event,name,cpu,duration,priority\n"
#define EXACT 1e-9

static void allocation_is_weighted_by_time_over_the_window(void **state)
{
    RUN(NODE("a", 4) NODE("b", 4), COLUMNS "0,,p,4,50\n100,,late,2,1000\n");
    assert_near(METRIC(WINDOW), 100, EXACT);
    assert_near(METRIC(CPU_ALLOCATION), 0.25, EXACT);
    assert_near(METRIC(CPU_ALLOCATION_PEAK), 0.5, EXACT);
    assert_near(METRIC(CPU_ALLOCATION_FINAL), 0.25, EXACT);
    assert_near(METRIC(CPU_IMBALANCE), 0.25, EXACT);
    assert_near(METRIC(NODES_USED_MEAN), 0.5, EXACT);
    assert_near(METRIC(IDLE_SHARE), 0.5, EXACT);
    assert_near(METRIC(MAKESPAN), 1100, EXACT);
}

static void window_is_the_whole_run_if_all_pods_come_at_once(void **state)
{
    RUN(NODE("n", 2), COLUMNS "0,,a,2,10\n0,,b,1,30\n");
    assert_near(METRIC(WINDOW), 40, EXACT);
    assert_near(METRIC(CPU_ALLOCATION), 50.0 / 80, EXACT);
    assert_near(METRIC(QUEUE_MEAN), 0.25, EXACT);
    assert_near(METRIC(COMPLETION_MEAN), 25, EXACT);
    assert_near(METRIC(SLOWDOWN_MEAN), (1 + 40.0 / 30) / 2, 1e-6);
}

static void failed_node_costs_money_but_offers_nothing(void **state)
{
    RUN(.trace = COLUMNS "0,node-fail,p-0002,,1h\n0,,a,2\n",
        .settings = "{until: 2h, cluster: {pools: {p: {count: 2, cpu: 4, pricePerHour: 1.5}}}}");
    assert_near(METRIC(NODE_HOURS), 4, EXACT);
    assert_near(METRIC(COST), 6, EXACT);
    assert_near(METRIC(CPU_ALLOCATION), 4.0 / 12, EXACT);
    assert_near(TRIAL->results.nodes.items[0].used_hours, 2, EXACT);
    assert_near(TRIAL->results.nodes.items[1].cost, 3, EXACT);
}

static void cost_without_a_price_is_unknown(void **state)
{
    RUN(NODE("n", 1), COLUMNS "9,,a,1\n", .settings = "{cluster: {pools: {p: {count: 1, cpu: 4, pricePerHour: 1}}}}");
    assert_true(isnan(METRIC(COST)));
}

static void empty_window_reports_the_settled_state(void **state)
{
    RUN(POD("p", REQUESTS("cpu: 1")), .settings = "{cluster: {pools: {p: {count: 2, cpu: 4, pricePerHour: 0.25}}}}");
    assert_near(METRIC(CPU_ALLOCATION), 0.125, EXACT);
    assert_near(METRIC(NODES_USED_MEAN), 1, EXACT);
    assert_near(METRIC(COST_PER_HOUR), 0.5, EXACT);
}

static void starved_pod_waits_until_the_window_ends_however_late_another_is_placed(void **state)
{
    RUN(NODE("n", 2), COLUMNS "0,,service,1\n0,,a,1,100\n10,,starved,2\n20,,b,1,500\n");
    assert_near(METRIC(PODS_UNSERVED), 1, EXACT);
    assert_near(METRIC(WAIT_MAX), 80, EXACT);
    assert_near(METRIC(WAIT_MEAN), (0 + 0 + 10 + 80) / 4.0, EXACT);
    assert_string_equal(TRIAL->results.wait_reasons.items[0].reason, "Insufficient cpu");
    assert_near(TRIAL->results.wait_reasons.items[0].wait_s, 90, EXACT);
}

static void pod_that_fits_no_node_is_left_out_of_the_waits(void **state)
{
    RUN(NODE("n", 1), COLUMNS "0,,a,1,100\n10,,huge,5\n20,,b,1,500\n");
    assert_near(METRIC(PODS_NEVER_PLACED), 1, EXACT);
    assert_near(METRIC(PODS_UNPLACEABLE), 1, EXACT);
    assert_near(METRIC(PODS_UNSERVED), 0, EXACT);
    assert_near(METRIC(WAIT_MEAN), (0 + 80) / 2.0, EXACT);
}

static void wait_reason_does_not_depend_on_the_order_of_keys(void **state)
{
    RUN(NODE("n", 1) POD("p", REQUESTS("example.com/a: 1, example.com/b: 1")));
    assert_string_equal(trial_row(TRIAL, "p", 1)->wait_reason, "Insufficient example.com/a");
    RUN(NODE("n", 1) POD("p", REQUESTS("example.com/b: 1, example.com/a: 1")));
    assert_string_equal(trial_row(TRIAL, "p", 1)->wait_reason, "Insufficient example.com/a");
}

static void wait_adds_up_over_instances_and_lost_work_is_counted(void **state)
{
    RUN(NODE("n", 2), COLUMNS "0,,low,2,2h\n30m,,high,2,100,7\n");
    assert_near(METRIC(PODS_SUBMITTED), 2, EXACT);
    assert_near(METRIC(PREEMPTIONS), 1, EXACT);
    assert_near(METRIC(WAIT_MAX), 99.999, EXACT);
    assert_near(METRIC(CPU_LOST_TO_PREEMPTION), 1, EXACT);
    const struct breakdown *low = &TRIAL->results.breakdowns.items[0], *high = low + 1;
    assert_string_equal(high->key, "7");
    assert_near(high->wait_mean_s, 30, EXACT);
    assert_true(low->preemptions == 1 && !high->preemptions);
    RUN(NODE("n", 2), COLUMNS "0,,a,2,2h\n1h,node-fail,n,,1\n");
    assert_near(METRIC(PODS_LOST), 1, EXACT);
    assert_near(METRIC(CPU_LOST_TO_FAILURE), 2, EXACT);
}

static void resource_is_stranded_when_another_has_run_out(void **state)
{
    RUN(NODE_WITH("n", "cpu: 8, memory: 4Gi, nvidia.com/gpu: 4", "", ""), "time,cpu,memory,gpu\n0,2,4Gi,1\n",
        .settings = "{until: 10}");
    assert_near(METRIC(CPU_STRANDED), 0.75, EXACT);
    assert_near(METRIC(GPU_STRANDED), 0.75, EXACT);
    assert_near(METRIC(MEMORY_STRANDED), 0, EXACT);
    /* Of the two shapes, only the small one fits in what is left. */
    RUN(NODE("n", 10), "time,cpu\n0,7\n0,1\n", .settings = "{until: 10}");
    assert_near(METRIC(CPU_STRANDED), 0.2 / 2, EXACT);
}

static void packing_risks_are_measured(void **state)
{
    RUN(ZONED_NODE("a1", 2, "a") ZONED_NODE("a2", 1, "a") ZONED_NODE("b1", 1, "b")
            TEMPLATE("web", "", "containers: [{resources: {requests: {cpu: 1}, limits: {cpu: 3}}}]"),
        "time,template\n0,web\n0,web\n0,web\n0,web\n0,\n", .settings = "{until: 10}");
    assert_near(METRIC(REPLICA_NODE_SHARE_PEAK), 0.5, EXACT);
    assert_near(METRIC(REPLICA_ZONE_SHARE_MEAN), 0.75, EXACT);
    assert_near(METRIC(CPU_LIMITS_PEAK), 3, EXACT);
    assert_near(METRIC(PODS_WITHOUT_REQUESTS), 1, EXACT);
}

static void daemon_pods_do_not_make_a_node_used(void **state)
{
    RUN(NODE("n", 2) DUMPED_POD("agent", ", ownerReferences: [{kind: DaemonSet, name: d, controller: true}]",
                                "nodeName: n, " REQUESTS("cpu: 1"), ""));
    assert_near(METRIC(NODES_USED_MEAN), 0, EXACT);
    assert_near(METRIC(CPU_ALLOCATION), 0.5, EXACT);
}

static void percentiles_are_within_one_percent(void **state)
{
    struct histogram histogram = {0};
    for (int64_t i = 1; i <= 100000; i++)
        histogram_add(&histogram, i * i);
    for (int percent = 1; percent <= 100; percent++)
        assert_near(histogram_quantile(&histogram, percent / 100.0) / pow(1000.0 * percent, 2), 1, 0.01);
    histogram_free(&histogram);
}

static void change_that_rounds_to_zero_has_no_sign(void **state)
{
    struct scale minutes = {1.0 / 60, "min"};
    assert_string_equal(humanize_change(minutes, -0.6, 30).text, "0.0 ± 0.5 min");
    assert_string_equal(humanize_change(minutes, 6, 300).text, "0 ± 5 min");
    assert_string_equal(humanize_change(minutes, -6, 30).text, "-0.1 ± 0.5 min");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(allocation_is_weighted_by_time_over_the_window),
        TRIAL_TEST(window_is_the_whole_run_if_all_pods_come_at_once),
        TRIAL_TEST(failed_node_costs_money_but_offers_nothing),
        TRIAL_TEST(cost_without_a_price_is_unknown),
        TRIAL_TEST(empty_window_reports_the_settled_state),
        TRIAL_TEST(starved_pod_waits_until_the_window_ends_however_late_another_is_placed),
        TRIAL_TEST(pod_that_fits_no_node_is_left_out_of_the_waits),
        TRIAL_TEST(wait_reason_does_not_depend_on_the_order_of_keys),
        TRIAL_TEST(wait_adds_up_over_instances_and_lost_work_is_counted),
        TRIAL_TEST(resource_is_stranded_when_another_has_run_out),
        TRIAL_TEST(packing_risks_are_measured),
        TRIAL_TEST(daemon_pods_do_not_make_a_node_used),
        TRIAL_TEST(percentiles_are_within_one_percent),
        TRIAL_TEST(change_that_rounds_to_zero_has_no_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
