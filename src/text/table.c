/* Reads the rows of a table. One thread splits the lines into cells with libcsv, and passes them in batches to the
 * calling thread, which visits them. */
#include "text/table.h"

#include <csv.h>
#include <stdatomic.h>

#include "base/bits.h"
#include "base/channel.h"

enum { BATCH_BYTES = 128 << 10, BATCHES = 4, IGNORED = -1 };

/* Rows on their way from the splitting thread to the visiting thread. */
struct row_batch {
    VEC(char) text;
    /* For each row: its line number, a mask of the columns that are filled, and the offset in `text` of each filled
     * cell. */
    VEC(uint32_t) entries;
    bool is_last;
};

struct reader {
    const struct table_layout *layout;
    struct source *source;
    struct table_header header;
    struct where where; /* Where the current row starts. */
    struct error err;
    struct warnings warnings; /* Kept apart from the caller's, because the splitting thread adds to them. */
    VEC(int) columns;         /* For each of the file's columns: its index in the layout, or IGNORED. */
    bool past_header, in_row, overfull, has_rows;
    int total_line; /* The line of the latest row that is a total of other rows. */
    size_t cell_count;
    /* In a table without quotes: the first and the last column of free text, counted from 1, and the number of
     * separators that this row has more than the header. */
    size_t first_text_column, last_text_column, extra_separators;
    uint32_t starts[TABLE_COLUMN_LIMIT], filled;
    struct row_batch *batch;
    struct channel channel;
    atomic_bool abandoned;
};

static void add_column(struct reader *reader, const char *name, size_t length)
{
    int column = table_find_column(reader->layout, name, length);
    vec_push(&reader->columns, column);
    if (reader->layout->unquoted_text_columns &&
        table_find_column(&(struct table_layout){reader->layout->unquoted_text_columns}, name, length) != IGNORED) {
        reader->last_text_column = reader->columns.count;
        reader->first_text_column = reader->first_text_column ? reader->first_text_column : reader->columns.count;
    }
    if (column != IGNORED) {
        if (reader->filled & bit((size_t)column))
            error_at(&reader->err, reader->where, "remove or rename one of them", "the column '%s' is there twice",
                     reader->layout->columns[column]);
        reader->filled |= bit((size_t)column);
    } else if (length && !reader->layout->ignores_others) {
        g_autofree char *given = g_strndup(name, length);
        const char *nearest = nearest_name(given, reader->layout->columns);
        /* Ignoring a misspelt column would silently change the result. */
        if (nearest &&
            !(reader->header.present & bit((size_t)table_find_column(reader->layout, nearest, strlen(nearest)))))
            error_unknown(&reader->err, reader->where, "column", given, reader->layout->columns);
        else
            warnings_add(&reader->warnings, "%s: the column '%s' is not one that podsim reads", reader->where.file,
                         given);
    }
}

/* Whether a row's first cell marks it as a total. Kubernetes' names are in lower case, so no object has one of these
 * names. */
static bool is_total(const char *cell, size_t length)
{
    for (const char *const *word = NAMES("Total", "TOTAL", "Totals", "Total:", "Grand Total", "Sum", "SUM"); *word;
         word++)
        if (strlen(*word) == length && memcmp(*word, cell, length) == 0)
            return true;
    return false;
}

static void on_cell(void *data, size_t length, void *context)
{
    struct reader *reader = context;
    const char *cell = data;
    for (; length && (*cell == ' ' || *cell == '\t'); length--)
        cell++;
    while (length && (cell[length - 1] == ' ' || cell[length - 1] == '\t'))
        length--;
    if (reader->extra_separators && reader->cell_count == reader->first_text_column) {
        reader->extra_separators--;
        return;
    }
    size_t index = reader->cell_count++;
    if (!reader->past_header) {
        add_column(reader, cell, length);
    } else if (!index && length && g_ascii_isupper(*cell) && is_total(cell, length)) {
        reader->total_line = reader->where.line;
    } else if (length && index >= reader->columns.count) {
        reader->overfull = true;
    } else if (length && reader->columns.items[index] != IGNORED) {
        size_t column = (size_t)reader->columns.items[index];
        reader->filled |= bit(column);
        reader->starts[column] = (uint32_t)reader->batch->text.count;
        vec_reserve(&reader->batch->text, reader->batch->text.count + length + 1);
        memcpy(reader->batch->text.items + reader->batch->text.count, cell, length);
        reader->batch->text.count += length;
        reader->batch->text.items[reader->batch->text.count++] = '\0';
    }
}

