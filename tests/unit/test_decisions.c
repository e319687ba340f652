/* The parts of kube-scheduler's behaviour that the recorded decisions do not reach. */
#include "support/trial.h"

#define CLASS(name, value) OBJECT("PriorityClass", name, "", ", value: " #value)
#define HIGH CLASS("high", 1000)
#define URGENT(sizes) POD("p", "priorityClassName: high, " REQUESTS(sizes))
#define PLACED(name, node, priority, cpu, status) \
    DUMPED_POD(name, "", "nodeName: " node ", priority: " #priority ", " REQUESTS("cpu: " #cpu), status)
#define assert_result(pod, expected) assert_int_equal(EXPLAIN(pod)->result, EXPLAINED_##expected)

static void nominee_holds_room_against_equal_and_lower_priority(void **state)
{
    LOAD(NODE("n", 4) HIGH CLASS("top", 2000)
             DUMPED_POD("nominee", "", "priority: 1000, " REQUESTS("cpu: 3"), "nominatedNodeName: n"));
    assert_result(POD("p", REQUESTS("cpu: 1")), SCHEDULED);
    assert_result(URGENT("cpu: 2"), UNSCHEDULABLE);
    assert_result(POD("p", "priorityClassName: top, " REQUESTS("cpu: 2")), SCHEDULED);
}

static void nominated_node_is_taken_without_scoring(void **state)
{
    LOAD(NODE("small", 1) NODE("large", 64));
    const struct explanation *got = EXPLAIN(DUMPED_POD("p", "", REQUESTS("cpu: 1"), "nominatedNodeName: small"));
    assert_string_equal(got->node, "small");
    assert_int_equal(got->nodes.count, 1);
}

static void no_second_preemption_while_a_victim_terminates(void **state)
{
    LOAD(NODE("n", 2)
             DUMPED_POD("victim", ", deletionTimestamp: '2026-01-01T00:00:00Z'", "nodeName: n, " REQUESTS("cpu: 2"),
                        "conditions: [{type: DisruptionTarget, status: 'True', reason: PreemptionByScheduler}]"));
    assert_contains(EXPLAIN(DUMPED_POD("p", "", "priority: 9, " REQUESTS("cpu: 2"), "nominatedNodeName: n"))->message,
                    "not eligible due to a terminating pod on the nominated node.");
    assert_result(DUMPED_POD("p", "", "priority: 9, " REQUESTS("cpu: 2"), ""), PREEMPTS);
}

static void gated_pod_is_not_attempted(void **state)
{
    LOAD(NODE("n", 2));
    assert_result(POD("p", "schedulingGates: [{name: hold}], " REQUESTS("")), GATED);
}

static void start_index_moves_on_by_the_nodes_examined(void **state)
{
    /* Of 250 nodes 120 are examined, and FirstFit shows where the walk began. */
    RUN(.trace = "time,name,cpu\n0,a,1m\n1,b,1m\n2,c,1m\n3,d,1m\n",
        .config = PROFILE("plugins: {score: {disabled: [{name: '*'}], enabled: [{name: FirstFit}]}}"),
        .settings = "{cluster: {pools: {n: {count: 250, cpu: 1}}}}");
    assert_string_equal(trial_row(TRIAL, "a", 1)->node, "n-0001");
    assert_string_equal(trial_row(TRIAL, "b", 1)->node, "n-0121");
    assert_string_equal(trial_row(TRIAL, "c", 1)->node, "n-0001");
    assert_string_equal(trial_row(TRIAL, "d", 1)->node, "n-0111");
}

static void preemption_above_100_nodes_looks_at_a_sample(void **state)
{
    g_autoptr(GString) cluster = g_string_new(HIGH);
    for (int i = 0; i < 400; i++)
        g_string_append_printf(
            cluster, NODE("n%03d", 1) DUMPED_POD("v%d", "", "nodeName: n%03d, priority: %d, " REQUESTS("cpu: 1"), ""),
            i, i, i, i, i, i > 0);
    LOAD(cluster->str);
    int found_best = 0;
    for (TRIAL->seed = 0; TRIAL->seed < 200; TRIAL->seed++)
        found_best += strcmp(EXPLAIN(URGENT("cpu: 1"))->node, "n000") == 0;
    assert_in_range(found_best, 30, 70);
}

static void preemption_ties_go_by_sum_then_count_then_start(void **state)
{
    LOAD(HIGH NODE("a", 2) NODE("b", 2) PLACED("a1", "a", 5, 1, "") PLACED("a2", "a", 5, 1, "")
             PLACED("b1", "b", 5, 1, "") PLACED("b2", "b", 4, 1, ""));
    assert_string_equal(EXPLAIN(URGENT("cpu: 2"))->node, "b");
    LOAD(HIGH NODE("a", 2) NODE("b", 2) PLACED("a1", "a", 5, 2, "") PLACED("b1", "b", 5, 1, "")
             PLACED("b2", "b", -2147483648, 1, ""));
    assert_string_equal(EXPLAIN(URGENT("cpu: 2"))->node, "a");
    LOAD(HIGH NODE("a", 2) NODE("b", 2) PLACED("a1", "a", 5, 2, "startTime: '2026-01-01T00:00:00Z'")
             PLACED("b1", "b", 5, 2, "startTime: '2026-01-01T00:00:01Z'"));
    assert_string_equal(EXPLAIN(URGENT("cpu: 2"))->node, "b");
}

static void explicit_zero_is_scored_as_zero(void **state)
{
    LOAD(NODE_WITH("a", "cpu: 1, memory: 1000Mi", "", "") NODE("b", 1));
    assert_int_equal(explained_score(EXPLAIN(POD("p", REQUESTS(""))), "a", "NodeResourcesFit"), (90 + 80) / 2);
    assert_int_equal(explained_score(EXPLAIN(POD("p", REQUESTS("cpu: 0, memory: 0"))), "a", "NodeResourcesFit"), 100);
}

static void pod_level_limits_become_requests(void **state)
{
    LOAD(NODE("n", 8));
    assert_int_equal(EXPLAIN(POD("p", "resources: {limits: {cpu: 3}}, " REQUESTS("")))->requests.cpu.amount, 3000);
    assert_int_equal(EXPLAIN(POD("p", "resources: {limits: {cpu: 3}}, " REQUESTS("cpu: 1")))->requests.cpu.amount,
                     1000);
}

#define RESIZED(conditions) \
    DUMPED_POD( \
        "p", "", REQUESTS("cpu: 4"), \
        "containerStatuses: [{name: c, resources: {requests: {cpu: 1}}, allocatedResources: {cpu: 2}}]" conditions)

static void resize_counts_the_largest_unless_it_is_infeasible(void **state)
{
    LOAD(NODE("n", 8));
    assert_int_equal(EXPLAIN(RESIZED(""))->requests.cpu.amount, 4000);
    assert_int_equal(
        EXPLAIN(RESIZED(", conditions: [{type: PodResizePending, reason: Infeasible}]"))->requests.cpu.amount, 2000);
}

static void limit_range_fills_in_what_is_missing(void **state)
{
    LOAD(NODE("n", 8) OBJECT("LimitRange", "r", "",
                             ", spec: {limits: [{type: Container, default: {cpu: 2}, defaultRequest: {cpu: 300m}}]}"));
    assert_int_equal(EXPLAIN(POD("p", REQUESTS("")))->requests.cpu.amount, 300);
    assert_int_equal(EXPLAIN(POD("p", "containers: [{resources: {limits: {cpu: 1}}}]"))->requests.cpu.amount, 1000);
    assert_int_equal(EXPLAIN(DUMPED_POD("p", "", REQUESTS(""), ""))->requests.cpu.amount, 0);
}

#define TAINTED(name, effect) \
    NODE_WITH(name, "cpu: 1", "", ", spec: {taints: [{key: node.kubernetes.io/not-ready, effect: " effect "}]}")

static void default_tolerations_cover_only_no_execute(void **state)
{
    LOAD(TAINTED("a", "NoExecute") TAINTED("b", "NoSchedule"));
    assert_true(explained_node(EXPLAIN(POD("p", REQUESTS(""))), "a")->feasible);
    assert_false(explained_node(TRIAL->explanation, "b")->feasible);
    assert_result(DUMPED_POD("p", "", REQUESTS(""), ""), UNSCHEDULABLE);
}

#define WITH_VOLUME(source) REQUESTS("") ", volumes: [{name: v, " source "}]"

static void inline_disks_clash_unless_both_only_read(void **state)
{
    LOAD(NODE("n", 1) POD("gce", "nodeName: n, " WITH_VOLUME("gcePersistentDisk: {pdName: d, readOnly: true}"))
             POD("ebs", "nodeName: n, " WITH_VOLUME("awsElasticBlockStore: {volumeID: e, readOnly: true}"))
                 POD("rbd", "nodeName: n, " WITH_VOLUME("rbd: {image: i, monitors: [a, b]}")));
    assert_result(POD("p", WITH_VOLUME("gcePersistentDisk: {pdName: d, readOnly: true}")), SCHEDULED);
    assert_contains(EXPLAIN(POD("p", WITH_VOLUME("gcePersistentDisk: {pdName: d}")))->message,
                    "1 node(s) had no available disk");
    assert_result(POD("p", WITH_VOLUME("awsElasticBlockStore: {volumeID: e, readOnly: true}")), UNSCHEDULABLE);
    assert_result(POD("p", WITH_VOLUME("rbd: {image: i, monitors: [b]}")), UNSCHEDULABLE);
    assert_result(POD("p", WITH_VOLUME("rbd: {image: i, monitors: [c]}")), SCHEDULED);
}

#define EPHEMERAL \
    WITH_VOLUME("ephemeral: {volumeClaimTemplate: {spec: {storageClassName: late, accessModes: [ReadWriteOnce]}}}")
#define LATE_CLASS OBJECT("StorageClass", "late", "", ", provisioner: csi, volumeBindingMode: WaitForFirstConsumer")

static void ephemeral_volumes_need_a_claim_and_count_against_the_limit(void **state)
{
    RUN(NODE("n", 9) LATE_CLASS OBJECT("CSINode", "n", "", ", spec: {drivers: [{name: csi, allocatable: {count: 1}}]}")
            TEMPLATE("t", "", EPHEMERAL),
        "time,name,template,duration\n0,a,t,10\n1,b,t,1\n");
    assert_instance("b", 1, "n 1 10 11 completed");
    assert_contains(EXPLAIN(POD("p", EPHEMERAL))->message,
                    "waiting for ephemeral volume controller to create the persistentvolumeclaim \"p-v\"");
}

static void provisioned_volume_ties_its_claim_to_a_zone(void **state)
{
    RUN(ZONED_NODE("a", 2, "a") ZONED_NODE("b", 1, "b")
            LATE_CLASS OBJECT("PersistentVolumeClaim", "c", "", ", spec: {storageClassName: late}")
                TEMPLATE("t", "", WITH_VOLUME("persistentVolumeClaim: {claimName: c}")),
        "time,name,template,cpu,duration\n0,first,t,2,10\n1,second,t,1,1\n");
    assert_instance("second", 1, "a 1 10 11 completed");
}

static void beta_zone_labels_order_nodes_and_bind_volumes(void **state)
{
    LOAD(NODE_WITH("a", "cpu: 1", ", failure-domain.beta.kubernetes.io/zone: x", "") ZONED_NODE("b", 1, "x")
             ZONED_NODE("c", 1, "y")
                 OBJECT("PersistentVolume", "v", ", labels: {failure-domain.beta.kubernetes.io/zone: x}", ", spec: {}")
                     OBJECT("PersistentVolumeClaim", "c", ", annotations: {pv.kubernetes.io/bind-completed: 'yes'}",
                            ", spec: {volumeName: v}"));
    const struct explanation *got = EXPLAIN(POD("p", WITH_VOLUME("persistentVolumeClaim: {claimName: c}")));
    assert_string_equal(got->nodes.items[1].name, "c");
    assert_true(explained_node(got, "a")->feasible && explained_node(got, "b")->feasible);
    assert_string_equal(explained_node(got, "c")->reasons.items[0], "node(s) had no available volume zone");
}

#define PREFERS(app, weight) \
    "{weight: " #weight \
    ", podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: " app "}}}}"
#define LABELLED(name, node) \
    OBJECT("Pod", name, ", labels: {app: " name "}", ", spec: {nodeName: " node ", " REQUESTS("") "}")

static void floating_point_error_shows_in_scores(void **state)
{
    LOAD(NODE("a", 100) NODE("b", 100) NODE("c", 100) LABELLED("x", "a") LABELLED("y", "b"));
    assert_int_equal(explained_score(EXPLAIN(POD("p", REQUESTS("cpu: 68"))), "a", "NodeResourcesBalancedAllocation"),
                     65);
    EXPLAIN(
        POD("p", REQUESTS("") ", affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [" PREFERS(
                     "x", 29) ", " PREFERS("y", 100) "]}}"));
    assert_int_equal(explained_score(TRIAL->explanation, "a", "InterPodAffinity"), 2 * 28);
}

static void what_is_not_modelled_is_named(void **state)
{
    LOAD(OBJECT("Node", "n", "", ", status: {allocatable: {pods: 9}, nodeInfo: {kubeletVersion: v1.29.1}}"));
    assert_true(trial_warned(TRIAL, "does not know Kubernetes 1.29.1"));
}

#define IN_SET(name, node) \
    OBJECT("Pod", name, \
           ", labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: web, uid: u, controller: true}]", \
           ", spec: {" node REQUESTS("") "}")
#define BETA_ZONE(name, zone, rest) \
    OBJECT("Node", name, ", labels: {failure-domain.beta.kubernetes.io/zone: " zone "}" rest, \
           ", status: {allocatable: {pods: 9, cpu: 1}}")

static void legacy_plugins_score_as_in_kubernetes_1_11(void **state)
{
    LOAD(BETA_ZONE("a1", "a", "") BETA_ZONE("a2", "a", "")
             BETA_ZONE("b1", "b",
                       ", annotations: {scheduler.alpha.kubernetes.io/preferAvoidPods: '{\"preferAvoidPods\": "
                       "[{\"podSignature\": {\"podController\": {\"kind\": \"ReplicaSet\", \"uid\": \"u\"}}}]}'}")
                 OBJECT("Service", "web", "", ", spec: {selector: {app: web}}") IN_SET("w1", "nodeName: a1, "),
         .settings = "{config: v1.11}");
    const struct explanation *got = EXPLAIN(IN_SET("p", ""));
    assert_int_equal(explained_score(got, "a1", "SelectorSpread"), 0);
    assert_int_equal(explained_score(got, "a2", "SelectorSpread"), 30);
    assert_int_equal(explained_score(got, "b1", "SelectorSpread"), 100);
    assert_int_equal(explained_score(got, "b1", "NodePreferAvoidPods"), 0);
    assert_int_equal(explained_score(got, "a2", "NodePreferAvoidPods"), 1000000);
    assert_string_equal(got->node, "a2");
}

static void textbook_schedulers_choose_as_described(void **state)
{
    static const char cluster[] =
        NODE_WITH("a", "cpu: 1, memory: 1Gi", "", "") NODE_WITH("b", "cpu: 4, memory: 4Gi", ", node-weight: '7'", "")
            NODE_WITH("c", "cpu: 2, memory: 7Gi", ", node-weight: '5'", "")
                NODE_WITH("d.x", "cpu: 8, memory: 1023Mi", "", "");
    static const char *const cases[][2] = {
        {"{config: first-fit}", "b"},
        {"{config: node-weight}", "b"},
        {"{config: node-weight, args: {NodeWeight: {weights: {d: {x: 7.5}}}}}", "d.x"},
        {"{config: leftover-resources}", "c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        LOAD(cluster, .settings = cases[i][0]);
        assert_string_equal(EXPLAIN(POD("p", REQUESTS("cpu: 2")))->node, cases[i][1]);
    }
    RUN(NODE("n", 1), "time,name,cpu,duration,priority\n0,a,1,10,0\n1,b,1,10,0\n2,c,1,10,99\n",
        .settings = "{config: fifo}");
    assert_instance("b", 1, "n 1 10 20 completed");
    LOAD(cluster, .settings = "{config: random}");
    int on_largest = 0;
    for (TRIAL->seed = 0; TRIAL->seed < 300; TRIAL->seed++)
        on_largest += *EXPLAIN(POD("p", REQUESTS("cpu: 2")))->node == 'd';
    assert_in_range(on_largest, 70, 130);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(nominee_holds_room_against_equal_and_lower_priority),
        TRIAL_TEST(nominated_node_is_taken_without_scoring),
        TRIAL_TEST(no_second_preemption_while_a_victim_terminates),
        TRIAL_TEST(gated_pod_is_not_attempted),
        TRIAL_TEST(start_index_moves_on_by_the_nodes_examined),
        TRIAL_TEST(preemption_above_100_nodes_looks_at_a_sample),
        TRIAL_TEST(preemption_ties_go_by_sum_then_count_then_start),
        TRIAL_TEST(explicit_zero_is_scored_as_zero),
        TRIAL_TEST(pod_level_limits_become_requests),
        TRIAL_TEST(resize_counts_the_largest_unless_it_is_infeasible),
        TRIAL_TEST(limit_range_fills_in_what_is_missing),
        TRIAL_TEST(default_tolerations_cover_only_no_execute),
        TRIAL_TEST(inline_disks_clash_unless_both_only_read),
        TRIAL_TEST(ephemeral_volumes_need_a_claim_and_count_against_the_limit),
        TRIAL_TEST(provisioned_volume_ties_its_claim_to_a_zone),
        TRIAL_TEST(beta_zone_labels_order_nodes_and_bind_volumes),
        TRIAL_TEST(floating_point_error_shows_in_scores),
        TRIAL_TEST(what_is_not_modelled_is_named),
        TRIAL_TEST(legacy_plugins_score_as_in_kubernetes_1_11),
        TRIAL_TEST(textbook_schedulers_choose_as_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
