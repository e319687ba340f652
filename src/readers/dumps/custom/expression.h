/* The expressions in the description of a custom kind, which docs/custom-kinds.md defines. */
#pragma once

#include "text/doc.h"

struct expression_scope {
    struct arena *arena;
    struct error *err;
    const struct doc *object; /* The custom object, where paths begin. */
    const struct doc *item;   /* The current item of the innermost $each, or NULL. */
    size_t index;             /* Its position, from 0. */
};

/* Returns a new document in the scope's arena, or NULL if the value is absent. */
struct doc *expression_evaluate(const struct expression_scope *scope, const struct doc *expression);

/* Whether the value is present, and is not false, 0 or empty. */
bool expression_is_true(const struct doc *value);
