/* Parses an expression by recursive descent, with the precedence of CEL's grammar. After a problem, the functions here
 * still return nodes, which nobody evaluates. */
#include "model/cel/scanner.h"
#include "model/cel/tree.h"

/* The API server has the same limit on the length. */
enum { LENGTH_LIMIT = 10 * 1024, DEPTH_LIMIT = 100 };

struct parser {
    struct scanner scanner;
    int nesting;
    VEC(const char *) variables;
};

static struct cel_expression *parse_expression(struct parser *parser);

static struct cel_expression *new_node(struct parser *parser, enum cel_form form)
{
    struct cel_expression *node = arena_new(parser->scanner.arena, struct cel_expression, 1);
    node->form = form;
    return node;
}

static void refuse_depth(struct parser *parser, int depth)
{
    if (depth > DEPTH_LIMIT)
        scanner_fail(&parser->scanner, "it is nested more than 100 deep");
}

/* Returns `node`. */
static struct cel_expression *add_operand(struct parser *parser, struct cel_expression *node,
                                          struct cel_expression *operand)
{
    *(node->last ? &node->last->next : &node->first) = operand;
    node->last = operand;
    node->count++;
    node->depth = MAX(node->depth, operand->depth + 1);
    refuse_depth(parser, node->depth);
    return node;
}

/* `right` is NULL for an operator that has one operand. */
static struct cel_expression *apply(struct parser *parser, const char *sign, struct cel_expression *left,
                                    struct cel_expression *right)
{
    struct cel_expression *node = add_operand(parser, new_node(parser, FORM_CALL), left);
    node->function = cel_function_named(sign, STYLE_OPERATOR, right ? 2 : 1);
    return right ? add_operand(parser, node, right) : node;
}

static struct cel_expression *parse_items(struct parser *parser, struct cel_expression *node, const char *end)
{
    while (!scanner_take(&parser->scanner, end)) {
        add_operand(parser, node, parse_expression(parser));
        if (!scanner_take(&parser->scanner, ",")) {
            scanner_expect(&parser->scanner, end);
            break;
        }
    }
    return node;
}

/* This and the next two start after the opening parenthesis. `receiver` is NULL unless it is a method. */
static struct cel_expression *parse_call(struct parser *parser, const char *name, struct cel_expression *receiver)
{
    struct cel_expression *node = new_node(parser, FORM_CALL);
    enum cel_style style = receiver ? STYLE_METHOD : STYLE_FUNCTION;
    if (!cel_function_named(name, style, 1) && !cel_function_named(name, style, 2))
        scanner_fail(&parser->scanner, FORMAT("podsim does not know the function %s()", name));
    parse_items(parser, receiver ? add_operand(parser, node, receiver) : node, ")");
    node->function = cel_function_named(name, style, node->count);
    if (!node->function)
        scanner_fail(&parser->scanner, FORMAT("podsim does not know %s() with this number of arguments", name));
    return node;
}

/* Parses a macro that has a variable. `range` is NULL for cel.bind, which gives the variable's value itself. */
static struct cel_expression *parse_macro(struct parser *parser, enum cel_form form, struct cel_expression *range)
{
    struct cel_expression *node = new_node(parser, form);
    node->variable = scanner_name(&parser->scanner);
    scanner_expect(&parser->scanner, ",");
    add_operand(parser, node, range ? range : parse_expression(parser));
    if (!range)
        scanner_expect(&parser->scanner, ",");
    vec_push(&parser->variables, node->variable);
    add_operand(parser, node, parse_expression(parser));
    parser->variables.count--;
    scanner_expect(&parser->scanner, ")");
    return node;
}

static struct cel_expression *parse_has(struct parser *parser)
{
    struct cel_expression *node = parse_expression(parser);
    if (node->function != cel_function_named("[]", STYLE_OPERATOR, 2))
        scanner_fail(&parser->scanner, "has() needs a field, as in has(device.attributes['example.com'].model)");
    node->function = cel_function_named("has", STYLE_OPERATOR, 2);
    scanner_expect(&parser->scanner, ")");
    return node;
}

static struct cel_expression *parse_name(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    const char *name = scanner_name(scanner);
    if (scanner_take(scanner, "("))
        return strcmp(name, "has") == 0 ? parse_has(parser) : parse_call(parser, name, NULL);
    struct cel_expression *node = new_node(parser, FORM_VARIABLE);
    node->variable = name;
    FOR_EACH (variable, parser->variables)
        if (strcmp(*variable, name) == 0)
            return node;
    if (scanner_take(scanner, "."))
        name = arena_format(scanner->arena, "%s.%s", name, scanner_name(scanner));
    if (strcmp(name, "cel.bind") == 0 && scanner_take(scanner, "("))
        return parse_macro(parser, FORM_BIND, NULL);
    scanner_fail(scanner, FORMAT("podsim does not know the name %s", name));
    return node;
}

