/* The first tests repeat what was observed of Kubernetes 1.34.3, with a target of 50% and pods of one core. */
#include "support/workloads.h"

#define CPU_TARGET \
    "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]"
#define SCALER(rest) \
    OBJECT("HorizontalPodAutoscaler", "web", "", \
           ", spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 100, " rest "}")
#define WEB(replicas) WORKLOAD("Deployment", "web", 1, ", replicas: " #replicas)
#define ROOMY NODE("a", 100)
#define DEMAND(requests) "{controllers: {web: {demand: " requests "}}, until: 10m}"
#define PLAIN SCALER(CPU_TARGET)
#define BEHAVIOR(rules) SCALER(CPU_TARGET ", behavior: {" rules "}")

static void change_within_a_tenth_is_tolerated(void **state)
{
    for (const char *const *scaler = NAMES(PLAIN, BEHAVIOR("")); *scaler; scaler++) {
        RUN(FORMAT("%s%s", ROOMY WEB(10), *scaler), .settings = DEMAND("{cpu: 5590m}"));
        assert_replicas("");
        RUN(FORMAT("%s%s", ROOMY WEB(10), *scaler), .settings = DEMAND("{cpu: 5600m}"));
        assert_replicas("15:12");
        RUN(FORMAT("%s%s", ROOMY WEB(25), *scaler), .settings = DEMAND("{cpu: 14}"));
        assert_replicas("15:29");
    }
    RUN(ROOMY WEB(10) BEHAVIOR("scaleDown: {stabilizationWindowSeconds: 0}"), .settings = DEMAND("{cpu: 4500m}"));
    assert_replicas("");
}

static void pending_pods_count_as_idle_on_the_way_up(void **state)
{
    for (const char *const *scaler = NAMES(PLAIN, BEHAVIOR("")); *scaler; scaler++) {
        RUN(FORMAT("%s%s", NODE("a", 4) WEB(8), *scaler), .settings = DEMAND("{cpu: 3200m}"));
        assert_replicas("");
        RUN(FORMAT("%s%s", NODE("a", 4) WEB(8), *scaler), .settings = DEMAND("{cpu: 6}"));
        assert_replicas("15:12");
    }
}

static void missing_pods_count_as_full_on_the_way_down(void **state)
{
    for (const char *const *scaler = NAMES(PLAIN, BEHAVIOR("")); *scaler; scaler++) {
        RUN(FORMAT("%s%s", NODE("a", 8) NODE("b", 2) WEB(10), *scaler), "time,event,name\n1,node-fail,b\n",
            .settings = "{controllers: {web: {demand: {cpu: 800m}}}, until: 310}");
        assert_replicas("300:6");
    }
}

static void growth_is_limited_in_each_sync(void **state)
{
    RUN(ROOMY WEB(1) PLAIN, .settings = DEMAND("{cpu: 20}"));
    assert_replicas("15:4 30:8 45:16 60:32 75:40");
    RUN(ROOMY WEB(1) BEHAVIOR(""), .settings = DEMAND("{cpu: 20}"));
    assert_replicas("15:5 30:10 45:20 60:40");
}

static void one_spike_drives_growth_on_only_without_behavior(void **state)
{
#define SPIKE "time,cpu\n0,500m\n10,20\n20,500m\n"
    RUN(ROOMY WEB(1) PLAIN, .settings = DEMAND("demand.csv"), .demand = SPIKE);
    assert_replicas("15:4 30:8 45:16 60:32 75:40 315:1");
    RUN(ROOMY WEB(1) BEHAVIOR(""), .settings = DEMAND("demand.csv"), .demand = SPIKE);
    assert_replicas("15:5 315:1");
}

static void percent_policy_steps_down_once_a_period(void **state)
{
    RUN(ROOMY WEB(10) BEHAVIOR(
            "scaleDown: {stabilizationWindowSeconds: 0, policies: [{type: Percent, value: 30, periodSeconds: 60}]}"),
        .settings = DEMAND("{cpu: 400m}"));
    assert_replicas("15:7 75:4 135:2 195:1");
}

