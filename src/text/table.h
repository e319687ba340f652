/* CSV with a header, as people save it: any of four separators, any letter case, a title above, empty rows. */
#pragma once

#include "base/warnings.h"
#include "text/source.h"
#include "text/time_text.h"

enum { TABLE_COLUMN_LIMIT = 32 };

/* What a reader expects. The first `required` columns must be there. */
struct table_layout {
    const char *const *columns;
    size_t required;
    /* For a table that may lack its header, and then has all the columns in this order: a regular expression that a row
     * matches, with commas between its cells and decimal points. */
    const char *row_pattern;
    bool ignores_others;      /* Columns that the layout lacks get no warning. */
    const char *advice;       /* For a header that lacks a required column. */
    bool passes_error_values; /* The visitor calls table_refuse_error_value itself, for the cells that it uses. */
    /* Set for the output of a program that never puts cells in quotes. It names the columns of free text, whose cells
     * may hold the separator. */
    const char *const *unquoted_text_columns;
};

/* The likeliest header of a source. */
struct table_header {
    int line; /* Counted from 0. Without a header, that of the first row. */
    char separator;
    uint64_t present;
    size_t known, unknown; /* Of its columns. */
    bool has_required, is_absent, has_quotes;
};

/* Takes nothing from the source. */
struct table_header table_find_header(const struct source *source, const struct table_layout *layout);

/* The header's cells, spelt as in the file. The caller frees them. */
GStrv table_header_cells(const struct source *source, struct table_header header);

/* The place of a header's cell among the layout's columns, or -1. */
int table_find_column(const struct table_layout *layout, const char *given, size_t length);

/* What the numbers so far have shown about the file's decimal marks. */
struct table_style {
    char separator;
    struct mark_use {
        int sure_line;     /* Where it can only be a decimal mark. */
        int doubtful_line; /* Where it could as well group thousands. */
        char doubtful_cell[96];
    } point, comma;
};

struct table_row {
    struct where where;
    const char *cells[TABLE_COLUMN_LIMIT]; /* By the layout's order; trimmed, and "" if empty or absent. */
    const char *const *names;
    uint64_t present; /* The columns that the file has. */
    struct table_style *style;
    struct error *err;
};

/* The row lasts until the call returns. An error in `row->err` stops the reading. */
typedef void table_visitor(void *context, const struct table_row *row);

bool table_read(struct source *source, const struct table_layout *layout, table_visitor *visit, void *context,
                struct warnings *warnings, struct error *err);

/* The cell with a decimal point in place of a decimal comma. */
const char *table_number(const struct table_row *row, size_t column);

/* After the last row: refuses a number such as 1,500 unless the rest of the file shows what its mark is. */
void table_settle_marks(const struct table_style *style, const char *file, struct error *err);

/* Whether a spreadsheet wrote this in place of a value that it could not compute, as #N/A or #WERT! are. */
bool table_is_error_value(const char *cell, size_t length);
void table_refuse_error_value(const struct table_row *row, size_t column);

/* Empty, or NaN, NULL and their like. */
bool table_is_missing(const struct table_row *row, size_t column);
/* The same, or Unknown, which is what job logs write for a start or an end that has not come yet. */
bool table_has_no_time(const struct table_row *row, size_t column);

/* The cell times `factor` times 10^`shift`, to the nearest whole number but never down to zero. It must be a number,
 * and not negative. */
int64_t table_scaled(const struct table_row *row, size_t column, int64_t factor, int shift, int64_t most);

/* These give `fallback` for an empty cell. */
int64_t table_integer(const struct table_row *row, size_t column, int64_t fallback, int64_t least, int64_t most);
int64_t table_duration_us(const struct table_row *row, size_t column, int64_t fallback);

/* A date, counted from 1970, or a duration. */
int64_t table_time_us(const struct table_row *row, size_t column, enum date_order *order, bool *is_date);
