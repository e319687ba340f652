/* The operators and functions of the subset. They follow CEL's language definition, and Kubernetes' libraries for
 * quantities and versions in k8s.io/apiserver/pkg/cel/library. */
#include "model/cel/semver.h"
#include "model/cel/tree.h"
#include "model/quantity.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

static struct cel_value integer(int64_t number)
{
    return (struct cel_value){CEL_INT, .number = number};
}

static struct cel_value string(const char *text)
{
    return (struct cel_value){CEL_STRING, .text = text};
}

const struct cel_value *cel_find(const struct cel_value *map, const char *key)
{
    FOR_EACH (item, map->items)
        if (strcmp(item->key, key) == 0)
            return item;
    return NULL;
}

/* Both values are scalars of one type. */
static int order_of(const struct cel_value *a, const struct cel_value *b)
{
    if (a->type == CEL_VERSION)
        return semver_compare(a->text, b->text);
    int order = a->type == CEL_STRING ? strcmp(a->text, b->text) : COMPARE(a->number, b->number);
    return COMPARE(order, 0);
}

/* `variant` has the orders for which the result is true. Without any, the result is the order itself. */
static struct cel_value compare(struct cel_run *run, const struct cel_value *operands, int variant)
{
    int order = order_of(&operands[0], &operands[1]);
    return variant ? cel_bool(variant >> (order + 1) & 1) : integer(order);
}

static bool are_equal(struct cel_run *run, const struct cel_value *a, const struct cel_value *b)
{
    if (a->type != b->type || a->items.count != b->items.count || ++run->cost > CEL_COST_LIMIT)
        return false;
    for (size_t i = 0; i < a->items.count; i++) {
        const struct cel_value *other = a->type == CEL_MAP ? cel_find(b, a->items.items[i].key) : &b->items.items[i];
        if (!other || !are_equal(run, &a->items.items[i], other))
            return false;
    }
    return a->type >= CEL_LIST || !order_of(a, b);
}

/* Values of different types are unequal, except that a quantity or a version refuses the comparison. Even then, they
 * count as different for `!=`. */
static struct cel_value equals(struct cel_run *run, const struct cel_value *operands, int variant)
{
    if (variant && operands[0].type != operands[1].type &&
        (operands[0].type == CEL_QUANTITY || operands[0].type == CEL_VERSION))
        return CEL_NO_OVERLOAD;
    return cel_bool(are_equal(run, &operands[0], &operands[1]) == variant);
}

static struct cel_value is_in(struct cel_run *run, const struct cel_value *operands, int variant)
{
    if (operands[1].type == CEL_MAP)
        return cel_bool(operands[0].type == CEL_STRING && cel_find(&operands[1], operands[0].text));
    FOR_EACH (item, operands[1].items)
        if (are_equal(run, &operands[0], item))
            return cel_bool(true);
    return cel_bool(false);
}

static struct cel_value negate(struct cel_run *run, const struct cel_value *operands, int variant)
{
    if (operands[0].type == CEL_BOOL)
        return cel_bool(!operands[0].number);
    return operands[0].number == INT64_MIN ? cel_error("integer overflow") : integer(-operands[0].number);
}

static struct cel_value calculate(struct cel_run *run, const struct cel_value *operands, int variant)
{
    if (operands[0].type == CEL_STRING)
        return string(arena_format(run->scratch, "%s%s", operands[0].text, operands[1].text));
    __int128_t a = operands[0].number, b = operands[1].number;
    __int128_t result = variant == '+' ? a + b : variant == '-' ? a - b : a * b;
    if (variant == '/' || variant == '%') {
        if (!b)
            return cel_error(variant == '/' ? "division by zero" : "modulus by zero");
        result = variant == '/' ? a / b : a % b;
    }
    return result < INT64_MIN || result > INT64_MAX ? cel_error("integer overflow")
                                                    : (struct cel_value){operands[0].type, .number = (int64_t)result};
}

enum { LOOK_UP, LOOK_UP_OPTIONAL, LOOK_FOR };

