/* The workload controllers: Deployments, StatefulSets, DaemonSets, Jobs and CronJobs. */
#include "support/workloads.h"

#define TWO_NODES NODE("a", 8) NODE("b", 8)
#define EVENTS(list) "{events: [" list "]}"
#define STARTING(time, list) "{pods: {startup: " time ", shutdown: 0}, events: [" list "]}"
#define JOB(name, rest) \
    OBJECT("Job", name, ", annotations: {podsim/duration: 100s}", \
           ", spec: {" POD_TEMPLATE(name, 1, ", terminationGracePeriodSeconds: 0") rest "}")
#define CRON_JOB(schedule, duration, rest) \
    OBJECT("CronJob", "tick", ", annotations: {podsim/duration: " duration "}", \
           ", spec: {schedule: '" schedule "', jobTemplate: {spec: {" POD_TEMPLATE("tick", 1, "") "}}" rest "}")
#define PREEMPTOR(time) time ",high,1,1,9\n"
#define PREEMPTORS "time,name,cpu,duration,priority\n"

static void deployment_names_its_pods_and_spreads_them(void **state)
{
    RUN(TWO_NODES WORKLOAD("Deployment", "web", 1, ", replicas: 4"));
    assert_arrivals("web-", "0 0 0 0");
    assert_true(g_regex_match_simple("^web-[a-z0-9]{10}-[a-z0-9]{5}$", TRIAL->rows.items[0].name, 0, 0));
    assert_near(METRIC(REPLICA_NODE_SHARE_MEAN), 0.5, 0);
}

static void replica_set_replaces_a_victim_as_its_deletion_starts(void **state)
{
    RUN(NODE("n", 1) WORKLOAD("ReplicaSet", "web", 1, ""), PREEMPTORS PREEMPTOR("10"));
    assert_arrivals("web-", "0 10.001");
    assert_instance("high", 1, "n 10 40 41 completed");
    assert_near(trial_workload(TRIAL, "web")->unavailable_replica_s, 31, 1e-9);
    assert_near(METRIC(RECOVERY_MAX), 31, 1e-9);
}

static void pods_take_their_startup_time_before_their_work_counts(void **state)
{
    RUN(NODE("n", 4) WORKLOAD("Deployment", "web", 1, ", replicas: 2"), "time,name,cpu,duration\n0,job,1,10\n",
        .settings = "{pods: {startup: 5s}, controllers: {web: {startup: 20s, replicas: 3}}}");
    assert_instance("job", 1, "n 0 0 15 completed");
    assert_near(METRIC(UNAVAILABLE), 3 * 20, 1e-9);
    assert_near(METRIC(RECOVERY_MAX), 0, 0);
}

static void rolling_update_keeps_within_surge_and_unavailability(void **state)
{
    /* 25% of 10 is a surge of 3 and 2 unavailable, so five pods start at a time. */
    RUN(TWO_NODES WORKLOAD("Deployment", "web", 1, ", replicas: 10"),
        .settings = STARTING("10s", "{at: 100, roll: web}"));
    assert_arrivals("web-", "0 0 0 0 0 0 0 0 0 0 100 100 100 100 100 110.001 110.001 110.001 110.001 110.001");
    assert_int_equal(trial_most_at_once(TRIAL, "web-"), 13);
    assert_near(METRIC(UNAVAILABLE), 10 * 10 + 2 * 20, 1e-6);
    RUN(TWO_NODES WORKLOAD(
            "Deployment", "web", 1,
            ", replicas: 2, minReadySeconds: 5, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"),
        .settings = STARTING("10s", "{at: 100, roll: web}"));
    assert_arrivals("web-", "0 0 100 115");
    assert_near(METRIC(UNAVAILABLE), 2 * 10, 1e-9);
}

static void recreate_waits_until_the_old_pods_are_gone(void **state)
{
    RUN(TWO_NODES WORKLOAD("Deployment", "web", 1, ", replicas: 2, strategy: {type: Recreate}"),
        .settings = EVENTS("{at: 100, roll: web}"));
    assert_arrivals("web-", "0 0 130.001 130.001");
}

