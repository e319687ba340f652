/* One pass of each strategy, at 10 s, over pods that were running at time zero. The later tests give a policy in both
 * of its versions. */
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
    assert_evicted("p4");
    assert_evicted("p1");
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
    RUN(cluster, ALL_OLD("podProtections: {defaultDisabled: [PodsWithLocalStorage, SystemCriticalPods]}", ""));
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
    assert_refused("alongside podProtections", TWO_NODES,
                   ALL_OLD("evictLocalStoragePods: true, podProtections: {extraEnabled: [PodsWithPVC]}", ""));
    assert_refused("name and value", TWO_NODES, ALL_OLD("priorityThreshold: {name: a, value: 1}", ""));
    assert_refused("unknown noEvictionPolicy", TWO_NODES, ALL_OLD("noEvictionPolicy: Mandatroy", ""));
    assert_refused("Runing", TWO_NODES, DESCHEDULE("PodLifeTime", "maxPodLifeTimeSeconds: 5, states: [Runing]"));
    assert_refused("only one of includedTaints", TWO_NODES,
                   DESCHEDULE("RemovePodsViolatingNodeTaints", "includedTaints: [a], excludedTaints: [b]"));
}

#define V1ALPHA1_WITH(strategies, rest) \
    "{until: 100, descheduler: {start: 10s, interval: 0, policy: {apiVersion: descheduler/v1alpha1, strategies: " \
    "{" strategies "}" rest "}}}"
#define STRATEGY(name, params) name ": {enabled: true, params: {" params "}}"
#define V1ALPHA1(name, params) V1ALPHA1_WITH(STRATEGY(name, params), "")
#define OLD_PODS "podLifeTime: {maxPodLifeTimeSeconds: 5}"
#define LOW_THRESHOLDS "thresholds: {cpu: 20}, targetThresholds: {cpu: 50}"
#define RELIEVE_TO_HALF STRATEGY("LowNodeUtilization", "nodeResourceUtilizationThresholds: {" LOW_THRESHOLDS "}")

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Runs the input, and returns the names of the evicted pods in alphabetical order. */
static const char *evicted_pods(void **state, struct trial_input input)
{
    trial_run(TRIAL, input);
    VEC(const char *) names = {0};
    FOR_EACH (row, TRIAL->rows)
        if (row->outcome == OUTCOME_EVICTED)
            vec_push(&names, row->name);
    vec_sort(&names, compare_names);
    const char *text = "";
    FOR_EACH (name, names)
        text = arena_format(&TRIAL->arena, "%s%s%s", text, *text ? " " : "", *name);
    vec_free(&names);
    return text;
}

/* The last arguments are the input with the v1alpha2 policy. The v1alpha1 settings then replace its settings. */
#define assert_both_evict(names, v1alpha1, ...) \
    do { \
        struct trial_input input = {__VA_ARGS__}; \
        assert_string_equal(evicted_pods(state, input), names); \
        input.settings = v1alpha1; \
        assert_string_equal(evicted_pods(state, input), names); \
    } while (0)

static void v1alpha1_nested_parameters_become_arguments(void **state)
{
    assert_both_evict("p2 p3",
                      V1ALPHA1("LowNodeUtilization", "nodeResourceUtilizationThresholds: {" LOW_THRESHOLDS "}"),
                      TWO_NODES WEB(""), FOUR_ON_A, BALANCE("LowNodeUtilization", LOW_THRESHOLDS));
    assert_both_evict("p1 p2 p3 p4", V1ALPHA1("PodLifeTime", OLD_PODS), TWO_NODES WEB(""), FOUR_ON_A, ALL_OLD("", ""));
    const char *jobs = TWO_NODES RUNNING("j1", OWNED_BY("Job", "j"), "") RUNNING("j2", OWNED_BY("Job", "j"), "");
    assert_both_evict("", V1ALPHA1("RemoveDuplicates", "removeDuplicates: {excludeOwnerKinds: [Job]}"), jobs,
                      BALANCE("RemoveDuplicates", "excludeOwnerKinds: [Job]"));
    RUN(jobs, .settings = V1ALPHA1("RemoveDuplicates", "removeDuplicates: {excludeOwnerKinds: [ReplicaSet]}"));
    assert_evictions(1);
}

/* At 10 s, the pod that came at 1 s has 51 s of its startup left. */
static void v1alpha1_pod_status_phases_become_states(void **state)
{
    assert_both_evict(
        "starting",
        "{pods: {startup: 60s}, until: 100, descheduler: {start: 10s, interval: 0, policy: {apiVersion: "
        "descheduler/v1alpha1, strategies: {" STRATEGY(
            "PodLifeTime", "podLifeTime: {maxPodLifeTimeSeconds: 5, podStatusPhases: [Pending]}") "}}}}",
        TWO_NODES WEB(""), HEADER "0,running,1,a,web,\n1,starting,1,,web,\n",
        .settings =
            "{pods: {startup: 60s}, until: 100, descheduler: {start: 10s, interval: 0, policy: {profiles: [{name: p, "
            "pluginConfig: [{name: PodLifeTime, args: {maxPodLifeTimeSeconds: 5, states: [Pending]}}], "
            "plugins: {deschedule: {enabled: [PodLifeTime]}}}]}}}");
}

