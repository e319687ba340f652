#include "text/table.h"

#include <csv.h>

#include "base/bits.h"
#include "text/number.h"

enum { HEADER_SEARCH_LINES = 50, IGNORED = -1 };

/* What the numbers so far have shown about the file's decimal mark. */
struct table_style {
    char separator;
    int point_line, comma_line;
};

struct header {
    int line; /* Counted from 0. */
    char separator;
    uint64_t present;
};

static void open_parser(struct csv_parser *parser, char separator, unsigned char options)
{
    csv_init(parser, options);
    csv_set_delim(parser, (unsigned char)separator);
    csv_set_blk_size(parser, 4096);
}

/* "GPU Models", "gpu-models" and "gpuModels" are all gpu_models. */
static bool same_name(const char *given, size_t length, const char *column)
{
    for (size_t i = 0; i < length; i++) {
        if (!g_ascii_isalnum(given[i]))
            continue;
        column += *column == '_';
        if (g_ascii_tolower(given[i]) != *column++)
            return false;
    }
    return !*column;
}

static int find_column(const struct table_layout *layout, const char *given, size_t length)
{
    for (int i = 0; layout->columns[i]; i++)
        if (same_name(given, length, layout->columns[i]))
            return i;
    return IGNORED;
}

struct header_probe {
    const struct table_layout *layout;
    uint64_t present;
};

static void probe_cell(void *cell, size_t length, void *context)
{
    struct header_probe *probe = context;
    int column = find_column(probe->layout, cell, length);
    if (column != IGNORED)
        probe->present |= bit((size_t)column);
}

/* The line and separator that give the most known columns. */
static struct header find_header(const struct source *source, const struct table_layout *layout)
{
    size_t left = 0;
    const char *text = source_peek(source, &left);
    char ending = memchr(text, '\n', left) ? '\n' : '\r';
    struct header best = {.separator = ','};
    for (int line = 0; left && line < HEADER_SEARCH_LINES; line++) {
        const char *end = memchr(text, ending, left);
        size_t length = end ? (size_t)(end - text) + 1 : left;
        for (const char *separator = ",;\t|"; *separator; separator++) {
            struct header_probe probe = {layout, 0};
            struct csv_parser parser;
            open_parser(&parser, *separator, 0);
            csv_parse(&parser, text, length, probe_cell, NULL, &probe);
            csv_fini(&parser, probe_cell, NULL, &probe);
            csv_free(&parser);
            if (bits_count(probe.present) > bits_count(best.present))
                best = (struct header){line, *separator, probe.present};
        }
        text += length;
        left -= length;
    }
    return best;
}

size_t table_match(const struct source *source, const struct table_layout *layout, bool *has_required)
{
    uint64_t present = find_header(source, layout).present;
    *has_required = !(bits_below(layout->required) & ~present);
    return bits_count(present);
}

struct reader {
    const struct table_layout *layout;
    table_visitor *visit;
    void *context;
    struct notices *notices;
    struct source *source;
    struct table_style style;
    struct table_row row;
    VEC(int) columns; /* For each of the file's, the layout's. */
    bool past_header, in_row, overfull;
    size_t cell_count;
    size_t starts[TABLE_COLUMN_LIMIT]; /* In `text`, for the columns in `filled`. */
    uint64_t filled;
    VEC(char) text;
};

static void add_column(struct reader *reader, const char *name, size_t length)
{
    int column = find_column(reader->layout, name, length);
    vec_push(&reader->columns, column);
    if (column != IGNORED) {
        if (reader->filled & bit((size_t)column))
            error_at(reader->row.err, reader->row.where, "remove or rename one of them",
                     "the column '%s' is there twice", reader->layout->columns[column]);
        reader->filled |= bit((size_t)column);
    } else if (length) {
        g_autofree char *given = g_strndup(name, length);
        const char *nearest = nearest_name(given, reader->layout->columns);
        /* Leaving out a misspelt column would change the result without a word. */
        if (nearest && !(reader->row.present & bit((size_t)find_column(reader->layout, nearest, strlen(nearest)))))
            error_unknown(reader->row.err, reader->row.where, "column", given, reader->layout->columns);
        else
            notices_add(reader->notices, "%s: the column '%s' is not one that podsim reads", reader->row.where.file,
                        given);
    }
}

