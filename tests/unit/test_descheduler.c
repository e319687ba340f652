/* One pass of each strategy, at 10 s, over pods that were running at time zero. */
#include "support/workloads.h"

#define POLICY(point, name, args, evictor, rest) \
    "{until: 100, descheduler: {start: 10s, interval: 0, policy: {profiles: [{name: p, pluginConfig: [{name: " name \
    ", args: {" args "}}, {name: DefaultEvictor, args: {" evictor "}}], plugins: {" point ": {enabled: [" name \
    "]}}}]" rest "}}}"
#define BALANCE(name, args) .settings = POLICY("balance", name, args, "", "")
#define DESCHEDULE(name, args) .settings = POLICY("deschedule", name, args, "", "")
#define ALL_OLD(evictor, rest) \
    .settings = POLICY("deschedule", "PodLifeTime", "maxPodLifeTimeSeconds: 5", evictor, rest)

#define HEADER "time,name,cpu,node,template,priority\n"
#define TWO_NODES ZONED_NODE("a", 10, "west") ZONED_NODE("b", 10, "east")
#define WEB(spec) TEMPLATE("web", "app: web", REQUESTS("cpu: 1") spec)
#define FOUR_ON_A HEADER "0,p1,2,a,web,3\n0,p2,2,a,web,2\n0,p3,2,a,web,1\n0,p4,2,a,web,4\n"
#define RUNNING(name, metadata, spec) \
    DUMPED_POD(name, metadata, "nodeName: a, " REQUESTS("cpu: 1") spec, "phase: Running")
#define OWNED OWNED_BY("ReplicaSet", "web")

#define assert_evictions(count) assert_near(MODULE_METRIC("descheduler_evictions"), count, 0)
#define assert_evicted(name) assert_int_equal(trial_row(TRIAL, name, 1)->outcome, OUTCOME_EVICTED)

static void low_utilization_relieves_a_node_down_to_the_target(void **state)
{
    RUN(TWO_NODES WEB(""), FOUR_ON_A,
        BALANCE("LowNodeUtilization", "thresholds: {cpu: 20}, targetThresholds: {cpu: 50}"));
    assert_evictions(2);
    assert_evicted("p3");
    assert_evicted("p2");
    assert_string_equal(trial_row(TRIAL, "p3", 2)->node, "b");
    assert_true(METRIC(CPU_IMBALANCE) < MODULE_METRIC("undescheduled_cpu_imbalance"));
    RUN(TWO_NODES WEB(""), FOUR_ON_A "0,q,3,b,,\n",
        BALANCE("LowNodeUtilization", "thresholds: {cpu: 20}, targetThresholds: {cpu: 50}"));
    assert_evictions(0);
}

static void low_utilization_stops_when_the_room_is_used_up(void **state)
{
    RUN(TWO_NODES WEB(""), FOUR_ON_A "0,q,2,b,,\n",
        BALANCE("LowNodeUtilization", "thresholds: {cpu: 20}, targetThresholds: {cpu: 30}"));
    assert_evictions(1);
}

static void deviation_thresholds_are_around_the_mean(void **state)
{
    RUN(TWO_NODES WEB(""), FOUR_ON_A,
        BALANCE("LowNodeUtilization",
                "useDeviationThresholds: true, thresholds: {cpu: 20}, targetThresholds: {cpu: 20}"));
    assert_evictions(1);
}

static void high_utilization_empties_a_nearly_empty_node(void **state)
{
    RUN(TWO_NODES WEB(""), FOUR_ON_A "0,q,1,b,,\n", BALANCE("HighNodeUtilization", "thresholds: {cpu: 20}"));
    assert_evictions(1);
    assert_evicted("q");
}

static void duplicates_above_the_even_share_go(void **state)
{
    RUN(TWO_NODES WEB(""), FOUR_ON_A "0,p5,1,a,web,\n", BALANCE("RemoveDuplicates", ""));
    assert_evictions(2);
}

#define SPREAD(when) \
    ", topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: " when \
    ", labelSelector: {matchLabels: {app: web}}}]"

static void spread_moves_the_fewest_pods(void **state)
{
    RUN(TWO_NODES WEB(SPREAD("DoNotSchedule")), FOUR_ON_A, BALANCE("RemovePodsViolatingTopologySpreadConstraint", ""));
    assert_evictions(2);
    assert_evicted("p3");
    RUN(TWO_NODES WEB(SPREAD("ScheduleAnyway")), FOUR_ON_A, BALANCE("RemovePodsViolatingTopologySpreadConstraint", ""));
    assert_evictions(0);
    RUN(TWO_NODES WEB(SPREAD("DoNotSchedule")), FOUR_ON_A "0,q,9,b,,\n",
        BALANCE("RemovePodsViolatingTopologySpreadConstraint", ""));
    assert_evictions(0);
}

#define IN_ZONE(zone) \
    ", affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " \
    "[{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [" zone "]}]}]}}}"

