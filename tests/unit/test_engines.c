/* PODSIM_TEST_SEEDS=FIRST-LAST tries other scenarios. */
#include "support/random_scenario.h"

struct totals {
    double waits, preemptions, lost, evictions, scalings, gangs, deschedulings;
};

static void compare_on(struct trial *trial, uint32_t seed, struct trial_input input, struct totals *totals)
{
    trial_load(trial, input);
    assert_string_equal(trial->err.message, "");
    struct scenario scenario = *trial->scenario;
    scenario.engine = (struct engine_options){ENGINE_REFERENCE, KERNEL_PORTABLE};
    trial_play(trial, &scenario);
    g_autofree char *expected = trial_describe(trial);
    totals->waits += trial->results.metrics.values[METRIC_WAIT_P50] > 0;
    totals->preemptions += trial->results.metrics.values[METRIC_PREEMPTIONS] > 0;
    totals->lost += trial->results.metrics.values[METRIC_PODS_LOST] > 0;
    totals->evictions += trial->results.metrics.values[METRIC_EVICTIONS] > 0;
    totals->scalings +=
        trial->results.metrics.values[METRIC_NODES_ADDED] * trial->results.metrics.values[METRIC_NODES_REMOVED] > 0;
    totals->gangs += trial->results.metrics.values[METRIC_GANGS_COMPLETED] > 0;
    enum metric descheduled = metric_named("descheduler_evictions");
    totals->deschedulings += descheduled != METRIC_NONE && trial->results.metrics.values[descheduled] > 0;
    for (enum kernel kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        if (!kernel_is_supported(kernel))
            continue;
        scenario.engine = (struct engine_options){ENGINE_FAST, kernel};
        scenario.checks_invariants = kernel == KERNEL_PORTABLE;
        trial_play(trial, &scenario);
        g_autofree char *got = trial_describe(trial);
        assert_engines_agree(expected, got, seed);
    }
}

/* The seeds take turns among the versions. The settings are one map in flow style. */
static struct trial_input in_some_version(struct arena *arena, uint32_t seed, struct trial_input input)
{
    int minor = KUBERNETES_OLDEST + (int)(seed % (KUBERNETES_NEWEST - KUBERNETES_OLDEST + 1));
    assert_int_equal(input.settings[0], '{');
    input.settings = arena_format(arena, "{kubernetes: 1.%d, %s", minor, input.settings + 1);
    return input;
}

static void compare_engines(struct trial *trial, uint32_t seed, enum richness richness, struct totals *totals)
{
    struct arena arena = {0};
    compare_on(trial, seed, in_some_version(&arena, seed, random_scenario(&arena, seed, richness)), totals);
    arena_free(&arena);
}

static void compare_in_default_version(struct trial *trial, uint32_t seed, enum richness richness)
{
    struct arena arena = {0};
    compare_on(trial, seed, random_scenario(&arena, seed, richness), &(struct totals){0});
    arena_free(&arena);
}

/* Returns the first seed. */
static uint32_t choose_seeds(const char *usual, uint32_t *last)
{
    char *end = NULL;
    uint32_t first = (uint32_t)strtoul(g_getenv("PODSIM_TEST_SEEDS") ? g_getenv("PODSIM_TEST_SEEDS") : usual, &end, 10);
    *last = (uint32_t)strtoul(end + 1, NULL, 10);
    return first;
}

static void compare_many(struct trial *trial, enum richness richness)
{
    uint32_t last, first = choose_seeds(richness >= WITH_CONTROLLERS ? "1-60" : "1-250", &last);
    last = richness == CROWDED_CELL ? first + (last - first) / 25 : last;
    struct totals totals = {0};
    for (uint32_t seed = first; seed <= last; seed++)
        compare_engines(trial, seed, richness, &totals);
    /* The scenarios must be hard ones, or their agreeing would prove little. */
    uint32_t fifth = (last - first) / 5;
    assert_true((totals.waits >= fifth || richness == CROWDED_CELL) && totals.preemptions >= fifth &&
                totals.lost >= fifth);
    assert_true(richness < WITH_CONTROLLERS || totals.evictions >= fifth);
    assert_true(richness != WITH_AUTOSCALERS || totals.scalings >= fifth);
    assert_true(richness != WITH_POLICIES || (totals.gangs >= fifth && totals.deschedulings >= fifth));
}

static void engines_and_kernels_agree_on_resources(void **state)
{
    compare_many(TRIAL, RESOURCES_ONLY);
}

