/* FGD, its baselines, and the measure of fragmentation. */
#include "support/workloads.h"

#define GPU_NODE(name, cpu, gpus) NODE_WITH(name, "cpu: " #cpu ", memory: 100Gi, nvidia.com/gpu: " #gpus, "", "")
#define HEADER "time,name,cpu,gpu,node\n"

/* Of the last pod, which is called p. */
static const char *choice(struct trial *trial, const char *preset, const char *cluster, const char *rows)
{
    trial_run(trial,
              (struct trial_input){cluster, FORMAT(HEADER "%s", rows), .settings = FORMAT("{config: %s}", preset)});
    return trial_row(trial, "p", 1)->node;
}

static void fragmentation_is_what_a_typical_pod_could_not_use(void **state)
{
    /* The cards have 0.4 and 1 free. Half of the pods ask for 0.6 and can use one; the others ask for no GPU. */
    RUN(GPU_NODE("n", 8, 2), HEADER "0,p,1,0.6,\n0,q,1,,\n", .settings = "{until: 10}");
    assert_near(METRIC(GPU_FRAGMENTATION_FINAL), (0.5 * 0.4 + 0.5 * 1.4) / 2, 1e-12);
    /* With its CPUs gone, none of it is of use. */
    RUN(GPU_NODE("n", 2, 2), HEADER "0,p,1,0.6,\n0,q,1,,\n", .settings = "{until: 10}");
    assert_near(METRIC(GPU_FRAGMENTATION_FINAL), 1.4 / 2, 1e-12);
}

static void fgd_leaves_room_of_a_size_that_pods_ask_for(void **state)
{
    /* On a it would leave 0.1, which nobody can use. On b it leaves the 0.5 that most pods want. */
    const char *cluster = GPU_NODE("a", 8, 1) GPU_NODE("b", 8, 1);
    const char *rows = "0,x,1,0.5,a\n0,y,1,0.1,b\n1,p,1,0.4,\n2,,1,0.5,\n2,,1,0.5,\n2,,1,0.5,\n2,,1,0.5,\n";
    assert_string_equal(choice(TRIAL, "fgd", cluster, rows), "b");
    assert_string_equal(choice(TRIAL, "gpu-best-fit", cluster, rows), "a");
}

static void baselines_follow_their_rules(void **state)
{
    const char *cluster = GPU_NODE("shares", 64, 8) GPU_NODE("whole", 64, 8) GPU_NODE("empty", 64, 8);
    const char *rows = "0,x,1,0.5,shares\n0,y,40,4,whole\n1,p,16,0.5,\n";
    assert_string_equal(choice(TRIAL, "gpu-packing", cluster, rows), "shares");
    assert_string_equal(choice(TRIAL, "gpu-clustering", cluster, rows), "shares");
    assert_string_equal(choice(TRIAL, "gpu-dot-product", cluster, rows), "whole");
    assert_string_equal(choice(TRIAL, "gpu-best-fit", cluster, rows), "whole");
}

static void node_rank_breaks_every_tie_the_same_way(void **state)
{
    const char *cluster = NODE("a", 9) NODE("b", 9) NODE("c", 9) NODE("d", 9),
               *trace = "time,name,cpu,duration\n"
                        "0,p0,1,1\n2,p1,1,1\n4,p2,1,1\n6,p3,1,1\n8,p4,1,1\n10,p5,1,1\n12,p6,1,1\n14,p7,1,1\n";
    for (int is_ranked = 0; is_ranked < 2; is_ranked++) {
        RUN(cluster, trace, .settings = is_ranked ? "{tieBreak: node-rank}" : "{tieBreak: random}");
        bool all_on_one = true;
        FOR_EACH (row, TRIAL->rows)
            all_on_one &= strcmp(row->node, TRIAL->rows.items[0].node) == 0;
        assert_int_equal(all_on_one, is_ranked);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(fragmentation_is_what_a_typical_pod_could_not_use),
        TRIAL_TEST(fgd_leaves_room_of_a_size_that_pods_ask_for),
        TRIAL_TEST(baselines_follow_their_rules),
        TRIAL_TEST(node_rank_breaks_every_tie_the_same_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
