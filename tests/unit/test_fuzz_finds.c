/* Each of these inputs once crashed podsim, or tripped a sanitizer. */
#include "fuzz/targets.h"
#include "support/trial.h"

static void no_find_crashes(void **state)
{
    g_autoptr(GDir) folder = g_dir_open(FINDS_FOLDER, 0, NULL);
    size_t count = 0;
    for (const char *name; (name = g_dir_read_name(folder)); count++) {
        g_autofree char *path = g_build_filename(FINDS_FOLDER, name, NULL), *text = NULL;
        assert_true(g_file_get_contents(path, &text, NULL, NULL));
        print_message("%s\n", name);
        (g_str_has_prefix(name, "value-")      ? fuzz_value
         : g_str_has_prefix(name, "selector-") ? fuzz_selector
                                               : fuzz_bundle)(text);
    }
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(no_find_crashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
