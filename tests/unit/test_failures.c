/* Node failures, drains, upgrades and the scenario's other events. */
#include "support/workloads.h"

#define EVENTS(list) "{events: [" list "]}"
#define FAIL_A "time,event,name,duration\n100,node-fail,a\n"
/* The pod starts on a, which has the more room. */
#define BIG_AND_SMALL NODE("a", 8) NODE("b", 2)
#define POOL(count, zones, rest) \
    "{cluster: {pools: {p: {count: " #count ", cpu: 1, memory: 1Gi, zones: [" zones "]}}}, " rest "}"

static double last_arrival_s(const struct trial *trial)
{
    int64_t last_us = 0;
    FOR_EACH (row, trial->rows)
        last_us = MAX(last_us, row->arrived_us);
    return to_seconds(last_us);
}

static void deployment_s_pod_on_a_dead_node_is_replaced_after_340_to_360_seconds(void **state)
{
    double least = 1e9, most = 0;
    for (int seed = 1; seed <= 40; seed++) {
        RUN(BIG_AND_SMALL WORKLOAD("Deployment", "web", 1, ""),
            FORMAT("time,event,name\n%d.5,node-fail,a\n", 100 + seed), .settings = FORMAT("{seed: %d}", seed));
        double delay = last_arrival_s(TRIAL) - 100.5 - seed;
        least = MIN(least, delay);
        most = MAX(most, delay);
        assert_count("web-", LOST, 1);
        assert_near(METRIC(RECOVERY_MAX), delay, 1e-6);
        assert_near(METRIC(UNAVAILABLE), delay, 1e-6);
    }
    assert_true(least >= 340 && least < 345 && most > 350 && most <= 360);
}

static void toleration_and_detection_set_the_delay(void **state)
{
    RUN(BIG_AND_SMALL OBJECT("Deployment", "web", "",
                             ", spec: {" POD_TEMPLATE("web", 1,
                                                      ", tolerations: [{key: node.kubernetes.io/unreachable, operator: "
                                                      "Exists, effect: NoExecute, tolerationSeconds: 10}]") "}"),
        FAIL_A, .settings = "{failures: {detection: 20s}}");
    assert_near(last_arrival_s(TRIAL), 127.5, 7.6);
    RUN(BIG_AND_SMALL WORKLOAD("Deployment", "web", 1, ""), FAIL_A, .settings = "{failures: {model: instant}}");
    assert_arrivals("web-", "0 100.001");
}

static void stateful_pod_is_stuck_until_its_node_is_removed_or_returns(void **state)
{
    RUN(BIG_AND_SMALL WORKLOAD("StatefulSet", "db", 1, ""), FAIL_A, .settings = "{until: 1d}");
    assert_instance("db-0", 2, "none");
    assert_count("db-0", LOST, 1);
    assert_near(METRIC(WORKLOADS_UNRECOVERED), 1, 0);
    assert_near(METRIC(UNAVAILABLE), 86400 - 100, 1e-6);
    RUN(BIG_AND_SMALL WORKLOAD("StatefulSet", "db", 1, ""), FAIL_A "1010,node-remove,a\n");
    assert_instance("db-0", 1, "a 0 0 1060 lost");
    assert_instance("db-0", 2, "b 1060.001 1060.001 - running");
    RUN(BIG_AND_SMALL WORKLOAD("StatefulSet", "db", 1, ""), FAIL_A "1000,node-recover,a\n");
    assert_instance("db-0", 2, "a 1000.001 1000.001 - running");
}

static void short_outage_restarts_a_service_in_place_but_loses_a_job(void **state)
{
    RUN(BIG_AND_SMALL WORKLOAD("Deployment", "web", 1, ""),
        "time,event,name,cpu,duration\n0,pod,job,3,150\n100,node-fail,a,,200\n", .settings = "{pods: {startup: 10s}}");
    assert_arrivals("web-", "0");
    assert_near(METRIC(RECOVERY_MAX), 210, 1e-9);
    assert_instance("job", 1, "a 0 0 300 lost");
    assert_instance("job", 2, "a 300.001 300.001 460.001 completed");
    assert_near(METRIC(CPU_LOST_TO_FAILURE), 3 * 90 / 3600.0, 1e-9);
}

