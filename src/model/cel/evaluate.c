/* Evaluates a parsed expression. An error is a value, which an operand that decides the result can hide. */
#include "model/cel/tree.h"

struct scope {
    const char *name;
    struct cel_value value;
    const struct scope *outer;
};

static struct cel_value evaluate(struct cel_run *run, const struct cel_expression *node, const struct scope *scope);

static struct cel_value evaluate_condition(struct cel_run *run, const struct cel_expression *node,
                                           const struct scope *scope)
{
    struct cel_value value = evaluate(run, node, scope);
    return value.type == CEL_BOOL || value.type == CEL_ERROR ? value : CEL_NO_OVERLOAD;
}

/* Adds one operand to the result of `&&` or `||`, and returns whether it decides that result. */
static bool decides(struct cel_value *result, struct cel_value operand, bool deciding)
{
    bool is_decided = operand.type == CEL_BOOL && operand.number == deciding;
    if (is_decided || (operand.type == CEL_ERROR && result->type != CEL_ERROR))
        *result = operand;
    return is_decided;
}

static struct cel_value evaluate_logic(struct cel_run *run, const struct cel_expression *node,
                                       const struct scope *scope)
{
    struct cel_value result = cel_bool(node->form == FORM_AND);
    for (const struct cel_expression *operand = node->first; operand; operand = operand->next)
        if (decides(&result, evaluate_condition(run, operand, scope), node->form == FORM_OR))
            break;
    return result;
}

static struct cel_value evaluate_loop(struct cel_run *run, const struct cel_expression *node, const struct scope *scope)
{
    struct cel_value range = evaluate(run, node->first, scope), result = cel_bool(node->form == FORM_ALL);
    if (range.type != CEL_LIST && range.type != CEL_MAP)
        return range.type == CEL_ERROR ? range : CEL_NO_OVERLOAD;
    int64_t matches = 0;
    FOR_EACH (item, range.items) {
        struct scope inner = {node->variable, *item, scope};
        if (range.type == CEL_MAP)
            inner.value = (struct cel_value){CEL_STRING, .text = item->key};
        struct cel_value holds = evaluate_condition(run, node->last, &inner);
        if (node->form == FORM_EXISTS_ONE ? holds.type == CEL_ERROR
                                          : decides(&result, holds, node->form == FORM_EXISTS))
            return holds;
        matches += holds.number;
    }
    return node->form == FORM_EXISTS_ONE ? cel_bool(matches == 1) : result;
}

/* For a list or a call, where the first operand that is an error is the result. */
static struct cel_value evaluate_operands(struct cel_run *run, const struct cel_expression *node,
                                          const struct scope *scope)
{
    struct cel_value pair[2] = {0},
                     *values = node->function ? pair : arena_new(run->scratch, struct cel_value, node->count);
    size_t count = 0;
    for (const struct cel_expression *operand = node->first; operand; operand = operand->next) {
        values[count] = evaluate(run, operand, scope);
        if (values[count++].type == CEL_ERROR)
            return values[count - 1];
    }
    return node->function ? cel_call(run, node->function, values)
                          : (struct cel_value){CEL_LIST, .items = {values, count}};
}

static struct cel_value evaluate(struct cel_run *run, const struct cel_expression *node, const struct scope *scope)
{
    if (++run->cost > CEL_COST_LIMIT)
        return cel_error("");
    switch (node->form) {
    case FORM_LITERAL:
        return node->literal;
    case FORM_VARIABLE:
        while (scope->outer && strcmp(scope->name, node->variable) != 0)
            scope = scope->outer;
        return scope->value;
    case FORM_LIST:
    case FORM_CALL:
        return evaluate_operands(run, node, scope);
    case FORM_AND:
    case FORM_OR:
        return evaluate_logic(run, node, scope);
    case FORM_CHOICE: {
        struct cel_value condition = evaluate_condition(run, node->first, scope);
        return condition.type == CEL_ERROR ? condition
                                           : evaluate(run, condition.number ? node->first->next : node->last, scope);
    }
    case FORM_BIND:
        return evaluate(run, node->last, &(struct scope){node->variable, evaluate(run, node->first, scope), scope});
    default:
        return evaluate_loop(run, node, scope);
    }
}

struct cel_value cel_evaluate(const struct cel_expression *expression, const struct cel_value *device,
                              struct arena *scratch)
{
    struct cel_run run = {scratch};
    struct cel_value result = evaluate_condition(&run, expression, &(struct scope){"device", *device});
    return run.cost > CEL_COST_LIMIT ? cel_error("operation cancelled: actual cost limit exceeded") : result;
}