static void deliver_row(struct reader *reader)
{
    struct row_batch *batch = reader->batch;
    if (reader->header.is_absent && (reader->filled || reader->overfull) && !reader->total_line &&
        (reader->overfull || reader->cell_count < reader->columns.count)) {
        error_at(&reader->err, reader->where, "was the file cut short, or joined to another table?",
                 "this row has %zu cells, but the table has %zu columns", reader->cell_count, reader->columns.count);
    } else if (reader->overfull) {
        error_at(&reader->err, reader->where, FORMAT("put a cell that holds '%c' in quotes", reader->header.separator),
                 "this row has %zu cells, but the header has %zu", reader->cell_count, reader->columns.count);
    } else if (reader->filled && reader->cell_count < reader->columns.count && !source_line_was_ended(reader->source)) {
        error_at(&reader->err, reader->where, "if the file was not cut short, end it with a line break",
                 "the file ends in the middle of a row");
    } else if (reader->total_line == reader->where.line) {
        warnings_add(&reader->warnings, "%s: this row is taken for a total, and left out", PLACE(reader->where));
    } else if (reader->filled && !failed(&reader->err)) {
        reader->has_rows = true;
        vec_push(&batch->entries, (uint32_t)reader->where.line);
        vec_push(&batch->entries, reader->filled);
        FOR_EACH_BIT (column, reader->filled)
            vec_push(&batch->entries, reader->starts[column]);
    }
    if (batch->text.count >= BATCH_BYTES)
        reader->batch = channel_swap_full(&reader->channel, batch);
}

static void on_row_end(int ending, void *context)
{
    (void)ending;
    struct reader *reader = context;
    if (reader->past_header)
        deliver_row(reader);
    reader->past_header = true;
    reader->in_row = false;
    reader->cell_count = reader->filled = 0;
}

static size_t count_cells(const struct reader *reader, const char *line, size_t length)
{
    size_t cells = 1;
    for (size_t i = 0; i < length; i++)
        cells += line[i] == reader->header.separator;
    return cells;
}

/* A line that begins with # is a comment, unless its first cell is a spreadsheet's error value. A comment such as
 * "#TODO" has the form of one too, so an error value without a closing mark must be in a row of the table's width. */
static bool is_comment(const struct reader *reader, const char *line, size_t length)
{
    if (!length || *line != '#')
        return false;
    const char *separator = memchr(line, reader->header.separator, length);
    size_t first_length = separator ? (size_t)(separator - line) : length;
    while (line[first_length - 1] == ' ')
        first_length--;
    bool is_as_wide = count_cells(reader, line, length) >= reader->columns.count;
    if (is_as_wide && reader->first_text_column == 1)
        return false;
    bool is_marked =
        !memchr(line, ' ', first_length) && (strchr("!?", line[first_length - 1]) || memchr(line, '/', first_length));
    return !table_is_error_value(line, first_length) || !(is_as_wide || is_marked);
}

/* Without quotes, a separator inside free text looks like the end of a cell. The extra pieces can be dropped if it
 * makes no difference which column they came from, that is, if no column that is read lies between the free texts. */
static void find_extra_separators(struct reader *reader, const char *line, size_t length)
{
    size_t cells = count_cells(reader, line, length);
    if (cells <= reader->columns.count)
        return;
    bool is_certain = reader->first_text_column;
    for (size_t column = reader->first_text_column; column < reader->last_text_column; column++)
        is_certain &= reader->columns.items[column] == IGNORED;
    if (is_certain)
        reader->extra_separators = cells - reader->columns.count;
    else
        error_at(
            &reader->err, reader->where,
            FORMAT("if a name or a comment holds '%c', export the table without that column", reader->header.separator),
            "this row has %zu cells, but the header has %zu", cells, reader->columns.count);
}

