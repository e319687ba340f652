/* The networks of random rounds, solved by podsim and by GLPK. */
#include <glpk.h>

#include "architectures/flow/round.h"
#include "support/maker.h"
#include "world/world.h"

struct glpk_arc {
    double capacity, cost;
};

static double glpk_optimum(const struct network *network)
{
    glp_graph *graph = glp_create_graph(sizeof(double), sizeof(struct glpk_arc));
    glp_add_vertices(graph, (int)network->supplies.count);
    for (size_t i = 0; i < network->supplies.count; i++)
        *(double *)graph->v[i + 1]->data = network->supplies.items[i];
    FOR_EACH (arc, network->arcs)
        *(struct glpk_arc *)glp_add_arc(graph, arc->from + 1, arc->to + 1)->data =
            (struct glpk_arc){arc->capacity, (double)arc->cost};
    double optimum = 0;
    assert_int_equal(glp_mincost_okalg(graph, 0, -1, offsetof(struct glpk_arc, capacity),
                                       offsetof(struct glpk_arc, cost), &optimum, -1, -1),
                     0);
    glp_delete_graph(graph);
    return optimum;
}

static void add_nodes(struct maker *maker)
{
    for (int i = 0; i < maker->nodes; i++) {
        int cpu = 1 + below(maker, 8), memory = 2 + below(maker, 16), rack = below(maker, 3);
        ADD(NODE_WITH("n%d", "cpu: %d, memory: %dGi", ", podsim/rack: r%d", ""), i, i, rack, cpu, memory);
    }
}

/* The first few arrive before the round at 20 s, and the others wait for the one at 40 s. */
static void add_pods(struct maker *maker)
{
    ADD("name,time,cpu,memory,duration,input_nodes,input_size\n");
    for (int i = 0, early = below(maker, 8), count = early + 1 + below(maker, 25); i < count; i++) {
        ADD("p%d,%d,%s", i, i < early ? 1 : 21, PICK("500m", "1", "2"));
        ADD(",%s,1000,", PICK("1Gi", "3Gi"));
        for (int blocks = below(maker, 4); blocks; blocks--) {
            ADD("n%d", below(maker, maker->nodes));
            ADD("|n%d ", below(maker, maker->nodes));
        }
        ADD(",%s\n", PICK("1Gi", "8Gi", "50Gi"));
    }
}

static void load_random_round(struct trial *trial, uint32_t seed, const char *architecture)
{
    struct maker *maker = &(struct maker){g_rand_new_with_seed(seed), g_string_new(NULL)};
    maker->nodes = 2 + below(maker, 30);
    add_nodes(maker);
    g_autofree char *cluster = g_strdup(maker->out->str);
    g_string_truncate(maker->out, 0);
    add_pods(maker);
    trial_load(trial,
               (struct trial_input){
                   cluster, maker->out->str,
                   .settings = FORMAT("{architecture: %s, flow: {interval: 20s, migrate: true}}", architecture)});
    assert_string_equal(trial->err.message, "");
    g_string_free(maker->out, true);
    g_rand_free(maker->random_bits);
}

static void check_optima(struct trial *trial, const char *architecture)
{
    size_t pruned_rounds = 0;
    for (uint32_t seed = 1; seed <= 200; seed++) {
        load_random_round(trial, seed, architecture);
        struct world *world = world_create(trial->scenario, seed, NULL);
        world_start(world);
        while (world_now_us(world) < 21 * SECOND_US)
            assert_true(world_step(world));
        struct round pruned, whole;
        round_build(&pruned, world_scheduling(world), true);
        round_build(&whole, world_scheduling(world), false);
        pruned_rounds += pruned.network.arcs.count < whole.network.arcs.count;
        assert_near((double)network_solve(&pruned.network), glpk_optimum(&whole.network), 0);
        round_free(&pruned);
        round_free(&whole);
        world_destroy(world);
    }
    assert_true(pruned_rounds > 100);
}