static void roll_to_pods_that_do_not_fit_is_stuck_and_says_so(void **state)
{
    RUN(NODE("n", 4) WORKLOAD("Deployment", "web", 1, ", replicas: 4"),
        .settings = EVENTS("{at: 100, roll: {workload: web, cpu: 5}}"));
    assert_count("web-", RUNNING, 3);
    assert_count("web-", PENDING, 2);
    assert_true(trial_warned(
        TRIAL,
        "the update of default/Deployment/web had not finished when the run ended: 3 old pods are left, and 2 new"));
}

static void new_revision_spreads_apart_from_the_old_by_its_hash(void **state)
{
    RUN(NODE("n", 8) OBJECT(
            "Deployment", "web", "",
            ", spec: {" POD_TEMPLATE("web", 1,
                                     ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                                     "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}, "
                                     "matchLabelKeys: [pod-template-hash]}]}}") "}"),
        .settings = EVENTS("{at: 100, roll: web}, {at: 200, scale: {workload: web, replicas: 2}}"));
    assert_count("web-", DELETED, 1);
    assert_count("web-", RUNNING, 1);
    assert_count("web-", PENDING, 1);
}

static void scaling_down_takes_pending_pods_then_crowded_nodes(void **state)
{
    RUN(NODE("a", 3) NODE("b", 1) WORKLOAD("Deployment", "web", 1, ", replicas: 5"),
        .settings = EVENTS("{at: 100, scale: {workload: default/web, replicas: 2}}"));
    assert_count("web-", DELETED, 3);
    assert_near(METRIC(PODS_PENDING_FINAL), 0, 0);
    assert_near(METRIC(NODES_USED_MEAN), 2, 0);
    FOR_EACH (row, TRIAL->rows)
        assert_true(row->outcome == OUTCOME_RUNNING || strcmp(row->node, "b") != 0);
}

static void scaling_for_a_time_goes_back(void **state)
{
    RUN(TWO_NODES WORKLOAD("Deployment", "web", 1, ""),
        .settings = EVENTS("{at: 100, scale: {workload: web, replicas: 3}, for: 50}"));
    assert_arrivals("web-", "0 100 100");
    assert_count("web-", RUNNING, 1);
    assert_near(METRIC(WINDOW), 150, 0);
}

static void load_multiplies_replicas_and_copies_jobs_but_not_daemons(void **state)
{
    RUN(TWO_NODES WORKLOAD("Deployment", "web", 1, ", replicas: 2") WORKLOAD("DaemonSet", "agent", 1, "")
            JOB("work", ""),
        .settings = "{workload: {load: 3}, until: 10}");
    assert_count("web-", RUNNING, 6);
    assert_count("work", RUNNING, 3);
    assert_count("agent-", RUNNING, 2);
}

static void stateful_set_goes_in_order_up_and_down(void **state)
{
    RUN(TWO_NODES WORKLOAD("StatefulSet", "db", 1, ", replicas: 3"),
        .settings = "{pods: {startup: 10s}, events: [{at: 100, scale: {workload: db, replicas: 1}}]}");
    assert_arrivals("db-", "0 10.001 20.002");
    assert_near(to_seconds(trial_row(TRIAL, "db-2", 1)->ended_us), 130, 0);
    assert_near(to_seconds(trial_row(TRIAL, "db-1", 1)->ended_us), 160.001, 1e-9);
    RUN(TWO_NODES WORKLOAD("StatefulSet", "db", 1,
                           ", replicas: 3, podManagementPolicy: Parallel, ordinals: {start: 5}"),
        .settings = "{pods: {startup: 10s}}");
    assert_arrivals("db-", "0 0 0");
    assert_non_null(trial_row(TRIAL, "db-7", 1));
}

