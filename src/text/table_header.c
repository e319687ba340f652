/* Finds a table's header and separator among the first lines of a source. */
#include <csv.h>

#include "base/bits.h"
#include "text/number.h"
#include "text/table.h"

/* A table without a header is recognised by any of its first few rows, so that a bad cell in the first row gets an
 * error message of its own. */
enum { HEADER_SEARCH_LINES = 50, SNIFF_ROWS = 3 };

/* The next letter or digit in lower case, or 0 at the end. */
static gunichar next_letter(const char **at, const char *end)
{
    while (*at < end) {
        gunichar letter = g_utf8_get_char_validated(*at, end - *at);
        *at = g_unichar_validate(letter) ? g_utf8_next_char(*at) : *at + 1;
        if (g_unichar_validate(letter) && g_unichar_isalnum(letter))
            return g_unichar_tolower(letter);
    }
    return 0;
}

/* "GPU Models", "gpu-models" and "gpuModels" are all gpu_models. */
static bool same_name(const char *given, size_t length, const char *column)
{
    const char *given_end = given + length, *column_end = column + strlen(column);
    for (gunichar letter; (letter = next_letter(&given, given_end)) == next_letter(&column, column_end);)
        if (!letter)
            return true;
    return false;
}

int table_find_column(const struct table_layout *layout, const char *given, size_t length)
{
    for (int i = 0; length && layout->columns[i]; i++)
        if (same_name(given, length, layout->columns[i]))
            return i;
    return -1;
}

struct header_candidate {
    const struct table_layout *layout;
    struct table_header header;
    GString *row; /* The line in the form that a layout's `row_pattern` expects. */
    size_t cells, numbers;
};

static void examine_cell(void *cell, size_t length, void *context)
{
    struct header_candidate *candidate = context;
    int column = table_find_column(candidate->layout, cell, length);
    candidate->header.present |= column < 0 ? 0 : bit((size_t)column);
    candidate->header.unknown += column < 0 && length;
    g_autofree char *text = g_strdelimit(g_strndup(length ? cell : "", length), ",", '.');
    candidate->numbers += number_parse_real(text, &(double){0});
    /* Spreadsheets add empty cells at the end, and data frames add ".0" to whole numbers. */
    if (length || candidate->cells < g_strv_length((char **)candidate->layout->columns))
        g_string_append_printf(candidate->row, "%s%.*s", candidate->cells++ ? "," : "",
                               (int)strlen(text) - (g_str_has_suffix(text, ".0") ? 2 : 0), text);
}

static void split_line(const char *text, size_t length, char separator, void (*visit)(void *, size_t, void *),
                       void *context)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_parse(&parser, text, length, visit, NULL, context);
    csv_fini(&parser, visit, NULL, context);
    csv_free(&parser);
}

static struct header_candidate examine_line(const struct table_layout *layout, const char *text, size_t length,
                                            char separator, GString *row)
{
    struct header_candidate candidate = {layout, {.separator = separator}, g_string_truncate(row, 0)};
    split_line(text, length, separator, examine_cell, &candidate);
    candidate.header.has_quotes = memchr(text, '"', length);
    candidate.header.known = bits_count(candidate.header.present);
    candidate.header.has_required = !(bits_below(layout->required) & ~candidate.header.present);
    return candidate;
}

/* Chooses the line and the separator that give the most known columns. If the layout has a row pattern, and a row
 * matches it before a header is found, the table has no header. */
struct table_header table_find_header(const struct source *source, const struct table_layout *layout)
{
    size_t left = 0, width = g_strv_length((char **)layout->columns);
    const char *text = source_peek(source, &left);
    char ending = memchr(text, '\n', left) ? '\n' : '\r';
    struct table_header best = {.separator = ','};
    g_autoptr(GString) row = g_string_new(NULL);
    int rows = 0, first_row = 0;
    for (int line = 0; left && line < HEADER_SEARCH_LINES; line++) {
        const char *end = memchr(text, ending, left);
        size_t length = end ? (size_t)(end - text) + 1 : left;
        bool has_data = false;
        for (const char *separator = ",;\t|"; *separator; separator++) {
            struct header_candidate candidate = examine_line(layout, text, length, *separator, row);
            candidate.header.line = line;
            best = candidate.header.known > best.known ? candidate.header : best;
            has_data |= candidate.numbers > 1;
            /* This line is the header of some other kind of table, so stop trying the row pattern. */
            if (!rows && candidate.header.known + candidate.header.unknown >= width && !candidate.numbers &&
                2 * candidate.header.known < width)
                rows = SNIFF_ROWS;
            if (layout->row_pattern && rows < SNIFF_ROWS && !best.has_required && candidate.cells == width &&
                g_regex_match_simple(layout->row_pattern, row->str, G_REGEX_RAW, 0))
                return (struct table_header){
                    rows ? first_row : line, *separator, bits_below(width), width, 0, true, true};
        }
        /* Only a title or a header may be skipped, so remember the first line that has data. */
        first_row = rows ? first_row : line;
        rows += has_data;
        text += length;
        left -= length;
    }
    return best;
}

static void keep_cell(void *cell, size_t length, void *cells)
{
    if (length)
        g_ptr_array_add(cells, g_strstrip(g_utf8_make_valid(cell, (gssize)length)));
}

GStrv table_header_cells(const struct source *source, struct table_header header)
{
    size_t length = 0;
    const char *text = source_peek(source, &length), *end = text + length;
    char ending = memchr(text, '\n', length) ? '\n' : '\r';
    const char *line_end = memchr(text, ending, length);
    for (int line = 0; line < header.line && line_end; line++) {
        text = line_end + 1;
        line_end = memchr(text, ending, (size_t)(end - text));
    }
    GPtrArray *cells = g_ptr_array_new();
    split_line(text, (size_t)((line_end ? line_end : end) - text), header.separator, keep_cell, cells);
    g_ptr_array_add(cells, NULL);
    return (GStrv)g_ptr_array_free(cells, false);
}