static void on_cell(void *data, size_t length, void *context)
{
    struct reader *reader = context;
    const char *cell = data;
    for (; length && (*cell == ' ' || *cell == '\t'); length--)
        cell++;
    while (length && (cell[length - 1] == ' ' || cell[length - 1] == '\t'))
        length--;
    size_t index = reader->cell_count++;
    if (!reader->past_header) {
        add_column(reader, cell, length);
    } else if (length && index >= reader->columns.count) {
        reader->overfull = true;
    } else if (length && reader->columns.items[index] != IGNORED) {
        size_t column = (size_t)reader->columns.items[index];
        reader->filled |= bit(column);
        reader->starts[column] = reader->text.count;
        vec_reserve(&reader->text, reader->text.count + length + 1);
        memcpy(reader->text.items + reader->text.count, cell, length);
        reader->text.count += length;
        reader->text.items[reader->text.count++] = '\0';
    }
}

static void deliver_row(struct reader *reader)
{
    struct table_row *row = &reader->row;
    if (reader->overfull) {
        error_at(row->err, row->where, FORMAT("put a cell that holds '%c' in quotes", reader->style.separator),
                 "this row has %zu cells, but the header has %zu", reader->cell_count, reader->columns.count);
    } else if (reader->filled && reader->cell_count < reader->columns.count && !source_line_was_ended(reader->source)) {
        error_at(row->err, row->where, "if the file was not cut short, end it with a line break",
                 "the file ends in the middle of a row");
    } else if (reader->filled && !failed(row->err)) {
        FOR_EACH_BIT (column, row->present)
            row->cells[column] = reader->filled & bit(column) ? reader->text.items + reader->starts[column] : "";
        reader->visit(reader->context, row);
    }
}

static void on_row_end(int ending, void *context)
{
    (void)ending;
    struct reader *reader = context;
    if (reader->past_header)
        deliver_row(reader);
    reader->past_header = true;
    reader->in_row = false;
    reader->cell_count = reader->text.count = reader->filled = 0;
}

static void read_rows(struct reader *reader, int header_line)
{
    static const char quoting_hint[] = "put the whole cell in quotes, and double any quote inside it";
    struct error *err = reader->row.err;
    struct csv_parser parser;
    open_parser(&parser, reader->style.separator, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    size_t length = 0, row_bytes = 0;
    for (int index = 0; !failed(err); index += index <= header_line) {
        struct where where = source_where(reader->source);
        const char *line = source_take_line(reader->source, &length, err);
        if (!line)
            break;
        if (!reader->in_row) {
            if (index < header_line || (index > header_line && length && *line == '#'))
                continue;
            reader->row.where = where;
            reader->in_row = true;
            row_bytes = 0;
        }
        if (csv_parse(&parser, line, length, on_cell, on_row_end, reader) != length ||
            csv_parse(&parser, "\n", 1, on_cell, on_row_end, reader) != 1)
            error_at(err, where, quoting_hint, "a quote is out of place");
        if ((row_bytes += length + 1) > 2 * (size_t)SOURCE_LINE_LIMIT)
            break;
    }
    if (reader->in_row)
        error_at(err, reader->row.where, quoting_hint, "a quote on this line is never closed");
    csv_free(&parser);
}

bool table_read(struct source *source, const struct table_layout *layout, table_visitor *visit, void *context,
                struct notices *notices, struct error *err)
{
    struct header header = find_header(source, layout);
    struct reader reader = {layout, visit, context, notices, source, .style.separator = header.separator};
    reader.row =
        (struct table_row){.names = layout->columns, .present = header.present, .style = &reader.style, .err = err};
    for (size_t i = 0; i < TABLE_COLUMN_LIMIT; i++)
        reader.row.cells[i] = "";
    FOR_EACH_BIT (missing, bits_below(layout->required) & ~header.present) {
        g_autofree char *all = g_strjoinv(", ", (char **)layout->columns);
        error_at(err, (struct where){source_where(source).file, header.line + 1},
                 FORMAT("the header takes these columns: %s", all), "there is no '%s' column",
                 layout->columns[missing]);
    }
    if (!failed(err))
        read_rows(&reader, header.line);
    vec_free(&reader.columns);
    vec_free(&reader.text);
    return !failed(err);
}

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