static void pruned_poseidon_costs_glpk_s_optimum_of_the_whole_network(void **state)
{
    check_optima(TRIAL, "poseidon");
}

static void pruned_quincy_costs_glpk_s_optimum_of_the_whole_network(void **state)
{
    check_optima(TRIAL, "quincy");
}

#define RACKED(name, cpu, rack) NODE_WITH(name, "cpu: " #cpu ", memory: 100Gi", ", podsim/rack: " rack, "")
#define WITH_INPUT "name,time,cpu,duration,input_nodes,input_size\n"

static void pods_wait_for_the_next_round(void **state)
{
    RUN(NODE("n", 4), "name,time,cpu,duration\na,3,1,5\n",
        .settings = "{architecture: flow, decisionTime: {perJob: 2s}}");
    assert_instance("a", 1, "n 3 12 17 completed");
}

static void pod_that_an_optimal_flow_overfills_with_waits_for_a_later_round(void **state)
{
    RUN(RACKED("n", 4, "r"), "name,time,cpu,duration\nsmall,1,1,15\nsmall2,1,1,15\nlarge,1,3,15\n",
        .settings = "{architecture: quincy}");
    assert_instance("small2", 1, "n 1 1 16 completed");
    assert_instance("large", 1, "n 1 16 31 completed");
    assert_true(METRIC(CONFLICTS) > 0);
}

static void poseidon_levels_the_load(void **state)
{
    RUN(NODE("big", 12) NODE("small", 4), "name,time,cpu,duration,count\np,0,1,5,4\n",
        .settings = "{architecture: poseidon}");
    size_t on_small = 0;
    FOR_EACH (row, TRIAL->rows)
        on_small += strcmp(row->node, "small") == 0;
    assert_int_equal(on_small, 1);
}

static void quincy_leaves_a_node_to_the_pod_that_has_no_other(void **state)
{
    RUN(RACKED("x", 1, "r1") RACKED("y", 1, "r2"), WITH_INPUT "either,0,1,100,x|y,1Gi\nonly,0,1,100,x,1Gi\n",
        .settings = "{architecture: quincy}");
    assert_instance("either", 1, "y 0 0 100 completed");
    assert_instance("only", 1, "x 0 0 100 completed");
    assert_near(METRIC(DATA_LOCAL), 1, 0);
}

static void quincy_waits_for_a_node_until_reading_from_afar_is_cheaper(void **state)
{
    /* 10 GiB from another rack cost 20 units, as do 40 s of waiting. */
    RUN(RACKED("x", 1, "r1") RACKED("y", 1, "r2"), WITH_INPUT "first,0,1,100,x,10Gi\nsecond,1,1,100,x,10Gi\n",
        .settings = "{architecture: quincy}");
    assert_instance("second", 1, "y 1 41 191 completed");
}

static void quincy_moves_a_young_pod_to_its_data(void **state)
{
    RUN(RACKED("x", 1, "r1") RACKED("y", 1, "r2"), WITH_INPUT "first,0,1,45,x,10Gi\nsecond,1,1,100,x,10Gi\n",
        .settings = "{architecture: quincy, flow: {migrate: true}}");
    assert_int_equal(trial_row(TRIAL, "second", 1)->outcome, OUTCOME_PREEMPTED);
    assert_string_equal(trial_row(TRIAL, "second", 2)->node, "x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(pruned_poseidon_costs_glpk_s_optimum_of_the_whole_network),
        TRIAL_TEST(pruned_quincy_costs_glpk_s_optimum_of_the_whole_network),
        TRIAL_TEST(pods_wait_for_the_next_round),
        TRIAL_TEST(pod_that_an_optimal_flow_overfills_with_waits_for_a_later_round),
        TRIAL_TEST(poseidon_levels_the_load),
        TRIAL_TEST(quincy_leaves_a_node_to_the_pod_that_has_no_other),
        TRIAL_TEST(quincy_waits_for_a_node_until_reading_from_afar_is_cheaper),
        TRIAL_TEST(quincy_moves_a_young_pod_to_its_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
