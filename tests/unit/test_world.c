/* The rules of the simulation: lives, failures, deletions, and when a run ends. */
#include "support/trial.h"

#define COLUMNS "time,event,name,cpu,duration,priority\n"

static void pod_waits_until_the_only_node_has_room(void **state)
{
    RUN(NODE("n", 1), COLUMNS "0,,a,700m,60\n10,,b,700m,5\n");
    assert_instance("a", 1, "n 0 0 60 completed");
    assert_instance("b", 1, "n 10 60 65 completed");
}

static void departures_and_joins_come_before_arrivals_of_the_same_instant(void **state)
{
    RUN(NODE("n", 1), COLUMNS "0,,a,1,10\n10,,b,1,,5\n20,,c,2,1\n20,node-join,big,2\n");
    assert_instance("b", 1, "n 10 10 - running");
    assert_instance("c", 1, "big 20 20 21 completed");
    assert_true(METRIC(PREEMPTIONS) == 0);
}

static void victim_holds_its_room_and_starts_over(void **state)
{
    RUN(NODE("n", 1), COLUMNS "0,,low,1,100\n10,,high,1,5,9\n");
    assert_instance("low", 1, "n 0 0 40 preempted");
    assert_instance("high", 1, "n 10 40 45 completed");
    assert_instance("low", 2, "n 40.001 45 145 completed");
}

static void victim_stays_away_if_the_scenario_says_so(void **state)
{
    RUN(NODE("n", 1), COLUMNS "0,,low,1,100\n10,,high,1,5,9\n", .settings = "{workload: {resubmit: false}}");
    assert_instance("low", 2, "none");
}

#define INSTANT "{failures: {model: instant}}"

static void instant_failure_loses_pods_and_recovery_takes_them_back(void **state)
{
    RUN(NODE("n", 1), COLUMNS "0,,a,1,100\n30,node-fail,n,,20\n", .settings = INSTANT);
    assert_instance("a", 1, "n 0 0 30 lost");
    assert_near(to_seconds(trial_row(TRIAL, "a", 2)->bound_us), 55, 5);
    assert_int_equal(trial_row(TRIAL, "a", 2)->outcome, OUTCOME_COMPLETED);
}

static void overlapping_failures_end_with_the_last(void **state)
{
    RUN(NODE("n", 2) NODE("tiny", 1), COLUMNS "0,node-fail,n,,100\n10,node-fail,n,,5\n20,,a,2,1\n",
        .settings = INSTANT);
    assert_instance("a", 1, "n 20 100 101 completed");
}

static void cordon_outlasts_a_failure(void **state)
{
    RUN(NODE("n", 2) NODE("tiny", 1), COLUMNS "0,node-cordon,n,,50\n1,node-fail,n\n2,node-recover,n\n3,,a,2,1\n");
    assert_instance("a", 1, "n 3 50 51 completed");
}

static void removed_node_can_join_again_at_another_size(void **state)
{
    RUN(NODE("n", 1) NODE("tiny", 0.1), COLUMNS "0,,a,1\n5,node-remove,n\n6,node-fail,n\n9,node-join,n,3\n10,,b,2\n",
        .settings = INSTANT);
    assert_instance("a", 1, "n 0 0 5 lost");
    assert_instance("a", 2, "n 5.001 9 - running");
    assert_instance("b", 1, "n 10 10 - running");
    assert_true(trial_warned(TRIAL, "the node n, which is not there"));
}

static void deletion_holds_a_placed_pods_room_and_drops_a_waiting_one(void **state)
{
    RUN(NODE("n", 1), COLUMNS "0,,a,1\n1,,b,1\n2,,c,1\n5,pod-delete,a\n6,pod-delete,b\n");
    assert_instance("a", 1, "n 0 0 35 deleted");
    assert_instance("b", 1, "- 1 - 6 deleted");
    assert_instance("c", 1, "n 2 35 - running");
}

static void deletion_of_a_pod_that_arrives_in_the_same_instant_follows_it(void **state)
{
    RUN(NODE("n", 1), COLUMNS "5,pod-delete,a\n5,,a,1\n");
    assert_instance("a", 1, "- 5 - 5 deleted");
}

static void deleted_victim_does_not_come_back(void **state)
{
    RUN(NODE("n", 1), COLUMNS "0,,low,1\n10,,high,1,5,9\n20,pod-delete,low\n");
    assert_instance("low", 1, "n 0 0 40 deleted");
    assert_instance("low", 2, "none");
}

static void service_ends_at_its_time_however_late_it_started(void **state)
{
    RUN(NODE("n", 1), "time,name,cpu,duration,end\n0,job,1,50,\n1,late,1,,60\n2,never,1,,20\n");
    assert_instance("late", 1, "n 1 50 60 completed");
    assert_instance("never", 1, "- 2 - 20 deleted");
}