static void stateful_set_rolls_from_the_top_down_to_its_partition(void **state)
{
    RUN(TWO_NODES WORKLOAD("StatefulSet", "db", 1, ", replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}"),
        .settings = STARTING("10s", "{at: 100, roll: db}"));
    assert_near(to_seconds(trial_row(TRIAL, "db-2", 2)->arrived_us), 100.001, 1e-9);
    assert_near(to_seconds(trial_row(TRIAL, "db-1", 2)->arrived_us), 110.003, 1e-9);
    assert_instance("db-0", 2, "none");
}

static void stateful_pod_follows_its_claim_into_its_zone(void **state)
{
    RUN(ZONED_NODE("a", 4, "east") ZONED_NODE("b", 2, "west")
            WORKLOAD("StatefulSet", "db", 1, ", volumeClaimTemplates: [{metadata: {name: data}}]"),
        "time,event,name,duration\n10,node-drain,a,100\n");
    assert_instance("db-0", 1, "a 0 0 40 evicted");
    assert_instance("db-0", 2, "a 40.001 110 - running");
    assert_true(trial_warned(TRIAL, "no StorageClass for the claims of the StatefulSet db"));
}

static void daemon_set_covers_the_nodes_that_suit_it_after_waiting_pods(void **state)
{
    RUN(NODE("a", 1) NODE_WITH("tainted", "cpu: 1", "", ", spec: {taints: [{key: gpu, effect: NoSchedule}]}")
            NODE_WITH("cordoned", "cpu: 1", "", ", spec: {unschedulable: true}") WORKLOAD("DaemonSet", "agent", 1, ""),
        "time,event,name,cpu\n5,pod,waiting,1\n10,node-join,new,1\n20,node-remove,a\n");
    assert_arrivals("agent-", "0 0 10.0005");
    assert_count("agent-", RUNNING, 1);
    assert_count("agent-", PENDING, 1);
    assert_count("agent-", DELETED, 1);
    assert_instance("waiting", 1, "new 5 10 - running");
}

static void daemon_set_rolls_one_node_at_a_time_or_surges(void **state)
{
    RUN(TWO_NODES WORKLOAD("DaemonSet", "agent", 1, ""), .settings = STARTING("10s", "{at: 100, roll: agent}"));
    assert_arrivals("agent-", "0 0 100.001 110.003");
    RUN(TWO_NODES WORKLOAD("DaemonSet", "agent", 1,
                           ", updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"),
        .settings = STARTING("10s", "{at: 100, roll: agent}"));
    assert_arrivals("agent-", "0 0 100 110.001");
    assert_count("agent-", RUNNING, 2);
}

static void job_keeps_its_parallelism_until_it_has_its_completions(void **state)
{
    RUN(TWO_NODES JOB("work", ", parallelism: 2, completions: 5"));
    assert_arrivals("work-", "0 0 100.001 100.001 200.002");
    assert_count("work-", COMPLETED, 5);
    RUN(TWO_NODES JOB("work", ", parallelism: 3"));
    assert_count("work-", COMPLETED, 3);
}

static void job_backs_off_after_each_failure_and_gives_up(void **state)
{
    RUN(NODE("n", 1) JOB("work", ", backoffLimit: 2"), PREEMPTORS PREEMPTOR("5") PREEMPTOR("50") PREEMPTOR("80"));
    assert_arrivals("work-", "0 15 70");
    assert_true(trial_warned(TRIAL, "the Job default/work fails at 80.001 s, by its backoffLimit"));
    RUN(NODE("n", 1) JOB("work", ", backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: "
                                 "[{type: DisruptionTarget}]}]}"),
        PREEMPTORS PREEMPTOR("5"));
    assert_arrivals("work-", "0 15");
    RUN(NODE("n", 1) JOB("work", ", activeDeadlineSeconds: 60"));
    assert_count("work-", DELETED, 1);
}

