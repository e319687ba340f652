/* Reads numbers, durations and dates from the cells of a table. */
#include "text/table.h"

#include "text/field.h"
#include "text/number.h"

/* Whether the mark stands where one that groups thousands could, as in 1,500. */
static bool could_group_thousands(const char *cell, const char *mark)
{
    size_t before = (size_t)(mark - cell);
    return before >= 1 && before <= 3 && *cell != '0' && strspn(mark + 1, "0123456789") == 3;
}

static const char mark_hint[] = "write numbers with a decimal point, without thousands separators, and 1.500 as 1.5";

const char *table_number(const struct table_row *row, size_t column)
{
    char *cell = (char *)row->cells[column], *mark = cell;
    while (*mark && *mark != '.' && *mark != ',')
        mark++;
    if (!*mark)
        return cell;
    struct mark_use *use = *mark == ',' ? &row->style->comma : &row->style->point;
    if (strpbrk(mark + 1, *mark == ',' ? ".," : ",")) {
        error_at(row->err, row->where, mark_hint, "%s '%s' has thousands separators", row->names[column], cell);
    } else if (!use->sure_line && !could_group_thousands(cell, mark)) {
        use->sure_line = row->where.line;
    } else if (!use->sure_line && !use->doubtful_line) {
        use->doubtful_line = row->where.line;
        format_into(use->doubtful_cell, sizeof use->doubtful_cell, "%s '%s'", row->names[column], cell);
    }
    *mark = '.';
    return cell;
}

/* Without other evidence, a file that is separated by semicolons has decimal commas, and any other file has decimal
 * points. */
void table_check_decimal_marks(const struct table_style *style, const char *file, struct error *err)
{
    for (int is_comma = 0; is_comma < 2; is_comma++) {
        const struct mark_use *own = is_comma ? &style->comma : &style->point,
                              *other = is_comma ? &style->point : &style->comma;
        if (!own->doubtful_line || (own->sure_line && !other->sure_line))
            continue;
        struct where where = {file, own->doubtful_line};
        if (other->sure_line)
            error_at(err, where, mark_hint,
                     "%s is ambiguous: line %d has a decimal %s, so this mark may group thousands", own->doubtful_cell,
                     other->sure_line, is_comma ? "point" : "comma");
        else if (is_comma != (style->separator == ';'))
            error_at(err, where, mark_hint, "%s is ambiguous: the %s may be a decimal mark or group thousands",
                     own->doubtful_cell, is_comma ? "comma" : "point");
    }
}

/* Each language has its own error values, so they are known by their form: a # and a word in capitals. A number that
 * is too wide for its column becomes a row of #, and LibreOffice also has numbered errors such as Err:502. */
bool table_is_error_value(const char *cell, size_t length)
{
    if (length < 2 || g_ascii_isdigit(cell[1]) ||
        (*cell != '#' && !((*cell == 'E' || *cell == 'F') && memchr(cell, ':', length))))
        return false;
    g_autofree char *text = g_strndup(cell, length);
    return g_regex_match_simple("^(#[¡¿]?[\\p{Lu}\\p{Lo}][\\p{Lu}\\p{Lo}\\p{M}_/. ]*0?[!?]?|#\\p{Lu}[\\p{L}/0]*[!?]|"
                                "#N/A .*|#Error|#{3,}|(Err|Fehler) ?:\\d{3})$",
                                text, 0, 0);
}

void table_refuse_error_value(const struct table_row *row, size_t column)
{
    const char *cell = row->cells[column];
    if (table_is_error_value(cell, strlen(cell)))
        error_at(row->err, row->where, "mend the cell in the spreadsheet and save it again, or take the row out",
                 "the %s is '%s', which is a spreadsheet's error value", row->names[column], cell);
}

bool table_is_missing(const struct table_row *row, size_t column)
{
    const char *cell = row->cells[column];
    for (const char *const *word = NAMES("nan", "null", "none", "na", "n/a"); (*cell | ' ') == 'n' && *word; word++)
        if (g_ascii_strcasecmp(cell, *word) == 0)
            return true;
    return !*cell;
}

bool table_has_no_time(const struct table_row *row, size_t column)
{
    return table_is_missing(row, column) || g_ascii_strcasecmp(row->cells[column], "unknown") == 0;
}

int64_t table_scaled(const struct table_row *row, size_t column, int64_t factor, int shift, int64_t max)
{
    const char *text = table_number(row, column);
    struct decimal number = {0};
    const char *end = decimal_parse(text, &number);
    int64_t result = 0;
    number.exponent += shift;
    if (!end || *end || number.negative)
        error_at(row->err, row->where, "write a number that is not negative, without a unit", "bad %s '%s'",
                 row->names[column], text);
    else if (!decimal_scale(number, (uint64_t)factor, ROUND_NEAREST, max, &result))
        error_at(row->err, row->where, "check its unit", "%s '%s' is past the limit of 4Pi, or 1000 years for a time",
                 row->names[column], text);
    return result ? result : number.digits && factor;
}

int64_t table_integer(const struct table_row *row, size_t column, int64_t fallback, int64_t min, int64_t max)
{
    if (!*row->cells[column])
        return fallback;
    const char *text = table_number(row, column);
    return field_integer(&(struct doc){DOC_SCALAR, .key = row->names[column], .text = text, .where = row->where},
                         fallback, min, max, row->err);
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