static void trace_pod_comes_back_when_its_deletion_starts(void **state)
{
    RUN(BIG_AND_SMALL, "time,event,name,cpu,duration\n0,pod,job,1,150\n100,node-fail,a\n");
    const struct trial_row *first = trial_row(TRIAL, "job", 1), *second = trial_row(TRIAL, "job", 2);
    assert_int_equal(first->outcome, OUTCOME_LOST);
    assert_near(to_seconds(first->ended_us), 450, 10);
    assert_int_equal(second->bound_us, first->ended_us + MILLISECOND_US);
    assert_int_equal(second->outcome, OUTCOME_COMPLETED);
    assert_near(METRIC(PODS_SUBMITTED), 1, 0);
    assert_near(METRIC(PODS_LOST), 1, 0);
}

static void dead_node_gets_pods_until_it_is_noticed(void **state)
{
    RUN(BIG_AND_SMALL, "time,event,name,cpu,duration\n100,node-fail,a\n130,pod,early,1,5\n160,pod,late,1,5\n");
    assert_string_equal(trial_row(TRIAL, "early", 1)->node, "a");
    assert_instance("late", 1, "b 160 160 165 completed");
}

static void zone_is_tainted_one_node_in_ten_seconds(void **state)
{
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 12"),
        .settings = POOL(12, "x", "events: [{at: 100, fail: {count: 5}}]"));
    assert_count("web-", LOST, 5);
    assert_near(last_arrival_s(TRIAL), 100 + 347.5 + 40, 7.6);
}

static void small_zone_that_is_mostly_down_stops_evicting(void **state)
{
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 20"),
        .settings = POOL(20, "x", "events: [{at: 100, fail: {count: 15}}]"));
    assert_in_range(trial_count(TRIAL, "web-", OUTCOME_LOST), 1, 2);
    assert_true(trial_warned(TRIAL, "of the 20 nodes in the zone 'x' are down"));
    /* A large one slows down to a node in 100 s, and one that is down altogether goes at full speed. */
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 60"),
        .settings = POOL(60, "x", "events: [{at: 100, fail: {count: 40}}]"));
    assert_count("web-", LOST, 40);
    assert_near(last_arrival_s(TRIAL), 450 + 38.5 * 100, 70);
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 20"),
        .settings = POOL(20, "x, y", "events: [{at: 100, fail: {zone: x}}]"));
    assert_count("web-", LOST, 10);
    assert_near(last_arrival_s(TRIAL), 447.5 + 90, 12.6);
}

static void nothing_is_evicted_while_every_zone_is_down(void **state)
{
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 4"),
        .settings = POOL(4, "x, y", "events: [{at: 100, fail: {pool: p}, for: 1h}]"));
    assert_arrivals("web-", "0 0 0 0");
    assert_near(METRIC(RECOVERY_MAX), 3600, 0);
    assert_true(trial_warned(TRIAL, "no node is Ready"));
}

static void taints_resume_ten_seconds_after_a_node_returns_from_a_total_outage(void **state)
{
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 3"),
        .settings = POOL(3, "x, y, y", "events: [{at: 100, fail: {pool: p}}, {at: 1000, recover: {zone: x}}]"));
    assert_arrivals("web-", "0 0 0 1310.001 1320.001");
}

static void removed_node_s_pods_wait_for_the_garbage_collector(void **state)
{
    RUN(BIG_AND_SMALL WORKLOAD("Deployment", "web", 1, ""), .settings = EVENTS("{at: 105, remove: a}"));
    assert_arrivals("web-", "0 160.001");
}

