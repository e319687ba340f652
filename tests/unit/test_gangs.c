/* Gangs under the default scheduler, Coscheduling and Volcano's cycle. */
#include "support/workloads.h"

#define HEADER "time,name,group,min_members,cpu,duration,priority\n"
#define CROSSED HEADER "0,a1,a,,1,100\n1,b1,b,,1,100\n2,a2,a,,1,100\n3,b2,b,,1,100\n"
#define COSCHEDULING .settings = "{config: coscheduling}"
#define KUBE_BATCH .settings = "{config: kube-batch}"
#define VOLCANO .settings = "{config: volcano}"
#define QUEUE(name, spec) OBJECT("Queue", name, "", ", apiVersion: scheduling.volcano.sh/v1beta1, spec: {" spec "}")
#define GROUP(name, spec) OBJECT("PodGroup", name, "", ", apiVersion: scheduling.x-k8s.io/v1alpha1, spec: {" spec "}")
#define MEMBERS(group) TEMPLATE("member", "scheduling.x-k8s.io/pod-group: " group, REQUESTS("cpu: 1"))

static void run_time_starts_when_the_minimum_is_running(void **state)
{
    RUN(NODE("n", 4), HEADER "0,p,g,2,1,100\n30,q,g,2,1,100\n50,late,g,2,1,100\n");
    assert_instance("p", 1, "n 0 0 130 completed");
    assert_instance("q", 1, "n 30 30 130 completed");
    assert_instance("late", 1, "n 50 50 150 completed");
    assert_near(METRIC(GANG_WAIT_MEAN), 30, 0);
    assert_near(METRIC(GANG_COMPLETION_MEAN), 150, 0);
    assert_near(METRIC(GANGS_COMPLETED), 1, 0);
    assert_near(METRIC(CPU_HELD), 30.0 / (4 * 50), 1e-12);
}

static void gang_pauses_while_it_is_below_its_minimum(void **state)
{
    RUN(NODE("n", 2), HEADER "0,p,g,,1,100,1\n0,q,g,,1,100,0\n40,urgent,,,1,10,5\n");
    /* q gets its node back at 80, and starts over. p has 60 s left. */
    assert_instance("urgent", 1, "n 40 70 80 completed");
    assert_instance("p", 1, "n 0 0 140 completed");
    assert_instance("q", 2, "n 70.001 80 180 completed");
}

static void deadlock_is_reported_only_when_nothing_will_leave(void **state)
{
    RUN(NODE("n", 2), CROSSED);
    assert_near(METRIC(GANGS_DEADLOCKED), 2, 0);
    assert_near(METRIC(GANGS_NEVER_STARTED), 2, 0);
    assert_true(trial_warned(TRIAL, "default/a has 1 of 2, default/b has 1 of 2"));
    RUN(NODE("n", 3), CROSSED "0,other,,,1,1000\n", .settings = "{until: 500}");
    assert_near(METRIC(GANGS_DEADLOCKED), 0, 0);
}

static void gang_schedulers_run_one_gang_after_the_other(void **state)
{
    RUN(NODE("n", 2), CROSSED, COSCHEDULING);
    assert_instance("a1", 1, "n 0 2 102 completed");
    assert_instance("b1", 1, "n 1 102 202 completed");
    RUN(NODE("n", 2), CROSSED, VOLCANO);
    assert_instance("a1", 1, "n 0 2 102 completed");
    assert_instance("b1", 1, "n 1 102 202 completed");
    assert_near(METRIC(CPU_HELD), 0, 0);
}

static void gang_that_can_never_fit_blocks_nobody(void **state)
{
    for (const char *const *config = NAMES("coscheduling", "volcano", "kube-batch"); *config; config++) {
        RUN(NODE("n", 2), HEADER "0,a1,a,,1,9\n0,a2,a,,1,9\n0,a3,a,,1,9\n5,p,,,2,10\n",
            .settings = FORMAT("{config: %s}", *config));
        assert_instance("p", 1, "n 5 5 15 completed");
        assert_near(METRIC(GANGS_NEVER_STARTED), 1, 0);
    }
}

static void waiting_members_hold_their_nodes_until_the_timeout(void **state)
{
    /* With the last member unschedulable, half is missing: no more than the percentage, so the first one waits. */
    RUN(NODE("n", 2) GROUP("g", "minMember: 2, scheduleTimeoutSeconds: 20") MEMBERS("g"),
        "time,name,template,cpu,duration\n0,small,member,2,9\n0,huge,member,9,9\n5,p,,2,10\n",
        .settings = "{config: coscheduling, args: {Coscheduling: {podGroupRejectPercentage: 50}}}");
    assert_instance("p", 1, "n 5 20 30 completed");
}

static void missing_pod_group_is_never_placed_by_a_gang_scheduler(void **state)
{
    RUN(NODE("n", 2) MEMBERS("lost"), "time,name,template,duration\n0,p,member,9\n", COSCHEDULING);
    assert_int_equal(trial_row(TRIAL, "p", 1)->bound_us, -1);
    assert_true(trial_warned(TRIAL, "the PodGroup default/lost, which the input lacks"));
}

