/* A sheet is a table for output, built cell by cell. Its first row holds the headings. A zeroed sheet is empty. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/vec.h"

enum cell_kind {
    CELL_TEXT,    /* Text that may come from a user. */
    CELL_FINDING, /* A word such as "better", which an HTML page may colour. */
    CELL_FIGURE,  /* A value that podsim formatted, aligned to the right. */
    CELL_NUMBER,  /* A number that a program can parse; empty if it is unknown. */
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

/* Adds a row of two cells: the label, and the formatted text. */
void sheet_add_fact(struct sheet *sheet, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds the NULL-terminated headings and ends the first row, which fixes the number of columns. */
void sheet_add_headings(struct sheet *sheet, const char *const *headings);

/* Returns the number of rows, including the headings. */
size_t sheet_rows(const struct sheet *sheet);

static inline const struct cell *sheet_cell(const struct sheet *sheet, size_t row, size_t column)
{
    return &sheet->cells.items[row * sheet->columns + column];
}

bool sheet_aligns_right(const struct sheet *sheet, size_t column);

/* Prints the sheet in aligned columns, for a terminal. */
void sheet_print(const struct sheet *sheet, const char *indent, FILE *out);
void sheet_free(struct sheet *sheet);
