/* CSV with a header, as people save it: any of four separators, any letter case, a title above, empty rows. */
#pragma once

#include "base/notices.h"
#include "text/source.h"
#include "text/time_text.h"

enum { TABLE_COLUMN_LIMIT = 32 };

/* What a reader expects. Names are in lower case with underscores; the first `required` must be there. */
struct table_layout {
    const char *const *columns;
    size_t required;
};

/* How many of the layout's columns the source's likeliest header has. Takes nothing from the source. */
size_t table_match(const struct source *source, const struct table_layout *layout, bool *has_required);

/* What the numbers so far have shown about the file's decimal mark. */
struct table_style {
    char separator;
    int point_line, comma_line;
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
                struct notices *notices, struct error *err);

/* The cell with a decimal point in place of a decimal comma. Where a comma could as well group thousands, an error. */
const char *table_number(const struct table_row *row, size_t column);

/* These give `fallback` for an empty cell. */
int64_t table_integer(const struct table_row *row, size_t column, int64_t fallback, int64_t least, int64_t most);
int64_t table_duration_us(const struct table_row *row, size_t column, int64_t fallback);

/* A date, counted from 1970, or a duration. */
int64_t table_time_us(const struct table_row *row, size_t column, enum date_order *order, bool *is_date);
