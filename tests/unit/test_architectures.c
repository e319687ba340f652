/* Decision time, and the shared-state, Mesos, YARN and flow architectures, on cases that can be worked out by hand. */
#include "build_options.h"
#include "support/trial.h"

#define PODS "name,time,cpu,duration,priority,namespace\n"
#define TWO_KINDS \
    "decisionTime: {perJob: 1s}, schedulers: [{name: slow, takes: {namespaces: [s]}, decisionTime: {perJob: 10s}}, " \
    "{name: fast}]"

static void job_takes_its_time_and_that_of_each_pod(void **state)
{
    RUN(NODE("n", 8), "name,time,cpu,duration,count\nj,0,1,10,3\nk,1,1,10,1\n",
        .settings = "{decisionTime: {perJob: 2s, perPod: 1s}}");
    assert_instance("j#2", 1, "n 0 5 15 completed");
    assert_instance("k", 1, "n 1 8 18 completed");
}

static void monolith_keeps_a_quick_job_behind_a_slow_one(void **state)
{
    RUN(NODE("n", 8), PODS "service,0,1,100,0,s\nbatch,1,1,5,0,b\nlast,100,1,1,0,b\n", .settings = "{" TWO_KINDS "}");
    assert_instance("batch", 1, "n 1 11 16 completed");
    assert_near(METRIC(SCHEDULER_BUSY), 0.11, 1e-9);
}

static void run_ends_though_retries_keep_the_scheduler_busy(void **state)
{
    g_autoptr(GString) trace = g_string_new("name,time,cpu,duration\n");
    for (int i = 0; i < 50; i++)
        g_string_append_printf(trace, "large-%d,0,9,10\n", i);
    g_string_append(trace, "last,0,1,10\n");
    const char *const kinds[] = {
        "monolithic",
        "shared-state",
        "borg",
        "mesos",
        "yarn",
#if HAVE_FLOW
        "poseidon",
        "quincy",
#endif
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        RUN(NODE("n", 8), trace->str, .settings = FORMAT("{architecture: %s, decisionTime: {perJob: 10m}}", kinds[i]));
        assert_near(METRIC(PODS_NEVER_PLACED), 50, 0);
    }
}

static void run_ends_though_scraps_of_offers_go_round(void **state)
{
    RUN(NULL,
        "name,time,cpu,duration\nstays,0,3,\ntoo,0,1,\ng0,0,1,78\ng1,0,2,5\ng2,0,2,88\ng3,0,1,92\ng4,0,2,57\n"
        "a,8,8,1\nc,11,8,1\nb,16,8,1\n",
        .settings = "{cluster: {pools: {p: {count: 2, cpu: 8}}}, architecture: mesos, mesos: {offers: all}, "
                    "schedulers: 4, decisionTime: {perJob: 7s}}");
    assert_near(METRIC(PODS_NEVER_PLACED), 3, 0);
}

static void shared_state_decides_side_by_side(void **state)
{
    RUN(NODE("n", 8), PODS "service,0,1,100,0,s\nbatch,1,1,50,0,b\n",
        .settings = "{architecture: shared-state, " TWO_KINDS "}");
    assert_instance("batch", 1, "n 1 2 52 completed");
    assert_instance("service", 1, "n 0 10 110 completed");
}

static void loser_of_a_conflict_tries_again(void **state)
{
    RUN(NODE("big", 3) NODE("small", 2), PODS "service,0,2,100,0,s\nbatch,1,2,50,0,b\nlast,40,1,1,0,b\n",
        .settings = "{architecture: shared-state, " TWO_KINDS "}");
    assert_instance("batch", 1, "big 1 2 52 completed");
    assert_instance("service", 1, "small 0 21 121 completed");
    assert_near(METRIC(CONFLICTS), 1 / 3.0, 1e-9);
}

static void versions_conflict_where_there_is_room_for_both(void **state)
{
    RUN(NODE("n", 8), PODS "service,0,1,100,0,s\nbatch,1,1,50,0,b\n",
        .settings = "{architecture: shared-state, sharedState: {conflicts: versions}, " TWO_KINDS "}");
    assert_instance("service", 1, "n 0 21 121 completed");
}

static size_t count_bound_at(const struct trial *trial, int64_t time_s)
{
    size_t count = 0;
    FOR_EACH (row, trial->rows)
        count += row->bound_us == time_s * SECOND_US;
    return count;
}