/* A step into an optional gives an optional. */
static struct cel_value look_up(struct cel_run *run, const struct cel_value *operands, int variant)
{
    static const struct cel_value empty_map = {CEL_MAP};
    const struct cel_value *from = &operands[0], *key = &operands[1], *found = NULL;
    bool is_optional = variant == LOOK_UP_OPTIONAL || from->type == CEL_OPTIONAL;
    if (from->type == CEL_OPTIONAL)
        from = from->items.count ? from->items.items : &empty_map;
    if (from->type == CEL_MAP && key->type == CEL_STRING) {
        found = cel_find(from, key->text);
        found = !found && from->has_default ? &empty_map : found;
    } else if (from->type == CEL_LIST && key->type == CEL_INT) {
        found = (uint64_t)key->number < from->items.count ? &from->items.items[key->number] : NULL;
    } else {
        return CEL_NO_OVERLOAD;
    }
    if (variant == LOOK_FOR)
        return cel_bool(found);
    if (is_optional)
        return (struct cel_value){CEL_OPTIONAL, .items = {found, found != NULL}};
    if (found)
        return *found;
    return cel_error(key->text ? arena_format(run->scratch, "no such key: %s", key->text) : "index out of bounds");
}

static struct cel_value has_value(struct cel_run *run, const struct cel_value *operands, int variant)
{
    return cel_bool(operands[0].items.count);
}

/* `variant` says whether there is a fallback. */
static struct cel_value unwrap(struct cel_run *run, const struct cel_value *operands, int variant)
{
    if (operands[0].items.count)
        return operands[0].items.items[0];
    return variant ? operands[1] : cel_error("optional.none() dereference");
}

static struct cel_value size_of(struct cel_run *run, const struct cel_value *operands, int variant)
{
    size_t size = operands[0].items.count;
    for (const char *at = operands[0].text; at && *at; at++)
        size += (*at & 0xc0) != 0x80; /* Each character has one byte that does not continue another. */
    return integer((int64_t)size);
}

enum { ANYWHERE, AT_START, AT_END };

static struct cel_value has_text(struct cel_run *run, const struct cel_value *operands, int variant)
{
    const char *text = operands[0].text, *part = operands[1].text;
    return cel_bool(variant == AT_START ? g_str_has_prefix(text, part)
                    : variant == AT_END ? g_str_has_suffix(text, part)
                                        : strstr(text, part) != NULL);
}

static struct cel_value change_case(struct cel_run *run, const struct cel_value *operands, int variant)
{
    char *text = arena_text(run->scratch, operands[0].text, strlen(operands[0].text));
    for (char *at = text; *at; at++)
        *at = (variant ? g_ascii_toupper : g_ascii_tolower)(*at);
    return string(text);
}

