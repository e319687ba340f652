/* LeastStranded's score. A node's stranded share is the sum of its free shares beyond the scarcest one. The raw score
 * is 10 times the fall in that sum, minus the scarcest free share that is left. The best node then gets 100, and the
 * others are placed between 0 and 99. */
#include "support/trial.h"

#define SIZED_NODE(name, sizes) NODE_WITH(name, sizes, "", "")
#define WITH_LEAST_STRANDED PROFILE("plugins: {score: {disabled: [{name: '*'}], enabled: [{name: LeastStranded}]}}")
#define assert_score(explanation, node, expected) \
    assert_int_equal(explained_score(explanation, node, "LeastStranded"), expected)

static void node_of_the_pods_shape_wins_and_the_tighter_of_two_such(void **state)
{
    LOAD(SIZED_NODE("tight", "cpu: 4, memory: 4Gi") SIZED_NODE("loose", "cpu: 8, memory: 8Gi")
             SIZED_NODE("skewed", "cpu: 4, memory: 8Gi"),
         .config = WITH_LEAST_STRANDED);
    const struct explanation *got = EXPLAIN(POD("p", REQUESTS("cpu: 2, memory: 2Gi")));
    assert_score(got, "tight", 100); /* 1/2 and 1/2 are left: -0.5. */
    assert_score(got, "skewed", 0);  /* 1/2 and 3/4 are left: 10 * -0.25 - 0.5 = -3. */
    assert_score(got, "loose", 89);  /* 3/4 and 3/4 are left: -0.75, and 99 * 2.25 / 2.5 = 89.1. */
}

static void pod_that_uses_up_what_was_stranded_wins(void **state)
{
    LOAD(SIZED_NODE("cpu-used", "cpu: 8, memory: 8Gi") SIZED_NODE("memory-used", "cpu: 8, memory: 8Gi")
             SIZED_NODE("empty", "cpu: 8, memory: 8Gi") POD("a", "nodeName: cpu-used, " REQUESTS("cpu: 4"))
                 POD("b", "nodeName: memory-used, " REQUESTS("memory: 4Gi")),
         .config = WITH_LEAST_STRANDED);
    const struct explanation *got = EXPLAIN(POD("p", REQUESTS("cpu: 1, memory: 3Gi")));
    assert_score(got, "cpu-used", 100);  /* From 4/8 to 2/8 stranded: 2.5 - 3/8 = 2.125. */
    assert_score(got, "memory-used", 9); /* From 4/8 to 6/8: -2.5 - 1/8 = -2.625, and 99 * 0.5 / 5.25 = 9.4. */
    assert_score(got, "empty", 0);       /* From 0 to 2/8: -2.5 - 5/8 = -3.125. */
}

static void gpus_count_only_on_a_node_that_has_them(void **state)
{
    LOAD(SIZED_NODE("plain", "cpu: 8, memory: 8Gi") SIZED_NODE("gpu", "cpu: 4, memory: 4Gi, nvidia.com/gpu: 1"),
         .config = WITH_LEAST_STRANDED);
    const struct explanation *got = EXPLAIN(POD("p", REQUESTS("cpu: 2, memory: 2Gi")));
    assert_score(got, "plain", 100); /* -0.75. */
    assert_score(got, "gpu", 0);     /* The tighter fit strands half of the GPU: -5 - 0.5. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(node_of_the_pods_shape_wins_and_the_tighter_of_two_such),
        TRIAL_TEST(pod_that_uses_up_what_was_stranded_wins),
        TRIAL_TEST(gpus_count_only_on_a_node_that_has_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
