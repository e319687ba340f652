/* The part of the Common Expression Language that device selectors use. docs/devices.md lists it. Types are checked
 * as an expression is evaluated, not when it is parsed. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

enum cel_type { CEL_ERROR, CEL_BOOL, CEL_INT, CEL_STRING, CEL_QUANTITY, CEL_VERSION, CEL_LIST, CEL_MAP, CEL_OPTIONAL };

struct cel_value {
    enum cel_type type;
    bool has_default;             /* For a map: a key that it lacks gives an empty map, and is no error. */
    int64_t number;               /* A bool, an int, or a quantity in thousandths. */
    const char *text;             /* A string, a version, or an error's message. */
    const char *key;              /* Its key, if it is in a map. */
    LIST(struct cel_value) items; /* Those of a list or a map. An optional has none or one. */
};

struct cel_expression;

/* Parses an expression whose one variable is `device`. Returns NULL, and sets `problem`, if it is not valid CEL or uses
 * more than the subset. Either result is in the arena. */
const struct cel_expression *cel_parse(struct arena *arena, const char *text, const char **problem);

/* The result may point into `scratch`, the expression and `device`. */
struct cel_value cel_evaluate(const struct cel_expression *expression, const struct cel_value *device,
                              struct arena *scratch);

/* Returns NULL if the map lacks the key. */
const struct cel_value *cel_find(const struct cel_value *map, const char *key);
