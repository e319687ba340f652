/* Numbers and durations in the cells of a table. */
#include "text/table.h"

#include "text/number.h"

/* Whether the mark stands where one that groups thousands could, as in 1,500. */
static bool could_group_thousands(const char *cell, const char *mark)
{
    size_t before = (size_t)(mark - cell);
    return before >= 1 && before <= 3 && *cell != '0' && strspn(mark + 1, "0123456789") == 3;
}

const char *table_number(const struct table_row *row, size_t column)
{
    static const char hint[] = "write numbers with a decimal point and without thousands separators";
    struct table_style *style = row->style;
    char *cell = (char *)row->cells[column], *mark = cell;
    while (*mark && *mark != '.' && *mark != ',')
        mark++;
    if (!*mark)
        return cell;
    bool comma = *mark == ',';
    int other_line = comma ? style->point_line : style->comma_line;
    if (comma && strpbrk(mark + 1, ".,")) {
        error_at(row->err, row->where, hint, "%s '%s' has thousands separators", row->names[column], cell);
    } else if (other_line && could_group_thousands(cell, mark)) {
        error_at(row->err, row->where, hint,
                 "%s '%s' is ambiguous: line %d has a decimal %s, so this mark may group thousands", row->names[column],
                 cell, other_line, comma ? "point" : "comma");
    } else if (comma && style->separator != ';' && !style->comma_line && could_group_thousands(cell, mark)) {
        error_at(row->err, row->where, hint, "%s '%s' is ambiguous: the comma may be a decimal mark or group thousands",
                 row->names[column], cell);
    } else if (!comma || !strpbrk(mark + 1, ",")) {
        *(comma ? &style->comma_line : &style->point_line) = row->where.line;
        *mark = '.';
    }
    return cell;
}

int64_t table_integer(const struct table_row *row, size_t column, int64_t fallback, int64_t least, int64_t most)
{
    if (!*row->cells[column])
        return fallback;
    const char *text = table_number(row, column);
    int64_t number = 0;
    if (number_parse_integer(text, &number) && number >= least && number <= most)
        return number;
    error_at(row->err, row->where,
             FORMAT("write a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, least, most), "bad %s '%s'",
             row->names[column], text);
    return fallback;
}

int64_t table_duration_us(const struct table_row *row, size_t column, int64_t fallback)
{
    int64_t duration_us = fallback;
    if (*row->cells[column])
        duration_read(table_number(row, column), row->names[column], row->where, &duration_us, row->err);
    return duration_us;
}

static bool looks_like_date(const char *text)
{
    return g_ascii_isalpha(*text) || strchr(text, '/') || strchr(text, '.') != strrchr(text, '.') ||
           (*text && strchr(text + 1, '-') != strrchr(text + 1, '-'));
}

int64_t table_time_us(const struct table_row *row, size_t column, enum date_order *order, bool *is_date)
{
    const char *text = row->cells[column];
    int64_t time_us = 0;
    bool plain = !text[strspn(text, "0123456789.")] && strchr(text, '.') == strrchr(text, '.');
    enum date_result result = plain ? DATE_INVALID : date_parse(text, order, &time_us);
    if (result == DATE_AMBIGUOUS)
        error_at(row->err, row->where,
                 "write dates like 2026-04-03, or add --set workload.dateOrder=day-first or month-first",
                 "the date '%s' is ambiguous: its day and month could be either way round", text);
    else if (result == DATE_INVALID && !plain && looks_like_date(text))
        error_at(row->err, row->where, "write seconds, a time like 1h30m, or a date like 2026-04-03 09:30:00",
                 "bad %s '%s'", row->names[column], text);
    else if (result == DATE_INVALID)
        time_us = table_duration_us(row, column, 0);
    *is_date = result == DATE_READ;
    return time_us;
}