static void job_s_run_time_comes_from_the_best_source(void **state)
{
#define SLEEPER \
    OBJECT("Job", "work", "", ", spec: {template: {spec: {containers: [{name: c, command: [sh, -c, sleep 42]}]}}}")
    RUN(NODE("n", 1) SLEEPER);
    assert_near(METRIC(MAKESPAN), 42, 0);
    RUN(NODE("n", 1) SLEEPER, .settings = "{controllers: {work: {duration: 7}}, pods: {jobDuration: 9}}");
    assert_near(METRIC(MAKESPAN), 7, 0);
    RUN(NODE("n", 1) WORKLOAD("Job", "work", 1, ""), .settings = "{pods: {jobDuration: 9}, until: 60}");
    assert_near(METRIC(MAKESPAN), 9, 0);
    RUN(NODE("n", 1) WORKLOAD("Job", "work", 1, ""), .settings = "{until: 60}");
    assert_true(trial_warned(TRIAL, "nothing says how long the pods of the Job work run"));
}

static void cron_job_fires_within_the_window_by_its_policy(void **state)
{
    RUN(TWO_NODES CRON_JOB("*/10 * * * *", "15m", ""), .settings = "{until: 35m}");
    assert_arrivals("tick-", "600 1200 1800");
    RUN(TWO_NODES CRON_JOB("*/10 * * * *", "15m", ", concurrencyPolicy: Forbid"), .settings = "{until: 45m}");
    assert_arrivals("tick-", "600 1500.001 2400.002");
    RUN(TWO_NODES CRON_JOB("*/10 * * * *", "15m", ", concurrencyPolicy: Forbid, startingDeadlineSeconds: 60"),
        .settings = "{until: 35m}");
    assert_arrivals("tick-", "600 1800");
    RUN(TWO_NODES CRON_JOB("*/10 * * * *", "15m", ", concurrencyPolicy: Replace"), .settings = "{until: 35m}");
    assert_count("tick-", DELETED, 2);
    RUN(TWO_NODES CRON_JOB("* * * * *", "1s", ""), "time,name\n150,last\n");
    assert_arrivals("tick-", "60 120");
}