static void volcano_decides_on_whole_periods_and_by_priority(void **state)
{
    RUN(NODE("n", 1), HEADER "0.2,low,,,1,10,0\n0.4,high,,,1,10,5\n", VOLCANO);
    assert_instance("high", 1, "n 0.4 1 11 completed");
    assert_instance("low", 1, "n 0.2 11 21 completed");
}

static const char *flood(const char *header, const char *first, const char *second)
{
    g_autoptr(GString) rows = g_string_new(header);
    for (int i = 0; i < 24; i++)
        g_string_append_printf(rows, "0,%c%d,%s\n", i < 12 ? 'a' : 'b', i, i < 12 ? first : second);
    static char kept[1024];
    g_strlcpy(kept, rows->str, sizeof kept);
    return kept;
}

static void drf_gives_the_paper_s_example(void **state)
{
    RUN(NODE_WITH("n", "cpu: 9, memory: 18Gi", "", ""),
        flood("time,name,group,min_members,cpu,memory\n", "a,1,1,4Gi", "b,1,3,1Gi"), KUBE_BATCH);
    assert_int_equal(trial_most_at_once(TRIAL, "a"), 3);
    assert_int_equal(trial_most_at_once(TRIAL, "b"), 2);
}

static void queues_share_by_weight_within_their_caps(void **state)
{
    const char *trace = flood("time,name,queue,cpu\n", "a,1", "b,1");
    RUN(NODE("n", 12) QUEUE("a", "weight: 1") QUEUE("b", "weight: 3"), trace, KUBE_BATCH);
    assert_int_equal(trial_most_at_once(TRIAL, "a"), 3);
    assert_int_equal(trial_most_at_once(TRIAL, "b"), 9);
    RUN(NODE("n", 12) QUEUE("a", "weight: 1") QUEUE("b", "weight: 3, capability: {cpu: 4}"), trace, KUBE_BATCH);
    assert_int_equal(trial_most_at_once(TRIAL, "a"), 8);
    assert_int_equal(trial_most_at_once(TRIAL, "b"), 4);
}

static void enqueue_admits_no_more_than_the_overcommit_factor(void **state)
{
    /* Of 1.2 times 12 CPUs, the older queue's jobs are promised 12, although they deserve only 6. */
    RUN(NODE("n", 12), flood("time,name,queue,cpu\n", "a,1", "b,1"), VOLCANO);
    assert_int_equal(trial_most_at_once(TRIAL, "a"), 6);
    assert_int_equal(trial_most_at_once(TRIAL, "b"), 2);
    assert_contains(trial_row(TRIAL, "b23", 1)->wait_reason, "overcommitted");
}

#define TIERS(actions, plugins) "{actions: '" actions "', tiers: [{plugins: [" plugins "]}]}"

static void volcano_s_own_file_chooses_actions_and_plugins(void **state)
{
    const char *cluster = NODE("empty", 4) NODE("used", 4), *trace = "time,name,cpu,node\n0,old,2,used\n1,p,1,\n";
    RUN(cluster, trace, TIERS("allocate", "{name: gang}, {name: nodeorder}"));
    assert_string_equal(trial_row(TRIAL, "p", 1)->node, "empty");
    RUN(cluster, trace, TIERS("allocate", "{name: gang}, {name: binpack}"));
    assert_string_equal(trial_row(TRIAL, "p", 1)->node, "used");
    assert_refused("the action 'reclaim'", cluster, trace, TIERS("allocate, reclaim", "{name: gang}"));
    assert_refused("numa-aware", cluster, trace, TIERS("allocate", "{name: numa-aware}"));
}

static void load_copies_a_gang_whole(void **state)
{
    RUN(NODE("n", 100), CROSSED, .settings = "{workload: {load: 3}}");
    assert_near(METRIC(GANGS_SUBMITTED), 6, 0);
    assert_near(METRIC(GANGS_COMPLETED), 6, 0);
}

static void rows_of_a_gang_must_agree(void **state)
{
    assert_refused("a minimum of 1 here, and of 2", NODE("n", 2), HEADER "0,p,g,2,1,9\n0,q,g,1,1,9\n");
    assert_refused("group", NODE("n", 2), HEADER "0,p,,2,1,9\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(run_time_starts_when_the_minimum_is_running),
        TRIAL_TEST(gang_pauses_while_it_is_below_its_minimum),
        TRIAL_TEST(deadlock_is_reported_only_when_nothing_will_leave),
        TRIAL_TEST(gang_schedulers_run_one_gang_after_the_other),
        TRIAL_TEST(gang_that_can_never_fit_blocks_nobody),
        TRIAL_TEST(waiting_members_hold_their_nodes_until_the_timeout),
        TRIAL_TEST(missing_pod_group_is_never_placed_by_a_gang_scheduler),
        TRIAL_TEST(volcano_decides_on_whole_periods_and_by_priority),
        TRIAL_TEST(drf_gives_the_paper_s_example),
        TRIAL_TEST(queues_share_by_weight_within_their_caps),
        TRIAL_TEST(enqueue_admits_no_more_than_the_overcommit_factor),
        TRIAL_TEST(volcano_s_own_file_chooses_actions_and_plugins),
        TRIAL_TEST(load_copies_a_gang_whole),
        TRIAL_TEST(rows_of_a_gang_must_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