static void policies_are_selected_and_growth_can_be_stabilised(void **state)
{
    RUN(ROOMY WEB(1) BEHAVIOR("scaleUp: {selectPolicy: Min}"), .settings = DEMAND("{cpu: 10}"));
    assert_replicas("15:2 30:4 45:8 60:12 75:16 90:20");
    RUN(ROOMY WEB(10) BEHAVIOR("scaleDown: {selectPolicy: Disabled}"), .settings = DEMAND("{cpu: 1}"));
    assert_replicas("");
    RUN(ROOMY WEB(2) BEHAVIOR("scaleUp: {stabilizationWindowSeconds: 60}"), .settings = DEMAND("{cpu: 2}"));
    assert_replicas("60:4");
}

static void largest_metric_wins_and_a_failed_one_forbids_shrinking(void **state)
{
#define TWO_METRICS \
    SCALER( \
        "metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 500m}}}, {type: " \
        "External, external: {metric: {name: queue.length}, target: {type: AverageValue, averageValue: 30}}}]")
    RUN(ROOMY WEB(4) TWO_METRICS, .settings = DEMAND("demand.csv"), .demand = "Time;CPU;Queue length\n0;2,5;200\n");
    assert_replicas("0:7");
    RUN(ROOMY WEB(4) TWO_METRICS, .settings = DEMAND("{cpu: 500m}"));
    assert_replicas("");
    assert_true(trial_warned(TRIAL, "the demand lacks it"));
    RUN(ROOMY SCALER(CPU_TARGET) OBJECT(
            "Deployment", "web", "",
            ", spec: {template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}, {name: proxy}]}}}"),
        .settings = DEMAND("{cpu: 9}"));
    assert_replicas("");
    assert_true(trial_warned(TRIAL, "a container has no such request"));
}

static void bounds_hold_without_any_demand(void **state)
{
    RUN(ROOMY WEB(1) SCALER("minReplicas: 3"));
    assert_replicas("0:3");
    RUN(ROOMY WEB(0) SCALER("minReplicas: 3"));
    assert_replicas("");
}

static void doubled_traffic_runs_through_pods_to_nodes_to_money(void **state)
{
    for (int load = 1; load <= 2; load++) {
        RUN(WEB(1) PLAIN, .settings = FORMAT("{controllers: {web: {demand: {cpu: 8}}}, workload: {load: %d}, cluster: "
                                             "{pools: {p: {min: 1, max: 50, cpu: 4, memory: 1Gi, pricePerHour: 1}}}}",
                                             load));
        assert_near(METRIC(PODS_RUNNING_FINAL), 16 * load, 0);
        assert_near(METRIC(COST_PER_HOUR), 4 * load, 0);
    }
}

static void demand_above_the_requests_is_measured(void **state)
{
    RUN(ROOMY WEB(2), .settings = "{controllers: {web: {demand: demand.csv}}}",
        .demand = "time,cpu\n2026-03-01 10:00,1\n2026-03-01 12:00,0\n2026-03-01 11:00,3\n");
    assert_near(METRIC(WINDOW), 7200, 0);
    assert_near(METRIC(DEMAND_UNSERVED), 0.25, 1e-12);
    assert_refused("two values of cpu for one time", ROOMY WEB(2), .settings = DEMAND("demand.csv"),
                   .demand = "time,cpu\n5,1\n5,2\n");
    assert_refused("has no values", ROOMY WEB(2), .settings = DEMAND("demand.csv"), .demand = "time,visitors\n5,1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(change_within_a_tenth_is_tolerated),
        TRIAL_TEST(pending_pods_count_as_idle_on_the_way_up),
        TRIAL_TEST(missing_pods_count_as_full_on_the_way_down),
        TRIAL_TEST(growth_is_limited_in_each_sync),
        TRIAL_TEST(one_spike_drives_growth_on_only_without_behavior),
        TRIAL_TEST(percent_policy_steps_down_once_a_period),
        TRIAL_TEST(policies_are_selected_and_growth_can_be_stabilised),
        TRIAL_TEST(largest_metric_wins_and_a_failed_one_forbids_shrinking),
        TRIAL_TEST(bounds_hold_without_any_demand),
        TRIAL_TEST(doubled_traffic_runs_through_pods_to_nodes_to_money),
        TRIAL_TEST(demand_above_the_requests_is_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
