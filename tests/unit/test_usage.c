/* What pods really use, and the scores that go by it. */
#include "plugins/load/forecast.h"
#include "support/workloads.h"

#define HEADER "time,name,cpu,memory,cpu_usage,memory_usage,node\n"

static void column_gives_usage_apart_from_requests(void **state)
{
    RUN(NODE("a", 4) NODE("b", 4), HEADER "0,p,2,10Gi,500m,40Gi,a\n50,q,1,10Gi,4,,a\n", .settings = "{until: 100}");
    /* From 50 s on a is overloaded, and gives no more than it has. */
    assert_near(METRIC(CPU_USAGE), (0.5 + 4) / 2 / 8, 1e-12);
    assert_near(METRIC(MEMORY_USAGE), 45.0 / 200, 1e-12);
    assert_near(METRIC(OVERLOAD_SHARE), 0.25, 1e-12);
    assert_near(METRIC(OVERLOAD_HOURS), 50.0 / 3600, 1e-12);
}

static void usage_is_unknown_unless_it_is_given(void **state)
{
    RUN(NODE("a", 4), "time,cpu\n0,1\n", .settings = "{until: 100}");
    assert_true(isnan(METRIC(CPU_USAGE)));
}

static void limit_caps_usage(void **state)
{
    RUN(NODE("a", 4) POD("p", "containers: [{name: c, resources: {requests: {cpu: 1}, limits: {cpu: 2}}}]"),
        .settings = "{until: 100, usage: {pods: {cpu: 3}}}");
    assert_near(METRIC(CPU_USAGE), 0.5, 1e-12);
}

static void distributions_have_their_mean(void **state)
{
    for (const char *const *share = NAMES("mean: 0.5, sd: 0.3", "distribution: normal, mean: 0.5, sd: 0.1",
                                          "distribution: uniform, min: 0.2, max: 0.8");
         *share; share++) {
        RUN(WORKLOAD("Deployment", "web", 1, ", replicas: 4000"),
            .settings = FORMAT("{until: 10, cluster: {pools: {p: {count: 80, cpu: 100, memory: 1Ti}}}, "
                               "usage: {pods: {cpu: {%s}}}}",
                               *share));
        assert_near(METRIC(CPU_USAGE) / METRIC(CPU_ALLOCATION), 0.5, 0.015);
    }
}

static void series_multiplies_and_repeats(void **state)
{
    RUN(NODE("a", 4), "time,cpu\n0,2\n", .demand = "time,cpu\n0,1\n1h,0.5\n",
        .settings = "{until: 3h, usage: {pods: {cpu: 0.5, series: demand.csv, repeat: 2h}}}");
    assert_near(METRIC(CPU_USAGE), (1 + 0.5 + 1) / 3 / 4, 1e-12);
    assert_refused("takes no pod", NODE("a", 4), "time,cpu\n0,2\n", .settings = "{usage: {pods: {workload: wbe}}}");
}

static void target_load_packs_up_to_the_target_and_then_spreads(void **state)
{
    /* The pod is taken to use 1.5 CPUs, which brings the nodes to 15%, 35% and 45%. */
    RUN(NODE("idle", 10) NODE("warm", 10) NODE("hot", 10),
        HEADER "0,w,8,,2,,warm\n0,h,1,,3,,hot\n300,p,1,,,,\n301,q,1,,,,\n",
        .settings = "{config: target-load-packing}");
    assert_string_equal(trial_row(TRIAL, "p", 1)->node, "warm");
    /* p is too new to have been measured, but counts. */
    assert_string_equal(trial_row(TRIAL, "q", 1)->node, "idle");
}

static double wave(int64_t time_us)
{
    return 1 + 0.5 * sin(2 * M_PI * (double)time_us / (double)DAY_US + 1);
}

static void forecast_learns_a_daily_curve_from_the_past_alone(void **state)
{
    struct forecast_shape shape = {DAY_US, 7 * DAY_US, 3};
    struct forecast forecast = {0};
    double values[24];
    for (int64_t time_us = 0; time_us < 2 * DAY_US; time_us += MINUTE_US) {
        forecast_observe(&forecast, &shape, time_us, wave(time_us));
        if (time_us != HOUR_US)
            continue;
        /* Of hours that it has not yet seen, it expects the highest value so far. */
        forecast_predict(&forecast, &shape, 12 * HOUR_US, HOUR_US, 1, values);
        assert_near(values[0], wave(HOUR_US), 1e-12);
    }
    forecast_predict(&forecast, &shape, 2 * DAY_US, HOUR_US, COUNT_OF(values), values);
    for (int64_t hour = 0; hour < 24; hour++)
        assert_near(values[hour], wave(hour * HOUR_US), 1e-3);
}

static void placements_do_not_depend_on_later_usage(void **state)
{
    g_autoptr(GString) trace = g_string_new("time,name,namespace,cpu\n");
    for (int i = 0; i < 40; i++)
        g_string_append_printf(trace, "%dh,p%d,%c,1\n", i, i, "ab"[i % 2]);
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    for (int later = 0; later < 2; later++) {
        RUN(NULL, trace->str, .demand = FORMAT("time,cpu\n0,1\n12h,2\n30h,%d\n", later ? 4 : 0),
            .settings = "{config: predicted-load-packing, cluster: {pools: {p: {count: 12, cpu: 16, memory: 1Ti}}}, "
                        "usage: {pods: {namespace: a, series: demand.csv}}}");
        for (int i = 0; i < 40; i++)
            g_string_append(later ? second : first, trial_row(TRIAL, FORMAT("p%d", i), 1)->node);
    }
    assert_memory_equal(first->str, second->str, 30 * strlen("p-0001"));
    assert_string_not_equal(first->str, second->str);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(column_gives_usage_apart_from_requests),
        TRIAL_TEST(usage_is_unknown_unless_it_is_given),
        TRIAL_TEST(limit_caps_usage),
        TRIAL_TEST(distributions_have_their_mean),
        TRIAL_TEST(series_multiplies_and_repeats),
        TRIAL_TEST(target_load_packs_up_to_the_target_and_then_spreads),
        TRIAL_TEST(forecast_learns_a_daily_curve_from_the_past_alone),
        TRIAL_TEST(placements_do_not_depend_on_later_usage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