/* PCRE2 accepts what RE2 does. It backtracks, so its steps are limited. */
static struct cel_value matches(struct cel_run *run, const struct cel_value *operands, int variant)
{
    enum { COST = 1000 };
    run->cost += COST;
    g_autoptr(GError) error = NULL;
    g_autoptr(GRegex) regex = g_regex_new(arena_format(run->scratch, "(*LIMIT_MATCH=100000)%s", operands[1].text),
                                          G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    if (!regex)
        return cel_error(arena_format(run->scratch, "error parsing regexp: %s", operands[1].text));
    bool is_match = g_regex_match_full(regex, operands[0].text, -1, 0, 0, NULL, &error);
    return error ? cel_error("the regular expression takes too many steps") : cel_bool(is_match);
}

/* For these two, `variant` asks only whether the text is valid. */
static struct cel_value to_quantity(struct cel_run *run, const struct cel_value *operands, int variant)
{
    struct error err = {0};
    int64_t milli = quantity_read_milli(operands[0].text, "quantity", (struct where){"CEL", 0}, &err);
    if (variant)
        return cel_bool(!failed(&err));
    return failed(&err) ? cel_error(arena_format(run->scratch, "'%s' is not a quantity", operands[0].text))
                        : (struct cel_value){CEL_QUANTITY, .number = milli};
}

static struct cel_value to_version(struct cel_run *run, const struct cel_value *operands, int variant)
{
    bool is_valid = semver_parse(operands[0].text, &(struct semver){0});
    if (variant)
        return cel_bool(is_valid);
    return is_valid ? (struct cel_value){CEL_VERSION, .text = operands[0].text}
                    : cel_error(arena_format(run->scratch, "'%s' is not a semantic version", operands[0].text));
}

static struct cel_value part_of_version(struct cel_run *run, const struct cel_value *operands, int variant)
{
    struct semver version = {0};
    semver_parse(operands[0].text, &version);
    return integer(version.numbers[variant]);
}

static struct cel_value to_integer(struct cel_run *run, const struct cel_value *operands, int variant)
{
    gint64 number = operands[0].number;
    if (operands[0].type == CEL_QUANTITY)
        return number % MILLI ? cel_error("cannot convert value to integer") : integer(number / MILLI);
    if (operands[0].text && !g_ascii_string_to_signed(operands[0].text, 10, INT64_MIN, INT64_MAX, &number, NULL))
        return cel_error("type conversion error from 'string' to 'int'");
    return integer(number);
}

static struct cel_value to_string(struct cel_run *run, const struct cel_value *operands, int variant)
{
    if (operands[0].type == CEL_INT)
        return string(arena_format(run->scratch, "%" G_GINT64_FORMAT, operands[0].number));
    return string(operands[0].text ? operands[0].text : operands[0].number ? "true" : "false");
}

static const struct cel_function functions[] = {
    {"==", STYLE_OPERATOR, "**", equals, true},
    {"!=", STYLE_OPERATOR, "**", equals, false},
    {"<", STYLE_OPERATOR, "ii ss bb", compare, LESS},
    {"<=", STYLE_OPERATOR, "ii ss bb", compare, LESS | EQUAL},
    {">", STYLE_OPERATOR, "ii ss bb", compare, GREATER},
    {">=", STYLE_OPERATOR, "ii ss bb", compare, GREATER | EQUAL},
    {"in", STYLE_OPERATOR, "*l *m", is_in},
    {"!", STYLE_OPERATOR, "b", negate},
    {"-", STYLE_OPERATOR, "i", negate},
    {"+", STYLE_OPERATOR, "ii ss", calculate, '+'},
    {"-", STYLE_OPERATOR, "ii", calculate, '-'},
    {"*", STYLE_OPERATOR, "ii", calculate, '*'},
    {"/", STYLE_OPERATOR, "ii", calculate, '/'},
    {"%", STYLE_OPERATOR, "ii", calculate, '%'},
    {"[]", STYLE_OPERATOR, "**", look_up, LOOK_UP},
    {"[?]", STYLE_OPERATOR, "**", look_up, LOOK_UP_OPTIONAL},
    {"has", STYLE_OPERATOR, "**", look_up, LOOK_FOR},
    {"hasValue", STYLE_METHOD, "o", has_value},
    {"value", STYLE_METHOD, "o", unwrap, false},
    {"orValue", STYLE_METHOD, "o*", unwrap, true},
    {"size", STYLE_FUNCTION | STYLE_METHOD, "s l m", size_of},
    {"contains", STYLE_METHOD, "ss", has_text, ANYWHERE},
    {"startsWith", STYLE_METHOD, "ss", has_text, AT_START},
    {"endsWith", STYLE_METHOD, "ss", has_text, AT_END},
    {"lowerAscii", STYLE_METHOD, "s", change_case, false},
    {"upperAscii", STYLE_METHOD, "s", change_case, true},
    {"matches", STYLE_FUNCTION | STYLE_METHOD, "ss", matches},
    {"quantity", STYLE_FUNCTION, "s", to_quantity, false},
    {"isQuantity", STYLE_FUNCTION, "s", to_quantity, true},
    {"semver", STYLE_FUNCTION, "s", to_version, false},
    {"isSemver", STYLE_FUNCTION, "s", to_version, true},
    {"compareTo", STYLE_METHOD, "qq vv", compare},
    {"isGreaterThan", STYLE_METHOD, "qq vv", compare, GREATER},
    {"isLessThan", STYLE_METHOD, "qq vv", compare, LESS},
    {"asInteger", STYLE_METHOD, "q", to_integer},
    {"major", STYLE_METHOD, "v", part_of_version, 0},
    {"minor", STYLE_METHOD, "v", part_of_version, 1},
    {"patch", STYLE_METHOD, "v", part_of_version, 2},
    {"int", STYLE_FUNCTION, "i s", to_integer},
    {"string", STYLE_FUNCTION, "i s b", to_string},
};

const struct cel_function *cel_function_named(const char *name, enum cel_style style, size_t operands)
{
    for (const struct cel_function *function = functions; function < functions + COUNT_OF(functions); function++)
        if (function->styles & style && strcmp(function->name, name) == 0 &&
            strcspn(function->signatures, " ") == operands)
            return function;
    return NULL;
}

struct cel_value cel_call(struct cel_run *run, const struct cel_function *function, const struct cel_value *operands)
{
    static const char letters[] = "-bisqvlmo"; /* By type. */
    size_t count = strcspn(function->signatures, " "), length = strlen(function->signatures);
    for (size_t i = 0; i < count; i++)
        run->cost += operands[i].text ? strlen(operands[i].text) : 0;
    for (size_t start = 0; start < length; start += count + 1) {
        const char *signature = function->signatures + start;
        size_t fitting = 0;
        while (fitting < count && (signature[fitting] == '*' || signature[fitting] == letters[operands[fitting].type]))
            fitting++;
        if (fitting == count)
            return function->call(run, operands, function->variant);
    }
    return CEL_NO_OVERLOAD;
}
