/* ResourceQuota, CapacityScheduling, and the measures of fairness. */
#include "support/workloads.h"

#define HEADER "time,name,namespace,cpu,memory,duration,priority\n"
#define QUOTA(spec) OBJECT("ResourceQuota", "q", ", namespace: a", ", spec: {" spec "}")
#define ELASTIC(namespace, spec) OBJECT("ElasticQuota", "q", ", namespace: " namespace, ", spec: {" spec "}")
#define HALVES \
    NODE("n", 4) \
    ELASTIC("a", "min: {cpu: 2, memory: 9Gi}, max: {cpu: 3, memory: 9Gi}") ELASTIC("b", "min: {cpu: 2, memory: 9Gi}")
#define CAPACITY .settings = "{config: capacity-scheduling}"

static void quota_holds_a_pod_until_another_has_gone(void **state)
{
    RUN(NODE("n", 8) QUOTA("hard: {requests.cpu: 3}"),
        HEADER "0,p,a,2,,50\n1,q,a,2,,10\n2,small,a,1,,10\n3,other,b,4,,10\n");
    assert_instance("q", 1, "n 1 50 60 completed");
    assert_contains(trial_row(TRIAL, "q", 1)->wait_reason, "uota");
    assert_instance("small", 1, "n 2 2 12 completed");
    assert_instance("other", 1, "n 3 3 13 completed");
}

static void quota_counts_pending_pods_too(void **state)
{
    RUN(NODE("n", 1) QUOTA("hard: {pods: 1}"), HEADER "0,huge,a,9,,10\n1,p,a,1,,10\n");
    assert_int_equal(trial_row(TRIAL, "p", 1)->bound_us, -1);
}

static void quota_refuses_a_pod_that_omits_what_it_limits(void **state)
{
    RUN(NODE("n", 8) QUOTA("hard: {requests.memory: 1Gi}"), HEADER "0,p,a,1,,10\n");
    assert_int_equal(trial_row(TRIAL, "p", 1)->bound_us, -1);
    assert_true(trial_warned(TRIAL, "must specify"));
}

static void scopes_narrow_a_quota(void **state)
{
    RUN(NODE("n", 8) QUOTA("hard: {pods: 1}, scopes: [BestEffort]"),
        HEADER "0,p,a,,,50\n1,q,a,,,10\n2,sized,a,1,,10\n");
    assert_instance("q", 1, "n 1 50 60 completed");
    assert_instance("sized", 1, "n 2 2 12 completed");
}

static void elastic_quota_lends_up_to_its_max(void **state)
{
    RUN(HALVES, HEADER "0,a1,a,1,,50\n0,a2,a,1,,50\n0,a3,a,1,,50\n0,a4,a,1,,50\n", CAPACITY);
    assert_instance("a3", 1, "n 0 0 50 completed");
    assert_instance("a4", 1, "n 0 50 100 completed");
}

static void lender_takes_its_min_back_at_any_priority(void **state)
{
    RUN(HALVES, HEADER "0,a1,a,2,,,9\n0,a2,a,1,,,8\n10,b1,b,2,,,0\n", CAPACITY);
    assert_int_equal(trial_row(TRIAL, "b1", 1)->bound_us, 40 * SECOND_US);
    assert_count("a", PREEMPTED, 1);
    assert_int_equal(trial_row(TRIAL, "a2", 1)->outcome, OUTCOME_PREEMPTED);
}

static void borrower_takes_nothing_from_a_quota_within_its_min(void **state)
{
    RUN(HALVES, HEADER "0,b1,b,2,,,0\n0,a1,a,2,,,9\n10,a2,a,1,,,9\n", CAPACITY);
    assert_int_equal(trial_row(TRIAL, "a2", 1)->bound_us, -1);
    assert_count("b", PREEMPTED, 0);
}

static void jain_s_index_is_over_dominant_shares(void **state)
{
    /* a has 1/2 of the CPU, and b 1/4 of the memory: (3/4)^2 / (2 * 5/16). */
    RUN(NODE("n", 8), HEADER "0,p,a,4,1Gi\n0,q,b,1,25Gi\n", .settings = "{until: 100}");
    assert_near(METRIC(FAIRNESS), 0.9, 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(quota_holds_a_pod_until_another_has_gone),
        TRIAL_TEST(quota_counts_pending_pods_too),
        TRIAL_TEST(quota_refuses_a_pod_that_omits_what_it_limits),
        TRIAL_TEST(scopes_narrow_a_quota),
        TRIAL_TEST(elastic_quota_lends_up_to_its_max),
        TRIAL_TEST(lender_takes_its_min_back_at_any_priority),
        TRIAL_TEST(borrower_takes_nothing_from_a_quota_within_its_min),
        TRIAL_TEST(jain_s_index_is_over_dominant_shares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