static void node_affinity_evicts_only_if_another_node_fits(void **state)
{
    RUN(TWO_NODES RUNNING("misplaced", OWNED, IN_ZONE("east")) RUNNING("homeless", OWNED, IN_ZONE("north"))
            RUNNING("right", OWNED, IN_ZONE("west")),
        DESCHEDULE("RemovePodsViolatingNodeAffinity",
                   "nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution]"));
    assert_evictions(1);
    assert_evicted("misplaced");
}

static void untolerated_taints_evict_unless_they_are_excluded(void **state)
{
    const char *cluster = NODE_WITH("a", "cpu: 9", "", ", spec: {taints: [{key: k, value: v, effect: NoSchedule}]}")
        NODE("b", 9) RUNNING("p", OWNED, "") RUNNING("tolerant", OWNED, ", tolerations: [{operator: Exists}]");
    RUN(cluster, DESCHEDULE("RemovePodsViolatingNodeTaints", ""));
    assert_evictions(1);
    assert_evicted("p");
    RUN(cluster, DESCHEDULE("RemovePodsViolatingNodeTaints", "excludedTaints: [k=v]"));
    assert_evictions(0);
}

static void anti_affinity_keeps_the_pod_of_highest_priority(void **state)
{
    RUN(TWO_NODES WEB(", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "
                      "kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}"),
        FOUR_ON_A, DESCHEDULE("RemovePodsViolatingInterPodAntiAffinity", ""));
    assert_evictions(3);
    assert_int_not_equal(trial_row(TRIAL, "p4", 1)->outcome, OUTCOME_EVICTED);
}

static void evictor_protects_what_upstream_s_does(void **state)
{
    const char *cluster = TWO_NODES RUNNING("plain", OWNED, "") RUNNING("bare", "", "")
        RUNNING("invited", ", annotations: {descheduler.alpha.kubernetes.io/evict: ''}", "")
            RUNNING("daemon", OWNED_BY("DaemonSet", "d"), "") RUNNING("critical", OWNED, ", priority: 2000000000")
                RUNNING("local", OWNED, ", volumes: [{name: v, emptyDir: {}}]");
    RUN(cluster, ALL_OLD("", ""));
    assert_evictions(2);
    assert_evicted("plain");
    assert_evicted("invited");
    RUN(cluster, ALL_OLD("evictLocalStoragePods: true, podProtections: {defaultDisabled: [SystemCriticalPods]}", ""));
    assert_evictions(4);
    RUN(cluster, ALL_OLD("minPodAge: 11s", ""));
    assert_evictions(1);
}

static void limits_budgets_and_node_fit_hold_evictions_back(void **state)
{
    RUN(TWO_NODES WEB(""), FOUR_ON_A, ALL_OLD("", ", maxNoOfPodsToEvictPerNode: 3"));
    assert_evictions(3);
    RUN(TWO_NODES WEB(""), FOUR_ON_A, ALL_OLD("priorityThreshold: {value: 3}", ""));
    assert_evictions(2);
    RUN(TWO_NODES WEB("") BUDGET("web", "minAvailable: 3"), FOUR_ON_A, ALL_OLD("", ""));
    assert_true(MODULE_METRIC("descheduler_evictions_refused") > 0);
    assert_int_equal(MODULE_METRIC("descheduler_evictions") + MODULE_METRIC("descheduler_evictions_refused"), 4);
    assert_evictions(1);
    RUN(TWO_NODES WEB(""), FOUR_ON_A "0,q,9,b,,\n", ALL_OLD("nodeFit: true", ""));
    assert_evictions(0);
}

static void bad_policies_are_refused(void **state)
{
    assert_refused("is not a deschedule plugin", TWO_NODES, DESCHEDULE("RemoveDuplicates", ""));
    assert_refused("RemoveDuplicate'", TWO_NODES, BALANCE("RemoveDuplicate", ""));
    assert_refused("configured different resources", TWO_NODES,
                   BALANCE("LowNodeUtilization", "thresholds: {cpu: 20}, targetThresholds: {pods: 50}"));
    assert_refused("nodefit", TWO_NODES, ALL_OLD("nodefit: true", ""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(low_utilization_relieves_a_node_down_to_the_target),
        TRIAL_TEST(low_utilization_stops_when_the_room_is_used_up),
        TRIAL_TEST(deviation_thresholds_are_around_the_mean),
        TRIAL_TEST(high_utilization_empties_a_nearly_empty_node),
        TRIAL_TEST(duplicates_above_the_even_share_go),
        TRIAL_TEST(spread_moves_the_fewest_pods),
        TRIAL_TEST(node_affinity_evicts_only_if_another_node_fits),
        TRIAL_TEST(untolerated_taints_evict_unless_they_are_excluded),
        TRIAL_TEST(anti_affinity_keeps_the_pod_of_highest_priority),
        TRIAL_TEST(evictor_protects_what_upstream_s_does),
        TRIAL_TEST(limits_budgets_and_node_fit_hold_evictions_back),
        TRIAL_TEST(bad_policies_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