static void cron_schedules_read_as_kubernetes_reads_them(void **state)
{
    /* Time zero is Monday 1 January 2024. */
    static const struct {
        const char *cluster, *arrivals;
    } cases[] = {
        {CRON_JOB("@daily", "1", ""), "86400 172800 259200"},
        {CRON_JOB("30 2 * * TUE,wed", "1", ""), "95400 181800"},
        {CRON_JOB("0 0 3 * 2", "1", ""), "86400 172800"},
        {CRON_JOB("0 0 */2 * *", "1", ""), "172800"},
        {CRON_JOB("0 22/1 1 jan ?", "1", ""), "79200 82800"},
        {CRON_JOB("0 9 2 * *", "1", ", timeZone: Asia/Kolkata"), "99000"},
        {CRON_JOB("@every 30h", "1", ""), "108000 216000"},
        {CRON_JOB("0 0 30 2 *", "1", ""), ""},
        {CRON_JOB("@hourly", "1", ", suspend: true"), ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RUN(cases[i].cluster, .settings = "{until: 3d}");
        assert_arrivals("tick-", cases[i].arrivals);
    }
    assert_refused("bad schedule '61 * * * *'", CRON_JOB("61 * * * *", "1", ""));
    assert_refused("bad schedule", CRON_JOB("* * * *", "1", ""));
    assert_refused("jobDuration", NODE("a", 1), .settings = "{pods: {jobDuration: soon}}");
    assert_refused("unknown time zone 'Mars/Olympus'", CRON_JOB("@daily", "1", ", timeZone: Mars/Olympus"));
}

static void preemption_spares_the_pods_whose_budget_is_spent(void **state)
{
    RUN(NODE("a", 1) NODE("b", 1) WORKLOAD("Deployment", "free", 1, "") WORKLOAD("Deployment", "kept", 1, "")
            BUDGET("kept", "minAvailable: 1") BUDGET("free", "minAvailable: 0"),
        PREEMPTORS PREEMPTOR("10") PREEMPTOR("100") PREEMPTOR("200"));
    assert_count("free-", PREEMPTED, 3);
    assert_count("kept-", PREEMPTED, 0);
}

static void bad_events_and_settings_are_refused(void **state)
{
    static const struct {
        const char *settings, *message;
    } cases[] = {
        {EVENTS("{at: 1, scale: {workload: wbe, replicas: 1}}"), "unknown workload 'wbe'"},
        {EVENTS("{at: 1, scale: {workload: agent, replicas: 1}}"), "a DaemonSet cannot be scaled"},
        {EVENTS("{at: 1, scale: {workload: web}}"), "has no replicas"},
        {EVENTS("{fail: a}"), "has no at"},
        {EVENTS("{at: 1}"), "this event does nothing"},
        {EVENTS("{at: 1, fail: a, drain: b}"), "several things"},
        {EVENTS("{at: 1, fail: c}"), "unknown node 'c'"},
        {EVENTS("{at: 1, fail: {zone: east}}"), "no node has a zone"},
        {EVENTS("{at: 1, fail: {label: disk=ssd}}"), "this chooses no node"},
        {EVENTS("{at: 1, fail: {node: }}"), "this chooses no node"},
        {EVENTS("{at: 1, remove: a, for: 1h}"), "'for' does not go with remove"},
        {"{controllers: {web: {duration: 5}}}", "the Deployment web has no duration"},
        {"{failures: {random: {mtbf: 1d}}}", "has no repair"},
        {"{failures: {model: quick}}", "unknown model 'quick'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i].message,
                       TWO_NODES WORKLOAD("Deployment", "web", 1, "") WORKLOAD("DaemonSet", "agent", 1, ""),
                       .settings = cases[i].settings);
    assert_refused("replicas is past the limit of 1000000", WORKLOAD("Deployment", "web", 1, ", replicas: 2000000"));
    assert_refused("unknown key 'replica'", WORKLOAD("Deployment", "web", 1, ", replica: 2"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(deployment_names_its_pods_and_spreads_them),
        TRIAL_TEST(replica_set_replaces_a_victim_as_its_deletion_starts),
        TRIAL_TEST(pods_take_their_startup_time_before_their_work_counts),
        TRIAL_TEST(rolling_update_keeps_within_surge_and_unavailability),
        TRIAL_TEST(recreate_waits_until_the_old_pods_are_gone),
        TRIAL_TEST(roll_to_pods_that_do_not_fit_is_stuck_and_says_so),
        TRIAL_TEST(new_revision_spreads_apart_from_the_old_by_its_hash),
        TRIAL_TEST(scaling_down_takes_pending_pods_then_crowded_nodes),
        TRIAL_TEST(scaling_for_a_time_goes_back),
        TRIAL_TEST(load_multiplies_replicas_and_copies_jobs_but_not_daemons),
        TRIAL_TEST(stateful_set_goes_in_order_up_and_down),
        TRIAL_TEST(stateful_set_rolls_from_the_top_down_to_its_partition),
        TRIAL_TEST(stateful_pod_follows_its_claim_into_its_zone),
        TRIAL_TEST(daemon_set_covers_the_nodes_that_suit_it_after_waiting_pods),
        TRIAL_TEST(daemon_set_rolls_one_node_at_a_time_or_surges),
        TRIAL_TEST(job_keeps_its_parallelism_until_it_has_its_completions),
        TRIAL_TEST(job_backs_off_after_each_failure_and_gives_up),
        TRIAL_TEST(job_s_run_time_comes_from_the_best_source),
        TRIAL_TEST(cron_job_fires_within_the_window_by_its_policy),
        TRIAL_TEST(cron_schedules_read_as_kubernetes_reads_them),
        TRIAL_TEST(preemption_spares_the_pods_whose_budget_is_spent),
        TRIAL_TEST(bad_events_and_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