static void pod_comes_after_those_that_it_names(void **state)
{
    RUN(NODE("n", 9),
        "time,name,cpu,duration,after\n0,c,1,1,a b\n0,a,1,10,\n5,b,1,20,\n40,d,1,1,a\n0,huge,99,1,\n0,e,1,1,huge\n");
    assert_instance("c", 1, "n 25 25 26 completed");
    assert_instance("d", 1, "n 40 40 41 completed");
    assert_instance("e", 1, "- 0 - - pending");
    assert_true(METRIC(PODS_NEVER_PLACED) == 2);
}

static void until_stops_the_clock(void **state)
{
    RUN(NODE("n", 1), COLUMNS "0,,a,1,100\n10,,b,1,1\n70,,c,1,1\n", .settings = "{until: 1m}");
    assert_instance("a", 1, "n 0 0 - running");
    assert_instance("b", 1, "- 10 - - pending");
    assert_instance("c", 1, "none");
}

static void pod_that_can_never_fit_does_not_keep_the_clock_going(void **state)
{
    RUN(NODE("n", 1), COLUMNS "0,,huge,5\n10,,a,1,5\n");
    assert_instance("huge", 1, "- 0 - - pending");
    assert_int_equal(vec_last(&TRIAL->results.samples).time_us, 15 * SECOND_US);
}

#define APART_FROM(app) \
    "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " \
    "kubernetes.io/hostname, labelSelector: {matchLabels: {app: " app "}}}]}}"

static void run_drains_through_the_five_minute_timer(void **state)
{
    RUN(NODE("n", 4) TEMPLATE("loner", "", REQUESTS("") ", " APART_FROM("web"))
            TEMPLATE("web", "app: web", REQUESTS("")),
        "time,name,template,duration\n0,loner,loner,10\n3,web,web,1\n");
    assert_instance("web", 1, "n 3 330 331 completed");
}

static void shares_of_a_gpu_stay_on_one_card(void **state)
{
    RUN(NODE_WITH("n", "cpu: 9, nvidia.com/gpu: 2", "", ""),
        "time,name,gpu,duration\n0,a,0.6,10\n1,b,0.6,20\n2,c,0.6,1\n3,d,0.4,30\n4,whole,1,1\n");
    assert_instance("c", 1, "n 2 10 11 completed");
    assert_instance("d", 1, "n 3 3 33 completed");
    assert_instance("whole", 1, "n 4 21 22 completed");
}

static void dumped_pods_stay_where_they_are(void **state)
{
    RUN(NODE("n", 2) NODE("m", 2) DUMPED_POD("here", "", "nodeName: n, " REQUESTS("cpu: 3"), "") DUMPED_POD(
        "done", "", "nodeName: m, " REQUESTS("cpu: 2"), "phase: Succeeded") POD("new", REQUESTS("cpu: 2")));
    assert_instance("here", 1, "n 0 0 - running");
    assert_instance("new", 1, "m 0 0 - running");
    assert_instance("done", 1, "none");
}

static void seeds_change_ties_and_nothing_else(void **state)
{
    int on_first = 0;
    for (int seed = 1; seed <= 200; seed++) {
        RUN(NODE("a", 4) NODE("b", 4) NODE("small", 1), COLUMNS "0,,p,1,1\n", .settings = FORMAT("{seed: %d}", seed));
        assert_string_not_equal(trial_row(TRIAL, "p", 1)->node, "small");
        on_first += *trial_row(TRIAL, "p", 1)->node == 'a';
    }
    assert_in_range(on_first, 75, 125);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(pod_waits_until_the_only_node_has_room),
        TRIAL_TEST(departures_and_joins_come_before_arrivals_of_the_same_instant),
        TRIAL_TEST(victim_holds_its_room_and_starts_over),
        TRIAL_TEST(victim_stays_away_if_the_scenario_says_so),
        TRIAL_TEST(instant_failure_loses_pods_and_recovery_takes_them_back),
        TRIAL_TEST(overlapping_failures_end_with_the_last),
        TRIAL_TEST(cordon_outlasts_a_failure),
        TRIAL_TEST(removed_node_can_join_again_at_another_size),
        TRIAL_TEST(deletion_holds_a_placed_pods_room_and_drops_a_waiting_one),
        TRIAL_TEST(deletion_of_a_pod_that_arrives_in_the_same_instant_follows_it),
        TRIAL_TEST(deleted_victim_does_not_come_back),
        TRIAL_TEST(service_ends_at_its_time_however_late_it_started),
        TRIAL_TEST(pod_comes_after_those_that_it_names),
        TRIAL_TEST(until_stops_the_clock),
        TRIAL_TEST(pod_that_can_never_fit_does_not_keep_the_clock_going),
        TRIAL_TEST(run_drains_through_the_five_minute_timer),
        TRIAL_TEST(shares_of_a_gpu_stay_on_one_card),
        TRIAL_TEST(dumped_pods_stay_where_they_are),
        TRIAL_TEST(seeds_change_ties_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