static void engines_and_kernels_agree_on_a_crowded_cell(void **state)
{
    compare_many(TRIAL, CROWDED_CELL);
}

static void engines_and_kernels_agree_with_every_plugin(void **state)
{
    compare_many(TRIAL, EVERY_PLUGIN);
}

static void engines_and_kernels_agree_with_controllers_and_failures(void **state)
{
    compare_many(TRIAL, WITH_CONTROLLERS);
}

static void engines_and_kernels_agree_with_autoscalers(void **state)
{
    compare_many(TRIAL, WITH_AUTOSCALERS);
}

static void engines_and_kernels_agree_under_every_policy(void **state)
{
    compare_many(TRIAL, WITH_POLICIES);
}

static void engines_and_kernels_agree_under_every_architecture(void **state)
{
    uint32_t last, first = choose_seeds("1-60", &last);
    struct totals totals = {0};
    for (uint32_t seed = first; seed <= last; seed++) {
        struct arena arena = {0};
        struct trial_input input = random_scenario(&arena, seed, RESOURCES_ONLY + seed % 5);
        if (!input.config || !strstr(input.config, "actions"))
            compare_on(TRIAL, seed, in_some_version(&arena, seed, random_architecture(&arena, seed, input)), &totals);
        arena_free(&arena);
    }
    assert_true(totals.waits >= (last - first) / 2.0 && totals.preemptions > 0);
}

static void engines_and_kernels_agree_with_devices(void **state)
{
    uint32_t last, first = choose_seeds("1-140", &last), with_device_waits = 0;
    struct totals totals = {0};
    for (uint32_t seed = first; seed <= last; seed++) {
        struct arena arena = {0};
        struct trial_input input = random_scenario_with_devices(&arena, seed, RESOURCES_ONLY + seed % 5);
        if (seed % 6 == 0 && !strstr(input.config, "actions"))
            input = random_architecture(&arena, seed, input);
        compare_on(TRIAL, seed, in_some_version(&arena, seed, input), &totals);
        g_autofree char *rows = trial_describe(TRIAL);
        with_device_waits += strstr(rows, "cannot allocate all claims") != NULL;
        arena_free(&arena);
    }
    uint32_t fifth = (last - first) / 5;
    assert_true(with_device_waits >= 2 * fifth && totals.waits >= fifth && totals.lost >= fifth);
    assert_true(totals.preemptions > 0 && totals.scalings > 0);
}

static void loop_of_preemptions_ends_with_a_warning_on_both_engines(void **state)
{
    static const struct {
        uint32_t seed;
        enum richness richness;
    } loops[] = {{247, EVERY_PLUGIN}, {6, WITH_CONTROLLERS}, {22, WITH_CONTROLLERS}};
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        compare_in_default_version(TRIAL, loops[i].seed, loops[i].richness);
        assert_true(trial_warned(TRIAL, "goes round in a loop"));
    }
}

/* Seeds beyond the usual ones that have shown a fault. */
static void engines_agree_in_rare_cases(void **state)
{
    compare_in_default_version(TRIAL, 200, WITH_AUTOSCALERS);      /* A node loses cards that are in use. */
    compare_in_default_version(TRIAL, 127, WITH_POLICIES);         /* A quota takes back from equals. */
    compare_engines(TRIAL, 51, EVERY_PLUGIN, &(struct totals){0}); /* A nominated pod fits, and serves its backoff. */
    struct arena arena = {0};
    struct trial_input unscored = random_scenario(&arena, 115, RESOURCES_ONLY); /* Where a walk among offers starts. */
    compare_on(TRIAL, 115, random_architecture(&arena, 115, unscored), &(struct totals){0});
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(engines_and_kernels_agree_on_resources),
        TRIAL_TEST(engines_and_kernels_agree_on_a_crowded_cell),
        TRIAL_TEST(engines_and_kernels_agree_with_every_plugin),
        TRIAL_TEST(engines_and_kernels_agree_with_controllers_and_failures),
        TRIAL_TEST(engines_and_kernels_agree_with_autoscalers),
        TRIAL_TEST(engines_and_kernels_agree_under_every_policy),
        TRIAL_TEST(engines_and_kernels_agree_under_every_architecture),
        TRIAL_TEST(engines_agree_in_rare_cases),
        TRIAL_TEST(engines_and_kernels_agree_with_devices),
        TRIAL_TEST(loop_of_preemptions_ends_with_a_warning_on_both_engines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
