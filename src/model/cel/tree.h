/* A parsed expression, and what the parser, the evaluator and the functions share. */
#pragma once

#include "model/cel/cel.h"

enum cel_form {
    FORM_LITERAL,
    FORM_VARIABLE,
    FORM_LIST,
    FORM_CALL, /* Operators and methods too. A method's receiver is its first operand. */
    FORM_AND,
    FORM_OR,
    FORM_CHOICE,
    /* These three have a variable. Their operands are the range and the condition. */
    FORM_ALL,
    FORM_EXISTS,
    FORM_EXISTS_ONE,
    FORM_BIND, /* Its operands are the variable's value and the body. */
};

struct cel_expression {
    enum cel_form form;
    int depth;
    struct cel_value literal;
    const char *variable;
    const struct cel_function *function;
    struct cel_expression *first, *last, *next; /* Its operands, and the next operand of its parent. */
    size_t count;
};

/* The state of one evaluation. */
struct cel_run {
    struct arena *scratch;
    size_t cost;
};

enum { CEL_COST_LIMIT = 1000000 };

enum cel_style { STYLE_OPERATOR = 1, STYLE_FUNCTION = 2, STYLE_METHOD = 4 };

struct cel_function {
    const char *name;
    size_t styles; /* As bits. */
    /* The types that it takes, with a letter for each operand: b, i, s, q, v, l, m and o, or * for any. Overloads are
     * separated by spaces, and have the same length. */
    const char *signatures;
    struct cel_value (*call)(struct cel_run *run, const struct cel_value *operands, int variant);
    int variant;
};

/* Returns NULL if the subset has no such function. */
const struct cel_function *cel_function_named(const char *name, enum cel_style style, size_t operands);

/* None of the operands may be an error. */
struct cel_value cel_call(struct cel_run *run, const struct cel_function *function, const struct cel_value *operands);

static inline struct cel_value cel_bool(bool value)
{
    return (struct cel_value){CEL_BOOL, .number = value};
}

static inline struct cel_value cel_error(const char *message)
{
    return (struct cel_value){CEL_ERROR, .text = message};
}

#define CEL_NO_OVERLOAD cel_error("no such overload")
