/* Reads the words, signs and literals of an expression. After the first problem it finds nothing more. */
#pragma once

#include "model/cel/cel.h"

struct scanner {
    struct arena *arena;
    const char *at;
    const char *problem; /* NULL so far. */
};

void scanner_fail(struct scanner *scanner, const char *problem);

/* Reports that `wanted` should have come next. */
void scanner_miss(struct scanner *scanner, const char *wanted);

/* Skips spaces and comments, and returns the next character. */
char scanner_peek(struct scanner *scanner);

/* Takes the sign or the keyword if it is next. */
bool scanner_take(struct scanner *scanner, const char *text);
void scanner_expect(struct scanner *scanner, const char *text);

/* Returns "" after reporting that no name is next. */
const char *scanner_name(struct scanner *scanner);

/* Takes a number, a string or a boolean if one is next. */
bool scanner_literal(struct scanner *scanner, struct cel_value *value);