static void static_pod_comes_back_with_its_node_in_either_model(void **state)
{
#define STATIC_POD DUMPED_POD("etcd", OWNED_BY("Node", "a"), "nodeName: a, " REQUESTS("cpu: 1"), "")
    RUN(BIG_AND_SMALL STATIC_POD, FAIL_A "1000,node-recover,a\n");
    assert_instance("etcd", 1, "a 0 0 - running");
    RUN(BIG_AND_SMALL STATIC_POD, FAIL_A "1000,node-recover,a\n", .settings = "{failures: {model: instant}}");
    assert_instance("etcd", 2, "a 1000 1000 - running");
}

static void random_failures_have_their_mean_and_spare_no_variant(void **state)
{
    RUN(.settings = POOL(200, "x", "until: 100d, failures: {random: {mtbf: 9d, repair: 1d}}"));
    double up = 0, time = 0;
    FOR_EACH (sample, TRIAL->results.samples) {
        up += sample->nodes_up * (double)sample->duration_us;
        time += (double)sample->duration_us;
    }
    double up_halfway = TRIAL->results.samples.items[150].nodes_up;
    assert_near(up / time, 200 * 0.9, 2);
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 9"),
        .settings = POOL(200, "x", "until: 100d, failures: {model: instant, random: {mtbf: 9d, repair: 1d}}"));
    assert_near(TRIAL->results.samples.items[150].nodes_up, up_halfway, 1e-9);
}

static void drain_evicts_only_as_fast_as_the_budget_allows(void **state)
{
    /* Each replacement is Ready after 22 s, and the next retry comes at 25 s. */
    RUN(NODE("a", 8) WORKLOAD("Deployment", "web", 1, ", replicas: 4") BUDGET("web", "maxUnavailable: 1")
            WORKLOAD("DaemonSet", "agent", 1, ""),
        "time,event,name,cpu\n50,node-join,b,8\n100,node-drain,a\n",
        .settings = "{controllers: {web: {startup: 22s}}}");
    assert_arrivals("web-", "0 0 0 0 100.001 125.001 150.001 175.001");
    assert_near(METRIC(EVICTIONS), 4, 0);
    assert_near(MODULE_METRIC("drains_unfinished"), 0, 0);
    assert_count("agent-", RUNNING, 2);
}

static void budgets_round_percentages_up(void **state)
{
    static const struct {
        const char *budget;
        double evictions;
    } cases[] = {{BUDGET("web", "maxUnavailable: 30%"), 3},
                 {BUDGET("web", "minAvailable: 30%"), 4},
                 {BUDGET("web", "minAvailable: 6"), 1},
                 {BUDGET("web", "maxUnavailable: 0"), 0},
                 {BUDGET("other", "maxUnavailable: 0"), 7}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        g_autofree char *cluster =
            g_strconcat(NODE("a", 8) WORKLOAD("Deployment", "web", 1, ", replicas: 7"), cases[i].budget, NULL);
        RUN(cluster, .settings = EVENTS("{at: 100, drain: a}"));
        assert_near(METRIC(EVICTIONS), cases[i].evictions, 0);
    }
}

static void blocked_drain_ends_the_run_and_names_the_budget(void **state)
{
    RUN(NODE("a", 8) WORKLOAD("Deployment", "web", 1, ", replicas: 2") BUDGET("web", "minAvailable: 1"),
        .settings = EVENTS("{at: 100, drain: a}"));
    assert_near(MODULE_METRIC("drains_unfinished"), 1, 0);
    assert_true(trial_warned(
        TRIAL, "the drain of a, begun at 100 s, did not finish: the budget default/web does not let the pod web-"));
    RUN(BIG_AND_SMALL WORKLOAD("Deployment", "web", 1, "") BUDGET("web", "minAvailable: 0")
            OBJECT("PodDisruptionBudget", "all", "", ", spec: {selector: {}, maxUnavailable: 9}"),
        .settings = EVENTS("{at: 100, drain: a, for: 60}"));
    assert_true(trial_warned(TRIAL, "uncordoned at 160 s: the budgets default/web and all both cover"));
}