static void *split_rows(void *context)
{
    struct reader *reader = context;
    int header_line = reader->header.line;
    reader->batch = channel_swap_full(&reader->channel, NULL);
    static const char quoting_hint[] = "put the whole cell in quotes, and double any quote inside it";
    struct error *err = &reader->err;
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)reader->header.separator);
    csv_set_blk_size(&parser, 4096);
    if (reader->layout->unquoted_text_columns)
        csv_set_quote(&parser, '\0');
    size_t length = 0, row_bytes = 0;
    for (int index = 0; !failed(err) && !atomic_load_explicit(&reader->abandoned, memory_order_relaxed);
         index += index <= header_line) {
        struct where where = source_where(reader->source);
        const char *line = source_take_line(reader->source, &length, err);
        if (!line)
            break;
        if (!reader->in_row) {
            if (index < header_line || (reader->past_header && is_comment(reader, line, length)))
                continue;
            reader->where = where;
            reader->in_row = true;
            row_bytes = 0;
            if (reader->past_header && reader->layout->unquoted_text_columns)
                find_extra_separators(reader, line, length);
        }
        if (csv_parse(&parser, line, length, on_cell, on_row_end, reader) != length ||
            csv_parse(&parser, "\n", 1, on_cell, on_row_end, reader) != 1)
            error_at(err, where, quoting_hint, "a quote is out of place");
        if ((row_bytes += length + 1) > (size_t)SOURCE_LINE_LIMIT + 1)
            break;
    }
    if (reader->in_row)
        error_at(err, reader->where, quoting_hint, "a quote on this line is never closed%s",
                 row_bytes > SOURCE_LINE_LIMIT ? FORMAT(" within the limit of %d MiB", SOURCE_LINE_LIMIT >> 20) : "");
    csv_free(&parser);
    reader->batch->is_last = true;
    channel_swap_full(&reader->channel, reader->batch);
    return NULL;
}

static void visit_rows(const struct table_layout *layout, struct row_batch *batch, struct table_row *row,
                       table_visitor *visit, void *context)
{
    for (size_t at = 0; at < batch->entries.count && !failed(row->err);) {
        row->where.line = (int)batch->entries.items[at++];
        uint32_t filled = batch->entries.items[at++];
        FOR_EACH_BIT (column, row->present)
            row->cells[column] = filled & bit(column) ? batch->text.items + batch->entries.items[at++] : "";
        FOR_EACH_BIT (column, layout->passes_error_values ? 0 : filled)
            if (row->cells[column][0] == '#' || g_ascii_isupper(row->cells[column][0]))
                table_refuse_error_value(row, column);
        visit(context, row);
    }
    batch->text.count = batch->entries.count = 0;
}

static void read_rows(struct reader *reader, table_visitor *visit, void *context, struct error *err)
{
    struct table_style style = {.separator = reader->header.separator};
    struct table_row row = {source_where(reader->source), .names = reader->layout->columns,
                            .present = reader->header.present, .style = &style, .err = err};
    for (size_t i = 0; i < TABLE_COLUMN_LIMIT; i++)
        row.cells[i] = "";
    struct row_batch batches[BATCHES] = {0}, *batch = NULL;
    channel_init(&reader->channel, batches, BATCHES, sizeof *batches);
    GThread *splitter = g_thread_new("table", split_rows, reader);
    while (!batch || !batch->is_last) {
        visit_rows(reader->layout, batch = channel_swap_used(&reader->channel, batch), &row, visit, context);
        atomic_store(&reader->abandoned, failed(err));
    }
    g_thread_join(splitter);
    channel_free(&reader->channel);
    for (size_t i = 0; i < BATCHES; i++) {
        vec_free(&batches[i].text);
        vec_free(&batches[i].entries);
    }
    if (!failed(err))
        *err = reader->err;
    table_check_decimal_marks(&style, row.where.file, err);
}

bool table_read(struct source *source, const struct table_layout *layout, table_visitor *visit, void *context,
                struct warnings *warnings, struct error *err)
{
    source_refuse_utf16(source, err);
    struct table_header header = table_find_header(source, layout);
    struct reader reader = {layout, source, header, .past_header = header.is_absent};
    for (int column = 0; header.is_absent && layout->columns[column]; column++)
        vec_push(&reader.columns, column);
    FOR_EACH_BIT (missing, bits_below(layout->required) & ~header.present) {
        g_autofree char *all = g_strjoinv(", ", (char **)layout->columns);
        error_at(err, (struct where){source_where(source).file, header.line + 1},
                 layout->advice ? layout->advice : FORMAT("the header takes these columns: %s", all),
                 "there is no '%s' column", layout->columns[missing]);
    }
    if (!failed(err))
        read_rows(&reader, visit, context, err);
    warnings_append(warnings, &reader.warnings);
    if (!reader.has_rows && !failed(err))
        warnings_add(warnings, "%s has a header, but no rows", source_where(source).file);
    warnings_free(&reader.warnings);
    vec_free(&reader.columns);
    return !failed(err);
}