static void v1alpha1_priority_thresholds_go_to_the_evictor(void **state)
{
    assert_both_evict("p2 p3", V1ALPHA1("PodLifeTime", OLD_PODS ", thresholdPriority: 3"), TWO_NODES WEB(""), FOUR_ON_A,
                      ALL_OLD("priorityThreshold: {value: 3}", ""));
    assert_both_evict("p3", V1ALPHA1("PodLifeTime", OLD_PODS ", thresholdPriorityClassName: two"),
                      TWO_NODES WEB("") OBJECT("PriorityClass", "two", "", ", value: 2"), FOUR_ON_A,
                      ALL_OLD("priorityThreshold: {name: two}", ""));
}

/* Node b has 1 core free. The pod q is protected by its priority. */
static void v1alpha1_node_fit_goes_to_the_evictor(void **state)
{
    assert_both_evict("small", V1ALPHA1("PodLifeTime", OLD_PODS ", nodeFit: true"), TWO_NODES WEB(""),
                      HEADER "0,small,1,a,web,\n0,large,2,a,web,\n0,q,9,b,,2000000000\n", ALL_OLD("nodeFit: true", ""));
}

#define SPREADING "RemovePodsViolatingTopologySpreadConstraint"

/* Each of the two workloads has both of its pods in one zone. The one of higher priority is evicted. */
static void v1alpha1_soft_constraints_count_only_if_they_are_included(void **state)
{
    const char *cluster = TWO_NODES WEB(SPREAD("DoNotSchedule")) TEMPLATE(
        "soft", "app: soft",
        REQUESTS("cpu: 1") ", topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, "
                           "whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: soft}}}]");
    const char *trace = HEADER "0,hard1,1,a,web,1\n0,hard2,1,a,web,2\n0,soft1,1,a,soft,1\n0,soft2,1,a,soft,2\n";
    assert_both_evict("hard2 soft2", V1ALPHA1(SPREADING, "includeSoftConstraints: true"), cluster, trace,
                      BALANCE(SPREADING, "constraints: [DoNotSchedule, ScheduleAnyway]"));
    assert_both_evict("hard2", V1ALPHA1(SPREADING, "includeSoftConstraints: false"), cluster, trace,
                      BALANCE(SPREADING, "constraints: [DoNotSchedule]"));
}

/* Node a is 20% requested, and b 50%. The utilization strategies call the parameter evictableNamespaces. */
static void v1alpha1_namespaces_limit_each_kind_of_strategy(void **state)
{
    const char *cluster = TWO_NODES RUNNING("mine", OWNED, "") RUNNING("theirs", ", namespace: other" OWNED, "")
        DUMPED_POD("bare", "", "nodeName: b, " REQUESTS("cpu: 5"), "phase: Running");
    assert_both_evict("mine", V1ALPHA1("PodLifeTime", OLD_PODS ", namespaces: {exclude: [other]}"), cluster,
                      DESCHEDULE("PodLifeTime", "maxPodLifeTimeSeconds: 5, namespaces: {exclude: [other]}"));
    assert_both_evict(
        "mine",
        V1ALPHA1("HighNodeUtilization",
                 "nodeResourceUtilizationThresholds: {thresholds: {cpu: 30}}, namespaces: {exclude: [other]}"),
        cluster, BALANCE("HighNodeUtilization", "thresholds: {cpu: 30}, evictableNamespaces: {exclude: [other]}"));
    assert_both_evict(
        "mine",
        V1ALPHA1("LowNodeUtilization", "nodeResourceUtilizationThresholds: {thresholds: {cpu: 1}, targetThresholds: "
                                       "{cpu: 5}}, namespaces: {exclude: [other]}"),
        NODE("a", 10) NODE("b", 100) RUNNING("mine", OWNED, "") RUNNING("theirs", ", namespace: other" OWNED, ""),
        BALANCE("LowNodeUtilization",
                "thresholds: {cpu: 1}, targetThresholds: {cpu: 5}, evictableNamespaces: {exclude: [other]}"));
}

#define assert_evictor_flag_evicts(names, flag) \
    assert_both_evict(names, V1ALPHA1_WITH(STRATEGY("PodLifeTime", OLD_PODS), ", " flag ": true"), cluster, \
                      ALL_OLD(flag ": true", ""))

