/* What podsim makes of the objects in a dump of a real cluster. */
#include "support/workloads.h"

#define TWO_NODES NODE("a", 8) NODE("b", 8)
#define ON(node) "nodeName: " node ", " REQUESTS("cpu: 1")
#define WEB_POD(name, hash, node) \
    DUMPED_POD(name, ", labels: {app: web, pod-template-hash: " hash "}" OWNED_BY("ReplicaSet", "web-" hash), \
               ON(node), "")
#define DUMPED(kind, name, metadata, rest) OBJECT(kind, name, ", uid: " name metadata, ", spec: {" rest "}")
#define WEB(rest) DUMPED("Deployment", "web", "", POD_TEMPLATE("web", 1, "") rest)
#define WEB_SET(hash, revision, replicas, cpu) \
    DUMPED("ReplicaSet", "web-" hash, \
           ", annotations: {deployment.kubernetes.io/revision: " #revision "}" OWNED_BY("Deployment", "web"), \
           "replicas: " #replicas ", " POD_TEMPLATE("web, pod-template-hash: " hash, cpu, ""))
#define DRAIN_A "time,event,name\n100,node-drain,a\n"

static void dumped_controller_adopts_its_pods_however_much_of_the_chain_is_there(void **state)
{
    static const char *const dumps[] = {
        TWO_NODES WEB(", replicas: 3") WEB_SET("old", 1, 0, 2) WEB_SET("new", 2, 3, 1) WEB_POD("w1", "new", "a")
            WEB_POD("w2", "new", "a"),
        TWO_NODES WEB(", replicas: 3") WEB_POD("w1", "new", "a") WEB_POD("w2", "new", "a"),
        TWO_NODES WEB_SET("new", 2, 3, 1) WEB_POD("w1", "new", "a") WEB_POD("w2", "new", "a"),
        TWO_NODES WEB(", replicas: 3") DUMPED_POD("w1", ", labels: {app: web}", ON("a"), "")
            DUMPED_POD("w2", ", labels: {app: web}" OWNED_BY("ReplicaSet", "web-abc"), ON("a"), ""),
    };
    for (size_t i = 0; i < COUNT_OF(dumps); i++) {
        RUN(dumps[i]);
        assert_instance("w1", 1, "a 0 0 - running");
        assert_instance("w2", 1, "a 0 0 - running");
        assert_arrivals("web-", "0");
    }
}

static void missing_owner_is_inferred_and_replaces_what_is_lost(void **state)
{
    RUN(TWO_NODES WEB_POD("w1", "x", "a") WEB_POD("w2", "y", "b")
            DUMPED_POD("db-2", OWNED_BY("StatefulSet", "db"), ON("a"), "") DUMPED_POD("bare", "", ON("a"), ""),
        DRAIN_A);
    assert_arrivals("web-x-", "100.001");
    assert_instance("w2", 1, "b 0 0 - running");
    assert_instance("db-2", 2, "b 130.001 130.001 - running");
    assert_instance("db-0", 1, "none");
    assert_instance("bare", 2, "none");
}

static void dump_in_the_middle_of_an_update_finishes_it(void **state)
{
    RUN(TWO_NODES WEB(", replicas: 2") WEB_SET("old", 1, 2, 1) WEB_SET("new", 2, 1, 1) WEB_POD("o1", "old", "a")
            WEB_POD("o2", "old", "a") WEB_POD("n1", "new", "b"));
    assert_count("o", DELETED, 2);
    assert_count("web-new-", RUNNING, 1);
}

static void edited_template_is_rolled_out(void **state)
{
    RUN(TWO_NODES WEB("") WEB_SET("old", 1, 1, 2) WEB_POD("o1", "old", "a"));
    assert_count("o1", DELETED, 1);
    assert_true(trial_warned(TRIAL, "is not that of its newest ReplicaSet"));
}

static void manifest_that_resizes_dumped_pods_rolls_them(void **state)
{
#define WEB_MANIFEST(cpu) TWO_NODES WORKLOAD("Deployment", "web", cpu, "") WEB_POD("w1", "x", "a")
    RUN(WEB_MANIFEST(1));
    assert_count("w1", RUNNING, 1);
    RUN(WEB_MANIFEST(2));
    assert_count("w1", DELETED, 1);
    assert_near(METRIC(CPU_ALLOCATION_FINAL), 2 / 16.0, 0);
    RUN(TWO_NODES DUMPED("Deployment", "web", "", POD_TEMPLATE("web", 2, "")) WEB_POD("w1", "x", "a"));
    assert_count("w1", RUNNING, 1);
    assert_true(trial_warned(TRIAL, "asks for other amounts than its pods"));
}

static void what_is_not_modelled_or_not_measured_is_named(void **state)
{
    RUN(TWO_NODES DUMPED_POD("p", "", ON("a"), "phase: Running, conditions: [{type: Ready, status: 'False'}]") OBJECT(
            "CronJob", "c", "", ", spec: {schedule: '0 0 * * *', jobTemplate: {spec: {" POD_TEMPLATE("c", 1, "") "}}}"),
        .settings = "{events: [{at: 1d, cordon: a}]}");
    for (const char *const *part =
             NAMES("the pod p is not Ready", "are not due within the window", "the window ends with the event");
         *part; part++)
        assert_true(trial_warned(TRIAL, *part));
}

static void replacement_copies_a_dumped_pod_with_its_sidecar_and_priority(void **state)
{
    RUN(NODE("a", 8) NODE("b", 2) DUMPED("Deployment", "web", "", POD_TEMPLATE("web", 1, ", priorityClassName: gone"))
            DUMPED_POD("w1", ", labels: {app: web, pod-template-hash: x}" OWNED_BY("ReplicaSet", "web-x"),
                       "nodeName: a, priority: 7, priorityClassName: gone, " REQUESTS("cpu: 3"), ""),
        DRAIN_A);
    assert_count("web-x-", PENDING, 1);
}

static void inferred_daemon_set_spreads_only_if_it_was_everywhere(void **state)
{
#define AGENT(node) DUMPED_POD("agent-" node, OWNED_BY("DaemonSet", "agent"), ON(node), "")
#define GROWN "{cluster: {pools: {like-a: {count: 1, like: a}, other: {count: 2, cpu: 8}}}}"
    RUN(TWO_NODES AGENT("a") AGENT("b"), .settings = GROWN);
    assert_count("agent-", RUNNING, 5);
    RUN(TWO_NODES AGENT("a"), .settings = GROWN);
    assert_count("agent-", RUNNING, 2);
}

static void repack_places_all_but_static_pods_afresh(void **state)
{
    RUN(TWO_NODES WEB_POD("w1", "x", "a") WEB_POD("w2", "x", "a") WEB_POD("w3", "x", "elsewhere") AGENT("a")
            DUMPED_POD("etcd", OWNED_BY("Node", "a"), ON("a"), ""),
        .settings = "{cluster: {repack: true}}");
    assert_near(METRIC(PODS_SUBMITTED), 4, 0);
    assert_instance("etcd", 1, "a 0 0 - running");
    assert_instance("agent-a", 1, "a 0 0 - running");
    assert_instance("w1", 1, "b 0 0 - running");
    assert_count("w", RUNNING, 3);
}

static void finished_pods_hold_nothing_but_lend_their_run_times(void **state)
{
#define NIGHTLY(name, status) DUMPED_POD(name, OWNED_BY("Job", "nightly-" name), ON("a"), status)
#define RUNS \
    TWO_NODES NIGHTLY("29000001", "phase: Succeeded, startTime: '2026-01-01T00:00:00Z', containerStatuses: [{state: " \
                                  "{terminated: {finishedAt: '2026-01-01T00:02:00Z'}}}]") \
        NIGHTLY("29000002", "phase: Running")
    RUN(RUNS);
    assert_near(METRIC(CPU_ALLOCATION), 1 / 16.0, 0);
    RUN(RUNS, .settings = "{until: 1h}");
    assert_instance("29000002", 1, "a 0 0 120 completed");
    assert_true(trial_warned(TRIAL, "run times drawn from the finished pods"));
}

static void claims_that_the_dump_lacks_do_not_strand_a_pod(void **state)
{
    RUN(TWO_NODES DUMPED_POD("db-0", OWNED_BY("StatefulSet", "db"),
                             ON("a") ", volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]", ""),
        DRAIN_A);
    assert_instance("db-0", 2, "b 130.001 130.001 - running");
    assert_true(trial_warned(TRIAL, "lacks the volume behind the claim default/data-db-0"));
}

static void chart_s_own_claim_is_provided(void **state)
{
    RUN(TWO_NODES OBJECT("PersistentVolumeClaim", "data", "", ", spec: {}") OBJECT(
        "Deployment", "web", "",
        ", spec: {" POD_TEMPLATE("web", 1, ", volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]") "}"));
    assert_count("web-", RUNNING, 1);
}

static void node_that_is_not_ready_is_down_from_the_start(void **state)
{
    RUN(NODE("b", 8) OBJECT("Node", "a", "",
                            ", status: {allocatable: {cpu: 8, pods: 9}, conditions: [{type: Ready, status: Unknown}]}")
            OBJECT("Pod", "w1", OWNED_BY("ReplicaSet", "web-x"), ", spec: {" ON("a") "}"));
    assert_arrivals("web-x-", "300.001");
}

static void cluster_info_dump_is_read_between_its_logs(void **state)
{
#define LOGS \
    "==== START logs for container c of pod default/p ====\n{\"kind\": \"Node\"\n\xff: [\n==== END logs for " \
    "container c of pod default/p ====\n"
    RUN("{\"kind\": \"NodeList\", \"items\": [{\"metadata\": {\"name\": \"a\"}, \"status\": {\"capacity\": {\"pods\": "
        "1}}}]}\n" LOGS "{\"kind\": \"PodList\", \"items\": null}\n" LOGS);
    assert_near(METRIC(NODES_MEAN), 1, 0);
    RUN(NODE("a", 8) LOGS "---\nitems:\n- {metadata: {name: web}, spec: {strategy: {}, " POD_TEMPLATE(
        "web", 1,
        "") "}}\n- {metadata: {name: agent}, spec: {updateStrategy: {}, " POD_TEMPLATE("agent", 1,
                                                                                       "") "}}\nkind: List\n");
    assert_count("", RUNNING, 2);
    assert_refused("cluster.yaml:7: ", NODE("a", 8) LOGS "--- 3\n");
}

static void dumped_node_s_pool_comes_from_its_provider_s_label(void **state)
{
    RUN(NODE("a", 8) NODE_WITH("b", "cpu: 8", ", eks.amazonaws.com/nodegroup: spot", ""),
        .settings = "{events: [{at: 10, remove: {pool: spot}}], until: 20}");
    assert_near(METRIC(NODES_MEAN), 1.5, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(dumped_controller_adopts_its_pods_however_much_of_the_chain_is_there),
        TRIAL_TEST(missing_owner_is_inferred_and_replaces_what_is_lost),
        TRIAL_TEST(dump_in_the_middle_of_an_update_finishes_it),
        TRIAL_TEST(edited_template_is_rolled_out),
        TRIAL_TEST(manifest_that_resizes_dumped_pods_rolls_them),
        TRIAL_TEST(what_is_not_modelled_or_not_measured_is_named),
        TRIAL_TEST(replacement_copies_a_dumped_pod_with_its_sidecar_and_priority),
        TRIAL_TEST(inferred_daemon_set_spreads_only_if_it_was_everywhere),
        TRIAL_TEST(repack_places_all_but_static_pods_afresh),
        TRIAL_TEST(finished_pods_hold_nothing_but_lend_their_run_times),
        TRIAL_TEST(claims_that_the_dump_lacks_do_not_strand_a_pod),
        TRIAL_TEST(chart_s_own_claim_is_provided),
        TRIAL_TEST(node_that_is_not_ready_is_down_from_the_start),
        TRIAL_TEST(cluster_info_dump_is_read_between_its_logs),
        TRIAL_TEST(dumped_node_s_pool_comes_from_its_provider_s_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
