/* The subset of CEL, on one device. */
#include "model/devices/selectors.h"
#include "support/trial.h"
#include "text/doc_reader.h"

#define GPU "device.attributes['d.io']"
#define MEMORY "device.capacity['d.io'].memory"

/* Returns "true", "false", "error: ..." or "refused: ...". The caller frees it. */
static char *outcome_of(const char *text)
{
    static const char device[] =
        "{attributes: {model: {string: NVIDIA A100}, index: {int: 2}, d.io/ecc: {bool: true}, driver: {version: "
        "1.10.0-rc.2}, other.io/root: {string: pci0}}, capacity: {memory: {value: 40Gi}}}";
    struct catalog *catalog = catalog_create();
    struct read_context in = {catalog, NULL, &(struct error){0}};
    const struct device_traits *traits =
        device_traits_read(&in, catalog_intern(catalog, "d.io"),
                           doc_read_text(device, (struct where){"device", 1}, &catalog->arena, in.err));
    assert_string_equal(in.err->message, "");
    const char *problem = NULL;
    const struct cel_expression *expression = cel_parse(&catalog->arena, text, &problem);
    struct cel_value value =
        expression ? cel_evaluate(expression, &traits->value, &catalog->arena) : (struct cel_value){0};
    char *outcome = problem                   ? g_strconcat("refused: ", problem, NULL)
                    : value.type == CEL_ERROR ? g_strconcat("error: ", value.text, NULL)
                                              : g_strdup(value.number ? "true" : "false");
    catalog_destroy(catalog);
    return outcome;
}

static void assert_outcome(const char *text, const char *expected)
{
    g_autofree char *outcome = outcome_of(text);
    if (strcmp(outcome, expected) != 0)
        fail_msg("%s gives '%s', and not '%s'", text, outcome, expected);
}

static void true_expressions_are_true_and_their_negations_false(void **state)
{
    const char *const *texts = NAMES(
        "device.driver == \"d.io\"", GPU ".ecc && " GPU "['index'] in [1, 2]",
        "device.attributes['other.io'].root == 'pci0'",
        "!has(device.attributes['absent.io'].root) && !('absent.io' in device.attributes) && 'ecc' in " GPU,
        "1 + 2 * 3 == 7 && -7 / 2 == -3 && -7 % 2 == -1 && 0x10 == 16 && 3 - 1 - 1 == 1", "true || false && false",
        "(false ? 1 : true ? 2 : 3) == 2", "'Z' < 'a' && 'a' + 'b' == 'ab' && size('h\\u00e9') == 2",
        "r'\\n' == '\\\\n' && '''a'b''' == \"a'b\" && '\\x41\\101' == 'AA' // a comment\n", GPU ".index != '2'",
        GPU ".model.lowerAscii().matches('[ah]100$') && !" GPU ".model.matches('^A100') && !'a\\n'.matches('a$')",
        GPU ".model.startsWith('NV') && " GPU ".model.endsWith('100') && " GPU ".model.contains(' A')",
        MEMORY " == quantity('40960Mi') && " MEMORY ".compareTo(quantity('43G')) == -1 && " MEMORY
               ".isGreaterThan(quantity('42G')) && quantity('2k').asInteger() == 2000",
        GPU ".driver.isGreaterThan(semver('1.9.3')) && " GPU ".driver.isLessThan(semver('1.10.0')) && " GPU
            ".driver.isLessThan(semver('1.10.0-rc.10')) && " GPU ".driver.minor() == 10",
        "semver('1.0.0-1').isLessThan(semver('1.0.0-a')) && semver('1.0.0-a').isLessThan(semver('1.0.0-a.1')) && "
        "semver('1.0.0+x') == semver('1.0.0') && !isSemver('1.0') && !isSemver('01.0.0')",
        "cel.bind(x, 1, cel.bind(x, x + 1, x == 2) && x == 1)", "cel.bind(unused, 1 / 0, true)",
        GPU ".?numa.orValue(7) == 7 && " GPU ".?index.orValue(7) == 2 && !" GPU "[?'numa'].hasValue()",
        "[1, 2].all(x, x > 0) && [1, 2].exists_one(x, x > 1) && " GPU ".exists(name, name == 'ecc') && [[1]][0] == [1]",
        GPU ".numa == 0 || true", "!(" GPU ".numa == 0 && false)", "[0, 1].exists(x, 1 / x == 1)");
    for (; *texts; texts++) {
        assert_outcome(*texts, "true");
        assert_outcome(FORMAT("!(%s)", *texts), "false");
    }
}

static void errors_surface_unless_an_operand_decides(void **state)
{
    assert_outcome(GPU ".numa == 0", "error: no such key: numa");
    assert_outcome("true && " GPU ".numa == 0", "error: no such key: numa");
    assert_outcome(GPU ".index < '3'", "error: no such overload");
    assert_outcome(GPU ".driver == '1.0.0'", "error: no such overload");
    assert_outcome(GPU ".index", "error: no such overload");
    assert_outcome("9223372036854775807 + 1 > 0", "error: integer overflow");
    assert_outcome("[1][1] == 1", "error: index out of bounds");
    assert_outcome("quantity('4GB') == " MEMORY, "error: '4GB' is not a quantity");
}

static void what_is_outside_the_subset_is_named(void **state)
{
    assert_outcome(GPU ".model.split(' ')[0] == 'a'", "refused: podsim does not know the function split()");
    assert_outcome("[1].map(x, x) == [1]", "refused: podsim does not know the function map()");
    assert_outcome("sets.contains([1], [1])", "refused: podsim does not know the name sets.contains");
    assert_outcome("1.5 > 1", "refused: podsim knows only signed integers, and not the number 1.5");
    assert_outcome("{'a': true}.a", "refused: podsim does not know map literals");
    assert_outcome("device.attribute['a'].b", "refused: a device has no field attribute");
    assert_outcome("device.driver = 'a'", "refused: an operator is missing before \"= 'a'\"");
    assert_outcome("device.driver == 'a", "refused: a string has no closing quote");
    assert_outcome("(true", "refused: ')' is missing at the end");
}

static void depth_and_cost_are_bounded(void **state)
{
    for (const char *const *piece = NAMES("(", "!", "[", "1+", "true?1:"); *piece; piece++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < 1000; i++)
            g_string_append(text, *piece);
        assert_outcome(text->str, "refused: it is nested more than 100 deep");
    }
    g_autoptr(GString) chain = g_string_new("true");
    g_autoptr(GString) doubling = g_string_new("size(s) > 0");
    for (int i = 0; i < 500; i++)
        g_string_prepend(chain, "false || ");
    for (int i = 0; i < 60; i++)
        g_string_append(g_string_prepend(doubling, i < 59 ? "cel.bind(s, s + s, " : "cel.bind(s, 'ab', "), ")");
    assert_outcome(chain->str, "true");
    assert_outcome(doubling->str, "error: operation cancelled: actual cost limit exceeded");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(true_expressions_are_true_and_their_negations_false),
        cmocka_unit_test(errors_surface_unless_an_operand_decides),
        cmocka_unit_test(what_is_outside_the_subset_is_named),
        cmocka_unit_test(depth_and_cost_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