static void v1alpha1_top_level_flags_go_to_the_evictor(void **state)
{
    const char *cluster = TWO_NODES RUNNING("plain", OWNED, "") RUNNING("daemon", OWNED_BY("DaemonSet", "d"), "")
        RUNNING("critical", OWNED, ", priority: 2000000000")
            RUNNING("local", OWNED, ", volumes: [{name: v, emptyDir: {}}]")
                RUNNING("claim", OWNED, ", volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]");
    assert_evictor_flag_evicts("claim local plain", "evictLocalStoragePods");
    assert_evictor_flag_evicts("claim critical plain", "evictSystemCriticalPods");
    assert_evictor_flag_evicts("claim daemon plain", "evictDaemonSetPods");
    assert_evictor_flag_evicts("claim plain", "evictFailedBarePods");
    assert_evictor_flag_evicts("plain", "ignorePvcPods");
}

static void v1alpha1_keeps_the_limits_of_the_policy(void **state)
{
    assert_both_evict("older", V1ALPHA1_WITH(STRATEGY("PodLifeTime", OLD_PODS), ", maxNoOfPodsToEvictPerNode: 1"),
                      TWO_NODES WEB(""), HEADER "0,older,1,a,web,\n1,newer,1,a,web,\n",
                      ALL_OLD("", ", maxNoOfPodsToEvictPerNode: 1"));
}

/* If PodLifeTime ran, it would evict all four pods. */
static void v1alpha1_runs_only_the_enabled_strategies(void **state)
{
    assert_both_evict("p2 p3",
                      V1ALPHA1_WITH("PodLifeTime: {enabled: false, params: {" OLD_PODS
                                    "}}, RemoveDuplicates: {}, " RELIEVE_TO_HALF,
                                    ""),
                      TWO_NODES WEB(""), FOUR_ON_A, BALANCE("LowNodeUtilization", LOW_THRESHOLDS));
}

/* PodLifeTime's threshold lets it evict only p3, which stays on the node during the pass. LowNodeUtilization has no
 * such threshold, and takes the node from 80% to 40% with p2 and p1. */
static void v1alpha1_gives_each_strategy_an_evictor_of_its_own(void **state)
{
    assert_both_evict(
        "p1 p2 p3", V1ALPHA1_WITH(STRATEGY("PodLifeTime", OLD_PODS ", thresholdPriority: 2") ", " RELIEVE_TO_HALF, ""),
        TWO_NODES WEB(""), FOUR_ON_A,
        .settings = "{until: 100, descheduler: {start: 10s, interval: 0, policy: {profiles: [{name: p, pluginConfig: "
                    "[{name: PodLifeTime, args: {maxPodLifeTimeSeconds: 5}}, {name: DefaultEvictor, args: "
                    "{priorityThreshold: {value: 2}}}], plugins: {deschedule: {enabled: [PodLifeTime]}}}, "
                    "{name: q, pluginConfig: [{name: LowNodeUtilization, args: {" LOW_THRESHOLDS "}}], "
                    "plugins: {balance: {enabled: [LowNodeUtilization]}}}]}}}");
}

/* podsim accepts the parameters of these two strategies, but no container fails in it. */
static void v1alpha1_strategies_that_are_not_modelled_only_warn(void **state)
{
    RUN(TWO_NODES WEB(""), FOUR_ON_A,
        .settings =
            V1ALPHA1_WITH(STRATEGY("RemoveFailedPods", "failedPods: {reasons: [NodeAffinity]}") ", " STRATEGY(
                              "RemovePodsHavingTooManyRestarts", "podsHavingTooManyRestarts: {podRestartThreshold: 1}"),
                          ""));
    assert_evictions(0);
    assert_true(trial_warned(TRIAL, "RemoveFailedPods is not modelled"));
    assert_true(trial_warned(TRIAL, "RemovePodsHavingTooManyRestarts is not modelled"));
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
        TRIAL_TEST(v1alpha1_nested_parameters_become_arguments),
        TRIAL_TEST(v1alpha1_pod_status_phases_become_states),
        TRIAL_TEST(v1alpha1_priority_thresholds_go_to_the_evictor),
        TRIAL_TEST(v1alpha1_node_fit_goes_to_the_evictor),
        TRIAL_TEST(v1alpha1_soft_constraints_count_only_if_they_are_included),
        TRIAL_TEST(v1alpha1_namespaces_limit_each_kind_of_strategy),
        TRIAL_TEST(v1alpha1_top_level_flags_go_to_the_evictor),
        TRIAL_TEST(v1alpha1_keeps_the_limits_of_the_policy),
        TRIAL_TEST(v1alpha1_runs_only_the_enabled_strategies),
        TRIAL_TEST(v1alpha1_gives_each_strategy_an_evictor_of_its_own),
        TRIAL_TEST(v1alpha1_strategies_that_are_not_modelled_only_warn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