static void all_or_nothing_gives_up_the_pods_that_had_no_conflict(void **state)
{
    const char *trace = "name,time,cpu,duration,namespace,count\nservice,0,1,100,s,2\nbatch,1,1,9500ms,b,1\n";
    RUN(NODE("n", 2), trace, .settings = "{architecture: shared-state, " TWO_KINDS "}");
    assert_int_equal(count_bound_at(TRIAL, 10), 1);
    RUN(NODE("n", 2), trace,
        .settings = "{architecture: shared-state, sharedState: {commit: all-or-nothing}, " TWO_KINDS "}");
    assert_int_equal(count_bound_at(TRIAL, 10), 0);
}

static void offer_is_locked_while_its_framework_decides(void **state)
{
    RUN(NODE("n", 8), PODS "service,0,1,100,0,s\nbatch,1,1,5,0,b\nlast,100,1,1,0,b\n",
        .settings = "{architecture: two-level, " TWO_KINDS "}");
    assert_instance("service", 1, "n 0 10 110 completed");
    assert_instance("batch", 1, "n 1 11 16 completed");
    assert_near(METRIC(CPU_LOCKED), (8 * 10 + 7 * 1) / 800.0, 1e-9);
}

static void offer_goes_to_the_framework_with_the_least_dominant_share(void **state)
{
    const char *trace = PODS "a1,0,2,100,0,a\nb1,1,1,100,0,b\na2,5,1,100,0,a\nb2,5,1,100,0,b\n";
    RUN(NODE("n", 4), trace,
        .settings = "{architecture: mesos, mesos: {refuseFor: 0}, schedulers: [{name: a, takes: {namespaces: [a]}}, "
                    "{name: b}]}");
    assert_instance("b2", 1, "n 5 5 105 completed");
    RUN(NODE("n", 4), trace,
        .settings = "{architecture: mesos, mesos: {refuseFor: 0}, schedulers: [{name: a, takes: {namespaces: [a]}, "
                    "weight: 3}, {name: b}]}");
    assert_instance("a2", 1, "n 5 5 105 completed");
}

static void declined_offer_is_not_repeated_for_a_while(void **state)
{
    RUN(NODE("n", 4), PODS "first,0,1,100,0,a\nsecond,1,1,100,0,a\n", .settings = "{architecture: mesos}");
    assert_instance("second", 1, "n 1 5 105 completed");
}

static void hoarder_keeps_offers_until_its_job_fits(void **state)
{
    const char *trace = "name,time,cpu,duration,namespace,count\nold,0,1,20,b,1\nwide,6,1,10,a,2\nlate,8,1,50,b,1\n";
    RUN(NODE("n", 2), trace,
        .settings = "{architecture: mesos, schedulers: [{name: a, takes: {namespaces: [a]}, hoard: true}, {name: b}]}");
    assert_int_equal(count_bound_at(TRIAL, 6), 0);
    assert_true(trial_row(TRIAL, "late", 1)->bound_us >= 20 * SECOND_US);
}

#define MEMORY_PODS "name,time,memory,duration,namespace,count\n"

static size_t count_started(const struct trial *trial, char initial, int64_t before_s)
{
    size_t count = 0;
    FOR_EACH (row, trial->rows)
        count += row->name[0] == initial && row->bound_us >= 0 && row->bound_us < before_s * SECOND_US;
    return count;
}

static void queues_share_by_their_guarantees_up_to_their_maximums(void **state)
{
    const char *settings = "{architecture: yarn, schedulers: [{name: a, takes: {namespaces: [a]}, guaranteed: 0.7}, "
                           "{name: b, max: 0.5}]}";
    RUN(NODE("n", 4), MEMORY_PODS "a,0,10Gi,100,a,10\nb,0,10Gi,100,b,10\n", .settings = settings);
    assert_int_equal(count_started(TRIAL, 'a', 100), 7);
    assert_int_equal(count_started(TRIAL, 'b', 100), 3);
    RUN(NODE("n", 4), MEMORY_PODS "b,0,10Gi,100,b,10\n", .settings = settings);
    assert_int_equal(count_started(TRIAL, 'b', 100), 5);
    /* One grant away from any data for each heartbeat. */
    assert_int_equal(count_started(TRIAL, 'b', 3), 3);
}

#define RACKS \
    ZONED_NODE("x", 1, "r1") ZONED_NODE("near", 1, "r1") ZONED_NODE("far", 1, "r2") ZONED_NODE("other", 1, "r2")

