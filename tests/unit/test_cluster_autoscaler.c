/* The timelines are worked by hand from the autoscaler's documented defaults. */
#include "support/workloads.h"

#define SIZED "cpu: 4, memory: 16Gi, bootTime: 60"
#define POOLS(pools, rest) "{cluster: {pools: {" pools "}}, until: 2h" rest "}"
#define ONE_POOL(keys) POOLS("p: {" SIZED ", max: 20" keys "}", "")
#define PODS "time,name,cpu,duration,priority,gpu\n"
/* Two nodes with one small pod each, of which either could move to the other. */
#define SPARSE(spec, metadata) \
    OBJECT("Deployment", "web", "", \
           ", spec: {replicas: 2, template: {metadata: {labels: {app: web}" metadata "}, spec: {" REQUESTS("cpu: 1") \
               spec "}}}")
#define SAFE(value) ", annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: '" value "'}"

static void node_is_ordered_boots_serves_and_goes_ten_minutes_after_it_is_idle(void **state)
{
    RUN(.trace = PODS "5,a,3,100\n",
        .settings = ONE_POOL(", pricePerHour: 3600, idleWatts: 3600, peakWatts: 7600}, free: {count: 1, cpu: 1, "
                             "pricePerHour: 0, idleWatts: 0, peakWatts: 0"));
    assert_event_log("10 p 0>1, 785 p 1>0");
    assert_instance("a", 1, "p-new-0001 5 70 170 completed");
    assert_near(METRIC(COST), 775, 1e-9);
    assert_near(METRIC(ENERGY), (775 * 3600 + 100 * 3000) / 3.6e6, 1e-12);
    assert_near(METRIC(NODES_ADDED) + METRIC(NODES_REMOVED) + METRIC(NODES_PEAK), 4, 0);
}

static void very_new_pods_wait_for_a_later_loop(void **state)
{
    RUN(.trace = PODS "9,a,1\n", .settings = ONE_POOL(""));
    assert_event_log("20 p 0>1");
    RUN(.trace = PODS "5,a,1,,,1\n", .settings = ONE_POOL(", gpu: 1"));
    assert_event_log("40 p 0>1");
    RUN(.trace = PODS "5,a,1\n", .settings = POOLS("p: {" SIZED ", max: 1}", ", autoscaler: {newPodScaleUpDelay: 1m}"));
    assert_event_log("70 p 0>1");
}

static void pods_are_packed_largest_first_beside_the_daemons(void **state)
{
#define SIX PODS "0,a,1\n0,b,1\n0,c,2\n0,d,2\n0,e,3\n0,f,3\n"
    RUN(.trace = SIX, .settings = POOLS("p: {" SIZED ", max: 20}", ", config: most-allocated"));
    assert_int_equal(TRIAL->results.event_log.items[0].after, 3);
    RUN(WORKLOAD("DaemonSet", "agent", 1, ""), SIX, .settings = ONE_POOL(""));
    assert_int_equal(TRIAL->results.event_log.items[0].after, 4);
    RUN(.trace = SIX, .settings = ONE_POOL(", pods: 1"));
    assert_event_log("10 p 0>6");
    RUN(.trace = SIX, .settings = POOLS("p: {" SIZED ", max: 2}", ""));
    assert_event_log("10 p 0>2");
    assert_true(trial_warned(TRIAL, "is at its limit of 2 nodes"));
}

static void pod_that_fits_a_node_on_order_asks_for_no_other(void **state)
{
    RUN(.trace = PODS "0,a,2\n25,b,2\n35,c,2\n", .settings = ONE_POOL(""));
    assert_event_log("10 p 0>1, 40 p 1>2");
}

static void no_node_is_added_that_cannot_help(void **state)
{
    RUN(POD("picky", "nodeSelector: {disk: ssd}, " REQUESTS("cpu: 1"))
            POD("gated", "schedulingGates: [{name: g}], " REQUESTS("cpu: 1")) POD(
                "lonely", "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "
                          "kubernetes.io/hostname, labelSelector: {matchLabels: {app: none}}}]}}, " REQUESTS("cpu: 1"))
                WORKLOAD("DaemonSet", "agent", 1, ""),
        PODS "0,huge,5\n0,large,3500m\n0,expendable,1,,-11\n0,gpu,1,,,1\n", .settings = ONE_POOL(""));
    assert_event_log("");
    /* One that preempts has its place. */
    RUN(.trace = PODS "0,low,4,,-20\n15,high,4,,5\n", .settings = ONE_POOL(", count: 1, min: 1"));
    assert_event_log("");
}

