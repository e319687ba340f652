/* A table, built cell by cell, with its headings as the first row. All zero is empty. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/vec.h"

enum cell_kind {
    CELL_TEXT,    /* May be a user's. */
    CELL_FINDING, /* Such as "better", which a page may colour. */
    CELL_FIGURE,  /* podsim's own, and aligned to the right. */
    CELL_NUMBER,  /* A figure that a program can read; empty if it is unknown. */
};

struct cell {
    const char *text;
    enum cell_kind kind;
};

struct sheet {
    VEC(struct cell) cells;
    size_t columns;
    struct arena arena;
};

void sheet_add(struct sheet *sheet, enum cell_kind kind, const char *text);
void sheet_add_number(struct sheet *sheet, double number);
/* A row of two cells. */
void sheet_add_fact(struct sheet *sheet, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds the NULL-terminated headings, and ends the first row. */
void sheet_add_headings(struct sheet *sheet, const char *const *headings);

size_t sheet_rows(const struct sheet *sheet);

static inline const struct cell *sheet_cell(const struct sheet *sheet, size_t row, size_t column)
{
    return &sheet->cells.items[row * sheet->columns + column];
}

bool sheet_aligns_right(const struct sheet *sheet, size_t column);

/* In columns, for a terminal. */
void sheet_print(const struct sheet *sheet, const char *indent, FILE *out);
void sheet_free(struct sheet *sheet);
