/* The registry holds any number of plugins. Only a single profile has a limit. */
#include "plugins/registry.h"
#include "support/trial.h"

enum { EXTRA_PLUGINS = 100, DEFAULT_PLUGINS = 19 };

static int64_t score_seven(void *state, const struct cycle *cycle, const struct node *node)
{
    return 7;
}

/* Registers Extra0 to Extra99. */
static int register_extra_plugins(void **state)
{
    for (int i = 0; i < EXTRA_PLUGINS; i++) {
        struct plugin plugin = {g_strdup_printf("Extra%d", i), "", .points = AT(SCORE), .score = score_seven};
        plugin_register(g_memdup2(&plugin, sizeof plugin));
    }
    return 0;
}

/* Loads a profile with the default plugins and the last `count` extra ones. */
static void load_with_extra_plugins(void **state, int count)
{
    g_autoptr(GString) enabled = g_string_new(NULL);
    for (int i = EXTRA_PLUGINS - count; i < EXTRA_PLUGINS; i++)
        g_string_append_printf(enabled, "{name: Extra%d, weight: 2}, ", i);
    g_autofree char *config = g_strdup_printf(PROFILE("plugins: {score: {enabled: [%s]}}"), enabled->str);
    LOAD(NODE("a", 1) NODE("b", 1), .config = config);
}

static void registry_holds_more_plugins_than_a_profile_can(void **state)
{
    g_autofree const char **names = plugin_names();
    assert_string_equal(names[0], "SchedulingGates");
    assert_string_equal(names[g_strv_length((char **)names) - 1], "Extra99");
    load_with_extra_plugins(state, 1);
    assert_int_equal(explained_score(EXPLAIN(POD("p", REQUESTS("cpu: 1"))), "a", "Extra99"), 2 * 7);
}

static void profile_is_full_at_63_plugins(void **state)
{
    load_with_extra_plugins(state, 63 - DEFAULT_PLUGINS);
    assert_int_equal(explained_score(EXPLAIN(POD("p", REQUESTS("cpu: 1"))), "a", "Extra99"), 2 * 7);
    load_with_extra_plugins(state, 64 - DEFAULT_PLUGINS);
    assert_contains(TRIAL->err.message, "this profile is past the limit of 63 plugins");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(registry_holds_more_plugins_than_a_profile_can),
        TRIAL_TEST(profile_is_full_at_63_plugins),
    };
    return cmocka_run_group_tests(tests, register_extra_plugins, NULL);
}