static struct cel_expression *parse_primary(struct parser *parser)
{
    struct cel_value literal = {0};
    if (scanner_literal(&parser->scanner, &literal)) {
        struct cel_expression *node = new_node(parser, FORM_LITERAL);
        node->literal = literal;
        return node;
    }
    if (scanner_take(&parser->scanner, "["))
        return parse_items(parser, new_node(parser, FORM_LIST), "]");
    if (scanner_take(&parser->scanner, "{"))
        scanner_fail(&parser->scanner, "podsim does not know map literals");
    if (!scanner_take(&parser->scanner, "("))
        return parse_name(parser);
    struct cel_expression *inner = parse_expression(parser);
    scanner_expect(&parser->scanner, ")");
    return inner;
}

/* Parses what follows a dot. */
static struct cel_expression *parse_selection(struct parser *parser, struct cel_expression *node)
{
    static const char *const loops[] = {"all", "exists", "exists_one"};
    bool is_optional = scanner_take(&parser->scanner, "?");
    const char *name = scanner_name(&parser->scanner);
    if (!is_optional && scanner_take(&parser->scanner, "(")) {
        for (size_t i = 0; i < COUNT_OF(loops); i++)
            if (strcmp(name, loops[i]) == 0)
                return parse_macro(parser, (enum cel_form)(FORM_ALL + i), node);
        return parse_call(parser, name, node);
    }
    if (node->form == FORM_VARIABLE && strcmp(node->variable, "device") == 0 &&
        !g_strv_contains(NAMES("driver", "attributes", "capacity", "allowMultipleAllocations"), name))
        scanner_fail(&parser->scanner, FORMAT("a device has no field %s", name));
    struct cel_expression *key = new_node(parser, FORM_LITERAL);
    key->literal = (struct cel_value){CEL_STRING, .text = name};
    return apply(parser, is_optional ? "[?]" : "[]", node, key);
}

static struct cel_expression *parse_member(struct parser *parser)
{
    struct cel_expression *node = parse_primary(parser);
    while (true) {
        if (scanner_take(&parser->scanner, ".")) {
            node = parse_selection(parser, node);
        } else if (scanner_take(&parser->scanner, "[")) {
            const char *sign = scanner_take(&parser->scanner, "?") ? "[?]" : "[]";
            node = apply(parser, sign, node, parse_expression(parser));
            scanner_expect(&parser->scanner, "]");
        } else {
            return node;
        }
    }
}

static struct cel_expression *parse_unary(struct parser *parser)
{
    const char *sign = scanner_take(&parser->scanner, "!") ? "!" : scanner_take(&parser->scanner, "-") ? "-" : NULL;
    if (!sign)
        return parse_member(parser);
    refuse_depth(parser, ++parser->nesting);
    struct cel_expression *node = apply(parser, sign, parse_unary(parser), NULL);
    parser->nesting--;
    return node;
}

/* The operators that bind least come first. */
static struct cel_expression *parse_binary(struct parser *parser, size_t level)
{
    static const char *const levels[][8] = {{"==", "!=", "<=", ">=", "<", ">", "in"}, {"+", "-"}, {"*", "/", "%"}};
    if (level == COUNT_OF(levels))
        return parse_unary(parser);
    struct cel_expression *node = parse_binary(parser, level + 1);
    for (const char *const *sign = levels[level]; *sign;) {
        if (scanner_take(&parser->scanner, *sign)) {
            node = apply(parser, *sign, node, parse_binary(parser, level + 1));
            sign = levels[level];
        } else {
            sign++;
        }
    }
    return node;
}

/* A chain of `||` or `&&` becomes one node, so that its length adds no depth. */
static struct cel_expression *parse_logic(struct parser *parser, enum cel_form form)
{
    struct cel_expression *node = new_node(parser, form);
    do
        add_operand(parser, node, form == FORM_OR ? parse_logic(parser, FORM_AND) : parse_binary(parser, 0));
    while (scanner_take(&parser->scanner, form == FORM_OR ? "||" : "&&"));
    return node->count > 1 ? node : node->first;
}

static struct cel_expression *parse_expression(struct parser *parser)
{
    refuse_depth(parser, ++parser->nesting);
    struct cel_expression *node = parse_logic(parser, FORM_OR);
    if (scanner_take(&parser->scanner, "?")) {
        node = add_operand(parser, new_node(parser, FORM_CHOICE), node);
        add_operand(parser, node, parse_logic(parser, FORM_OR));
        scanner_expect(&parser->scanner, ":");
        add_operand(parser, node, parse_expression(parser));
    }
    parser->nesting--;
    return node;
}

const struct cel_expression *cel_parse(struct arena *arena, const char *text, const char **problem)
{
    struct parser parser = {{arena, text}};
    if (strlen(text) > LENGTH_LIMIT)
        scanner_fail(&parser.scanner, "it is longer than 10Ki");
    vec_push(&parser.variables, "device");
    const struct cel_expression *expression = parse_expression(&parser);
    if (scanner_peek(&parser.scanner))
        scanner_miss(&parser.scanner, "an operator");
    vec_free(&parser.variables);
    *problem = parser.scanner.problem;
    return *problem ? NULL : expression;
}
