/* Reads CSV with a header, as people save it: with any of four separators, in any letter case, and perhaps with a
 * title above it and empty rows. */
#pragma once

#include "base/warnings.h"
#include "text/source.h"
#include "text/time_text.h"

enum { TABLE_COLUMN_LIMIT = 32 };

/* What a reader expects. The first `required` columns must be there. */
struct table_layout {
    const char *const *columns;
    size_t required;
    /* Set this if the table may lack its header, in which case it must have all the columns, in the layout's order.
     * It is a regular expression that recognises a row, written with commas between the cells and with decimal
     * points. */
    const char *row_pattern;
    bool ignores_others;      /* Columns that the layout lacks get no warning. */
    const char *advice;       /* The hint for a header that lacks a required column. */
    bool passes_error_values; /* The visitor calls table_refuse_error_value itself, for the cells that it uses. */
    /* Set for the output of a program that never puts cells in quotes. It names the columns of free text, whose cells
     * may hold the separator. */
    const char *const *unquoted_text_columns;
};

/* The line of a source that is most likely to be its header. */
struct table_header {
    int line; /* Counted from 0. If there is no header, it is the line of the first row. */
    char separator;
    uint64_t present;
    size_t known, unknown; /* How many of its columns the layout has, and how many it lacks. */
    bool has_required, is_absent, has_quotes;
};

/* Searches the first lines for the header, without consuming any of the source. */
struct table_header table_find_header(const struct source *source, const struct table_layout *layout);

/* The header's cells, spelt as in the file. The caller frees them. */
GStrv table_header_cells(const struct source *source, struct table_header header);

/* Returns the index of a header's cell among the layout's columns, or -1. Case and punctuation are ignored. */
int table_find_column(const struct table_layout *layout, const char *given, size_t length);

/* What the numbers so far have shown about the file's decimal marks. */
struct table_style {
    char separator;
    struct mark_use {
        int sure_line;     /* The first line on which the mark can only be a decimal mark. */
        int doubtful_line; /* The first line on which it could also group thousands. */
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

/* Calls `visit` for each row, on the calling thread. Returns false on an error. */
bool table_read(struct source *source, const struct table_layout *layout, table_visitor *visit, void *context,
                struct warnings *warnings, struct error *err);

/* Returns the cell, with a decimal point in place of a decimal comma. */
const char *table_number(const struct table_row *row, size_t column);

/* Call this after the last row. It refuses a number such as 1,500, unless the rest of the file shows whether the
 * mark is a decimal mark or groups thousands. */
void table_check_decimal_marks(const struct table_style *style, const char *file, struct error *err);

/* Whether a spreadsheet wrote this in place of a value that it could not compute, as #N/A or #WERT! are. */
bool table_is_error_value(const char *cell, size_t length);
void table_refuse_error_value(const struct table_row *row, size_t column);

/* Whether the cell is empty, or says NaN, NULL, None, NA or N/A in any case. */
bool table_is_missing(const struct table_row *row, size_t column);

/* Whether the cell is missing or says Unknown, which job logs write for a start or an end that has not come yet. */
bool table_has_no_time(const struct table_row *row, size_t column);

/* Returns the cell * `factor` * 10^`shift`, rounded to the nearest whole number but never down to zero. It is an
 * error if the cell is not a number or is negative, or if the result is above `max`. */
int64_t table_scaled(const struct table_row *row, size_t column, int64_t factor, int shift, int64_t max);

/* These give `fallback` for an empty cell. */
int64_t table_integer(const struct table_row *row, size_t column, int64_t fallback, int64_t min, int64_t max);
int64_t table_duration_us(const struct table_row *row, size_t column, int64_t fallback);

/* Reads a cell that holds a date, which is counted from 1970, or a duration. `is_date` tells which it was. */
int64_t table_time_us(const struct table_row *row, size_t column, enum date_order *order, bool *is_date);