static void new_nodes_are_balanced_over_the_zones_that_suit(void **state)
{
    RUN(WORKLOAD("Deployment", "web", 3, ", replicas: 3")
            POD("east", "nodeSelector: {topology.kubernetes.io/zone: c}, " REQUESTS("cpu: 4")),
        .settings = ONE_POOL(", zones: [a, b, c]"));
    GString *zones = g_string_new(NULL);
    FOR_EACH (node, TRIAL->results.nodes)
        g_string_append(zones, node->zone);
    g_autofree char *text = g_string_free(zones, false);
    assert_string_equal(text, "caba");
}

static void expanders_choose_as_they_are_documented(void **state)
{
    static const char *const cases[][2] = {
        {"least-waste", "snug 0>2"}, {"most-pods", "snug 0>2"}, {"least-nodes", "large 0>1"},
        {"price", "cheap 0>1"},      {"priority", "large 0>1"}, {"'most-pods,least-nodes'", "large 0>1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        /* snug wastes nothing; large takes both pods on one node; cheap may add one node, for one pod. */
        RUN(.trace = "time,name,cpu,memory\n0,a,2,8Gi\n0,b,2,8Gi\n",
            .settings =
                FORMAT(POOLS("snug: {cpu: 2, memory: 8Gi, max: 9, pricePerHour: 2}, large: {cpu: 16, memory: 64Gi, "
                             "max: %d, pricePerHour: 9}, cheap: {cpu: 3, memory: 9Gi, max: %d, pricePerHour: 1}",
                             ", autoscaler: {expander: %s, priorities: {50: ['^la'], 1: ['.*']}}"),
                       i == 1 ? 0 : 9, i == 2 ? 0 : 1, cases[i][0]));
        assert_true(g_str_has_prefix(trial_event_log(TRIAL), FORMAT("10 %s", cases[i][1])));
    }
}

static void sparse_node_is_drained_and_the_one_that_takes_its_pod_stays(void **state)
{
    RUN(SPARSE("", ""), .settings = ONE_POOL(", count: 2"));
    /* Unneeded from 10 s, tainted at 620 s, drained from 625 s, and gone with its pod 30 s later. */
    assert_event_log("655 p 2>1");
    assert_arrivals("web-", "0 0 625.001");
    RUN(SPARSE(", terminationGracePeriodSeconds: 3600", ""), .settings = ONE_POOL(", count: 2"));
    assert_event_log("1225 p 2>1");
}

static void pods_and_annotations_block_a_scale_down(void **state)
{
    static const struct {
        const char *cluster;
        bool is_blocked;
    } cases[] = {
        {SPARSE(", volumes: [{name: v, emptyDir: {}}]", ""), true},
        {SPARSE(", volumes: [{name: v, hostPath: {path: /x}}]", ""), true},
        {SPARSE(", volumes: [{name: v, emptyDir: {medium: Memory}}]", ""), false},
        {SPARSE(", volumes: [{name: v, emptyDir: {}}]", SAFE("true")), false},
        {SPARSE(", volumes: [{name: v, emptyDir: {}}]",
                ", annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: v}"),
         false},
        {SPARSE("", SAFE("false")), true},
        {SPARSE("", "") BUDGET("web", "minAvailable: 2"), true},
        {SPARSE("", "") BUDGET("web", "minAvailable: 1"), false},
        {SPARSE(", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "
                "kubernetes.io/hostname, labelSelector: {}}]}}",
                ""),
         true},
        {POD("a", REQUESTS("cpu: 1")) POD("b", REQUESTS("cpu: 1")), true},
        {WORKLOAD("Deployment", "web", 2, ", replicas: 2"), false}, /* Exactly at the threshold. */
        {WORKLOAD("DaemonSet", "agent", 2, "") SPARSE("", ""), true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RUN(cases[i].cluster, .settings = ONE_POOL(", count: 2"));
        if (METRIC(NODES_REMOVED) != !cases[i].is_blocked)
            fail_msg("case %zu: %s", i, trial_event_log(TRIAL));
    }
    RUN(OBJECT("Node", "kept", ", annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'}",
               ", status: {allocatable: {cpu: 4, pods: 9}}") NODE("other", 4),
        .settings = POOLS("default: {max: 5}", ""));
    assert_event_log("625 default 2>1");
}

static void system_pod_blocks_for_its_first_hour(void **state)
{
    RUN(OBJECT("Deployment", "dns", ", namespace: kube-system",
               ", spec: {replicas: 2, " POD_TEMPLATE("dns", 1, "") "}"),
        .settings = ONE_POOL(", count: 2"));
    /* Looked at every 5 min from 10 s on, it is first unneeded at 3,610 s. */
    assert_event_log("4255 p 2>1");
}

static void ten_empty_nodes_go_at_once_down_to_the_minimum(void **state)
{
    RUN(.settings = ONE_POOL(", count: 13, min: 1"));
    assert_contains(trial_event_log(TRIAL), "625 p 4>3, 635 p 3>2, 635 p 2>1");
    assert_near(METRIC(NODES_REMOVED), 12, 0);
}

static void scale_up_holds_off_every_scale_down_for_ten_minutes(void **state)
{
    RUN(.trace = PODS "500,a,8\n",
        .settings = POOLS("p: {" SIZED ", count: 1, max: 5}, large: {cpu: 8, memory: 8Gi, max: 1}", ""));
    assert_event_log("510 large 0>1, 1115 p 1>0");
}

static void drain_that_a_budget_refuses_is_given_up_after_two_minutes(void **state)
{
    RUN(SPARSE("", SAFE("true")) BUDGET("web", "minAvailable: 2"),
        .settings = "{cluster: {pools: {p: {" SIZED ", count: 2, max: 2}}}, until: 800}");
    assert_event_log("");
    assert_true(trial_warned(TRIAL, "begun at 625 s, had not finished when the node was uncordoned at 745 s"));
    /* Without a window it stops trying. */
    RUN(SPARSE("", SAFE("true")) BUDGET("web", "minAvailable: 2"),
        .settings = "{cluster: {pools: {p: {" SIZED ", count: 2, max: 2}}}}");
    assert_near(MODULE_METRIC("drains_unfinished"), 4, 0);
}

static void lost_zone_cannot_grow_and_its_dead_node_goes_after_twenty_minutes(void **state)
{
    RUN(WORKLOAD("Deployment", "web", 3, ", replicas: 2"),
        .settings =
            POOLS("p: {" SIZED ", count: 2, max: 9, zones: [a, b]}", ", events: [{at: 1000, fail: {zone: a}}]"));
    const struct logged_event *event_log = TRIAL->results.event_log.items;
    assert_int_equal(TRIAL->results.event_log.count, 2);
    assert_string_equal(vec_last(&TRIAL->results.nodes).zone, "b");
    assert_in_range(event_log[0].time_us / SECOND_US, 1340, 1370);
    assert_in_range((event_log[1].time_us - event_log[0].time_us) / SECOND_US, 1205, 1215);
}

static void autoscaler_stops_while_most_nodes_are_down(void **state)
{
    RUN(.trace = PODS "1000,a,4\n",
        .settings = POOLS("p: {" SIZED ", count: 4, min: 4, max: 9}", ", events: [{at: 0, fail: {}}]"));
    assert_event_log("");
    assert_true(trial_warned(TRIAL, "the autoscaler stops. The cluster is unhealthy: 4 of its 4 nodes"));
}

static void steady_workload_causes_no_loop(void **state)
{
    for (int replicas = 1; replicas <= 30; replicas++) {
        RUN(FORMAT(WORKLOAD("Deployment", "web", 700m, ", replicas: %d")
                       WORKLOAD("Deployment", "api", 1900m, ", replicas: %d") WORKLOAD("DaemonSet", "agent", 100m, ""),
                   replicas, replicas / 2),
            .settings = FORMAT("{cluster: {pools: {p: {" SIZED ", count: %d, max: 99, zones: [a, b, c]}}}, until: 7d}",
                               replicas % 2 * 25));
        assert_near(METRIC(PODS_PENDING_FINAL), 0, 0);
        assert_true(vec_last(&TRIAL->results.event_log).time_us < 2 * HOUR_US);
        assert_near(METRIC(NODES_ADDED) * METRIC(NODES_REMOVED), 0, 0);
    }
}

static void trace_s_own_scaling_is_dropped_from_a_managed_pool(void **state)
{
#define SCALING \
    "time,event,name,cpu\n0,node-join,old,4\n100,node-join,new,4\n200,node-cordon,old,\n210,node-drain,old,\n300," \
    "node-remove,old,\n50,pod,a,3\n"
    RUN(.trace = SCALING, .settings = POOLS("default: {max: 5}", ""));
    assert_instance("a", 1, "old 50 50 - running");
    assert_near(METRIC(NODES_PEAK), 1, 0);
    assert_true(trial_warned(TRIAL, "scale-ups (1 nodes) and scale-downs (1) are dropped"));
    RUN(.trace = SCALING, .settings = POOLS("default: {max: 5}", ", autoscaler: false"));
    assert_instance("a", 2, "new 240.001 240.001 - running");
}

static void spot_nodes_are_interrupted_at_their_rate_with_notice_and_replaced(void **state)
{
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 20"),
        .settings = "{cluster: {pools: {p: {" SIZED ", count: 20, spot: {interruptionsPerHour: 0.1}}}}, until: 500h}");
    /* A cycle is 10 h up, 2 min of notice and 1 min of booting: 995 are expected, give or take 32. */
    assert_near(MODULE_METRIC("spot_interruptions"), 995, 100);
    assert_near(METRIC(NODES_MEAN), 20, 1e-9);
    assert_true(METRIC(EVICTIONS) > 500 && METRIC(PODS_LOST) == 0);
    RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 20"),
        .settings = "{cluster: {pools: {p: {" SIZED
                    ", count: 20, spot: {interruptionsPerHour: 0.1, notice: 0}}}}, until: 50h}");
    assert_true(METRIC(PODS_LOST) > 50 && METRIC(EVICTIONS) == 0);
}