static void yarn_passes_up_heartbeats_for_a_node_with_the_data(void **state)
{
    for (int seed = 1; seed <= 10; seed++) {
        RUN(RACKS, "name,time,cpu,duration,input_nodes\np,0,1,100,x\n",
            .settings = FORMAT("{architecture: yarn, yarn: {rackDelay: 40}, seed: %d}", seed));
        assert_string_equal(trial_row(TRIAL, "p", 1)->node, "x");
    }
}

static void pod_runs_longer_away_from_its_input(void **state)
{
    RUN(RACKS, "name,time,cpu,duration,input_nodes\na,0,1,100,x\nb,0,1,100,x\nc,0,1,100,x\n",
        .settings = "{config: data-locality, locality: {remoteSlowdown: 3}}");
    assert_instance("a", 1, "x 0 0 100 completed");
    assert_instance("b", 1, "near 0 0 125 completed");
    assert_int_equal(trial_row(TRIAL, "c", 1)->ended_us, 300 * SECOND_US);
    assert_near(METRIC(DATA_LOCAL), 1 / 3.0, 1e-9);
}

static void borg_takes_users_in_turn(void **state)
{
    RUN(NODE("n", 2), PODS "a1,0,1,10,0,a\na2,0,1,10,0,a\nb1,0,1,10,0,b\n", .settings = "{architecture: borg}");
    assert_instance("b1", 1, "n 0 0 10 completed");
    assert_instance("a2", 1, "n 0 10 20 completed");
}

static void borg_s_production_preempts_all_but_production(void **state)
{
    RUN(NODE("n", 1), PODS "old,0,1,100,120,a\nnew,1,1,10,200,a\n", .settings = "{architecture: borg}");
    assert_instance("old", 1, "n 0 0 100 completed");
    RUN(NODE("n", 1), PODS "old,0,1,100,8,a\nnew,1,1,10,200,a\n", .settings = "{architecture: borg}");
    assert_int_equal(trial_row(TRIAL, "old", 1)->outcome, OUTCOME_PREEMPTED);
}

static void pod_that_no_scheduler_takes_is_reported(void **state)
{
    RUN(NODE("n", 1), PODS "p,0,1,10,0,b\n", .settings = "{schedulers: [{name: a, takes: {namespaces: [a]}}]}");
    assert_true(trial_warned(TRIAL, "none of the 'schedulers' takes pod b/p"));
}

static void impossible_settings_are_refused(void **state)
{
    assert_refused("Volcano has a cycle of its own", NODE("n", 1),
                   .settings = "{architecture: mesos, config: volcano}");
    assert_refused("add up to 1.2", NODE("n", 1), .settings = "{schedulers: [{name: q, count: 2, guaranteed: 0.6}]}");
    assert_refused("already a scheduler called q", NODE("n", 1), .settings = "{schedulers: [{name: q}, {name: q}]}");
    assert_refused("below the limit of 0.001 s", NODE("n", 1), .settings = "{architecture: yarn, yarn: {interval: 0}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(job_takes_its_time_and_that_of_each_pod),
        TRIAL_TEST(monolith_keeps_a_quick_job_behind_a_slow_one),
        TRIAL_TEST(run_ends_though_retries_keep_the_scheduler_busy),
        TRIAL_TEST(run_ends_though_scraps_of_offers_go_round),
        TRIAL_TEST(shared_state_decides_side_by_side),
        TRIAL_TEST(loser_of_a_conflict_tries_again),
        TRIAL_TEST(versions_conflict_where_there_is_room_for_both),
        TRIAL_TEST(all_or_nothing_gives_up_the_pods_that_had_no_conflict),
        TRIAL_TEST(offer_is_locked_while_its_framework_decides),
        TRIAL_TEST(offer_goes_to_the_framework_with_the_least_dominant_share),
        TRIAL_TEST(declined_offer_is_not_repeated_for_a_while),
        TRIAL_TEST(hoarder_keeps_offers_until_its_job_fits),
        TRIAL_TEST(queues_share_by_their_guarantees_up_to_their_maximums),
        TRIAL_TEST(yarn_passes_up_heartbeats_for_a_node_with_the_data),
        TRIAL_TEST(pod_runs_longer_away_from_its_input),
        TRIAL_TEST(borg_takes_users_in_turn),
        TRIAL_TEST(borg_s_production_preempts_all_but_production),
        TRIAL_TEST(pod_that_no_scheduler_takes_is_reported),
        TRIAL_TEST(impossible_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