static void budget_covers_a_trace_s_pods_too(void **state)
{
    RUN(NODE("a", 8) TEMPLATE("web", "app: web", REQUESTS("cpu: 1")) BUDGET("web", "maxUnavailable: 1"),
        "time,event,name,template,cpu\n0,,w1,web\n0,,w2,web\n50,node-join,b,,8\n100,node-drain,a\n");
    assert_instance("w1", 2, "b 130.001 130.001 - running");
    assert_instance("w2", 1, "a 0 0 165 evicted");
}

static void upgrade_takes_one_node_after_another(void **state)
{
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 2"),
        .settings = POOL(3, "x", "events: [{at: 100, upgrade: {pool: p, downtime: 10m}}], until: 1h"));
    double least_up = 3;
    FOR_EACH (sample, TRIAL->results.samples)
        least_up = MIN(least_up, sample->nodes_up);
    assert_near(least_up, 2, 0);
    assert_near(METRIC(UNAVAILABLE), 0, 0.01);
    assert_true(METRIC(EVICTIONS) >= 2 && !trial_warned(TRIAL, "upgrade"));
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 3"),
        .settings = POOL(3, "x", "events: [{at: 100, upgrade: {surge: true}}], until: 1h"));
    assert_int_equal(TRIAL->results.nodes.count, 6);
    assert_near(METRIC(EVICTIONS), 3, 0);
    assert_near(METRIC(NODE_HOURS), 3 + 3 * 30 / 3600.0, 1e-9);
}

static void upgrade_is_stuck_on_a_budget_unless_it_has_a_timeout(void **state)
{
#define GUARDED WORKLOAD("Deployment", "web", 1, ", replicas: 3") BUDGET("web", "maxUnavailable: 0")
    RUN(GUARDED, .settings = POOL(3, "x", "events: [{at: 100, upgrade: {}}]"));
    assert_true(trial_warned(TRIAL, "had done 0 of its 3 nodes"));
    RUN(GUARDED, .settings = POOL(3, "x", "events: [{at: 100, upgrade: {timeout: 1h}}]"));
    assert_near(METRIC(EVICTIONS), 3, 0);
    assert_true(trial_warned(TRIAL, "ran out of time and was forced") && !trial_warned(TRIAL, "had done"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(deployment_s_pod_on_a_dead_node_is_replaced_after_340_to_360_seconds),
        TRIAL_TEST(toleration_and_detection_set_the_delay),
        TRIAL_TEST(stateful_pod_is_stuck_until_its_node_is_removed_or_returns),
        TRIAL_TEST(short_outage_restarts_a_service_in_place_but_loses_a_job),
        TRIAL_TEST(trace_pod_comes_back_when_its_deletion_starts),
        TRIAL_TEST(dead_node_gets_pods_until_it_is_noticed),
        TRIAL_TEST(zone_is_tainted_one_node_in_ten_seconds),
        TRIAL_TEST(small_zone_that_is_mostly_down_stops_evicting),
        TRIAL_TEST(nothing_is_evicted_while_every_zone_is_down),
        TRIAL_TEST(taints_resume_ten_seconds_after_a_node_returns_from_a_total_outage),
        TRIAL_TEST(removed_node_s_pods_wait_for_the_garbage_collector),
        TRIAL_TEST(static_pod_comes_back_with_its_node_in_either_model),
        TRIAL_TEST(random_failures_have_their_mean_and_spare_no_variant),
        TRIAL_TEST(drain_evicts_only_as_fast_as_the_budget_allows),
        TRIAL_TEST(budgets_round_percentages_up),
        TRIAL_TEST(blocked_drain_ends_the_run_and_names_the_budget),
        TRIAL_TEST(budget_covers_a_trace_s_pods_too),
        TRIAL_TEST(upgrade_takes_one_node_after_another),
        TRIAL_TEST(upgrade_is_stuck_on_a_budget_unless_it_has_a_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