static void dumped_pool_shrinks_evenly_and_grows_with_its_static_pods(void **state)
{
    const char *dump = ZONED_NODE("a1", 4, "a") ZONED_NODE("a2", 4, "a") ZONED_NODE("b1", 4, "b")
        ZONED_NODE("b2", 4, "b") DUMPED_POD("big", "", "nodeName: a2, " REQUESTS("cpu: 2"), "")
            DUMPED_POD("small", "", "nodeName: a1, " REQUESTS("cpu: 1"), "")
                DUMPED_POD("proxy-a2", OWNED_BY("Node", "a2"), "nodeName: a2, " REQUESTS("cpu: 1"), "");
    RUN(dump, .settings = "{cluster: {pools: {default: {count: 2, pricePerHour: 3}}}}");
    assert_instance("big", 1, "a2 0 0 - running");
    assert_instance("small", 1, "b1 0 0 - running");
    assert_near(METRIC(COST_PER_HOUR), 6, 0);
    RUN(dump, .settings = "{cluster: {pools: {default: {count: 5}}}}");
    assert_instance("proxy-default-more-0005", 1, "default-more-0005 0 0 - running");
    assert_refused("takes no 'cpu'", dump, .settings = "{cluster: {pools: {default: {cpu: 5}}}}");
    assert_refused("no node has the label 'type'", dump, .settings = "{cluster: {poolLabel: type}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(node_is_ordered_boots_serves_and_goes_ten_minutes_after_it_is_idle),
        TRIAL_TEST(very_new_pods_wait_for_a_later_loop),
        TRIAL_TEST(pods_are_packed_largest_first_beside_the_daemons),
        TRIAL_TEST(pod_that_fits_a_node_on_order_asks_for_no_other),
        TRIAL_TEST(no_node_is_added_that_cannot_help),
        TRIAL_TEST(new_nodes_are_balanced_over_the_zones_that_suit),
        TRIAL_TEST(expanders_choose_as_they_are_documented),
        TRIAL_TEST(sparse_node_is_drained_and_the_one_that_takes_its_pod_stays),
        TRIAL_TEST(pods_and_annotations_block_a_scale_down),
        TRIAL_TEST(system_pod_blocks_for_its_first_hour),
        TRIAL_TEST(ten_empty_nodes_go_at_once_down_to_the_minimum),
        TRIAL_TEST(scale_up_holds_off_every_scale_down_for_ten_minutes),
        TRIAL_TEST(drain_that_a_budget_refuses_is_given_up_after_two_minutes),
        TRIAL_TEST(lost_zone_cannot_grow_and_its_dead_node_goes_after_twenty_minutes),
        TRIAL_TEST(autoscaler_stops_while_most_nodes_are_down),
        TRIAL_TEST(steady_workload_causes_no_loop),
        TRIAL_TEST(trace_s_own_scaling_is_dropped_from_a_managed_pool),
        TRIAL_TEST(spot_nodes_are_interrupted_at_their_rate_with_notice_and_replaced),
        TRIAL_TEST(dumped_pool_shrinks_evenly_and_grows_with_its_static_pods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
