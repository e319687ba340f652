/* Any table, through a mapping. */
#include <inttypes.h>

#include "base/bits.h"
#include "input/traces/formats.h"
#include "input/traces/mapping.h"
#include "model/quantity.h"

struct state {
    int64_t clock_us; /* The sum of the intervals so far. */
    struct arena row_arena;
};

/* A row on its way from the table's columns to the native ones. */
struct translation {
    struct survey *survey;
    const struct mapping *mapping;
    struct arena *arena;
    struct table_row row;
    const char *names[TARGETS];
};

static bool passes(const struct row_filter *filter, const struct table_row *row)
{
    const char *cell = row->cells[filter->source];
    DOC_EACH (value, filter->allowed)
        if (g_ascii_strcasecmp(field_text(value, "", row->err), cell) == 0)
            return true;
    return filter->allowed->kind == DOC_SCALAR && g_ascii_strcasecmp(filter->allowed->text, cell) == 0;
}

static const char *look_up(const struct doc *values, const struct table_row *row, size_t source)
{
    DOC_EACH (entry, values)
        if (g_ascii_strcasecmp(entry->key, row->cells[source]) == 0)
            return field_text(entry, "", row->err);
    if (!doc_get(values, "*") && *row->cells[source])
        error_at(row->err, row->where, "add it under values in the mapping, or '*' for all others",
                 "the mapping has no value for the %s '%s'", row->names[source], row->cells[source]);
    return field_text(doc_get(values, "*"), "", row->err);
}

static bool holds_text(int target)
{
    return target != TIME && target != START && target != END && target != DURATION && target != PRIORITY &&
           target != COUNT && target != PODS && target != MIN_MEMBERS &&
           mapping_resource_of(target) == RESOURCE_UNTRACKED;
}

/* Cells are copied where they are the mapping's, because reading a number may change its decimal mark. */
static void translate_cell(struct translation *to, const struct table_row *row, int target)
{
    const struct mapped_column *column = &to->mapping->targets[target];
    size_t source = (size_t)column->source;
    const char *cell = column->value                 ? arena_format(to->arena, "%s", column->value)
                       : column->source == NO_COLUMN ? ""
                       : column->values ? arena_format(to->arena, "%s", look_up(column->values, row, source))
                       : !holds_text(target) && table_is_missing(row, source) ? ""
                                                                              : row->cells[source];
    to->row.cells[target] = *cell && column->prefix ? arena_format(to->arena, "%s%s", column->prefix, cell) : cell;
    to->row.present |= *cell ? bit((size_t)target) : 0;
    to->names[target] = column->source != NO_COLUMN ? row->names[source]
                        : target == START           ? "start"
                                                    : native_columns[target];
}

static int64_t read_time_us(struct translation *from, int target)
{
    const struct mapped_column *column = &from->mapping->targets[target];
    if (!column->factor)
        return target == DURATION || column->is_cumulative
                   ? table_duration_us(&from->row, (size_t)target, 0)
                   : survey_read_time_us(from->survey, &from->row, (size_t)target);
    int64_t time_us =
        table_scaled(&from->row, (size_t)target, column->factor, column->shift, TIME_LIMIT_US) - column->zero_us;
    if (time_us < 0)
        error_at(from->row.err, from->row.where, "check the column's unit", "this date is before 1970");
    return time_us;
}

static int64_t read_amount(const struct translation *from, int target)
{
    const struct table_row *row = &from->row;
    int64_t factor = from->mapping->targets[target].factor;
    return factor ? table_scaled(row, (size_t)target, factor, 0, QUANTITY_LIMIT)
                  : quantity_read(table_number(row, (size_t)target), mapping_resource_of(target), row->names[target],
                                  row->where, row->err);
}

static void set_amount(struct translation *to, int target, int64_t amount)
{
    to->row.cells[target] =
        arena_format(to->arena, "%" PRId64 "%s", amount, mapping_resource_of(target) == RESOURCE_MEMORY ? "" : "m");
}

static void add_part(struct translation *from, struct row_times times, int64_t count, const char *suffix)
{
    struct table_row part = from->row;
    part.cells[NAME] = arena_format(from->arena, "%s%s", part.cells[NAME], suffix);
    part.cells[COUNT] = arena_format(from->arena, "%" PRId64, count);
    native_add_row(from->survey, &part, times);
}

/* Whole cards that do not divide evenly make two rows, the first with a card more for each pod. */
static void add_rows(struct translation *from, struct row_times times, int64_t count)
{
    int64_t fuller = 0, gpu_milli = 0;
    for (int target = 0; target < NATIVE_COLUMNS; target++) {
        const struct mapped_column *column = &from->mapping->targets[target];
        if (mapping_resource_of(target) == RESOURCE_UNTRACKED || !*from->row.cells[target] ||
            !(column->factor || column->is_total))
            continue;
        int64_t amount = read_amount(from, target), parts = column->is_total ? count : 1;
        bool is_cards = target == GPU && amount % MILLI == 0;
        set_amount(from, target,
                   is_cards ? (gpu_milli = amount / MILLI / parts * MILLI) : (amount + parts - 1) / parts);
        fuller += is_cards ? amount / MILLI % parts : 0;
    }
    if (from->mapping->makes_gangs && count > 1 && !*from->row.cells[GROUP]) {
        from->row.cells[GROUP] =
            survey_fresh_gang_name(from->survey, from->row.cells[NAMESPACE], from->row.cells[NAME]);
        from->row.present |= bit(GROUP);
    }
    if (!fuller) {
        native_add_row(from->survey, &from->row, times);
        return;
    }
    set_amount(from, GPU, gpu_milli + MILLI);
    add_part(from, times, fuller, "");
    set_amount(from, GPU, gpu_milli);
    add_part(from, times, count - fuller, "-rest");
}

/* Returns why the row is left out, or NULL. */
static const char *read_times(struct translation *from, struct state *state, struct row_times *times)
{
    const char *const *cells = from->row.cells;
    const struct mapped_column *targets = from->mapping->targets;
    int arrival = targets[TIME].source == NO_COLUMN && !targets[TIME].value ? START : TIME;
    *times = (struct row_times){*cells[arrival] ? read_time_us(from, arrival) : TIME_AT_START,
                                *cells[DURATION] ? read_time_us(from, DURATION) : TIME_NEVER};
    if (!*cells[arrival] && !from->mapping->is_of_nodes)
        return "without a time";
    if (targets[TIME].is_cumulative)
        times->time_us = state->clock_us = MIN(state->clock_us + MAX(times->time_us, 0), TIME_LIMIT_US);
    if (targets[START].source == NO_COLUMN) {
        if (*cells[END])
            native_set_end(&from->row, read_time_us(from, END), times);
        return NULL;
    }
    if (!*cells[START])
        return "that never started, and so have no run time";
    struct row_times run = {read_time_us(from, START), times->duration_us};
    if (*cells[END])
        native_set_end(&from->row, read_time_us(from, END), &run);
    times->duration_us = run.duration_us;
    return NULL;
}

static void read_row(void *context, const struct table_row *row)
{
    struct trace_reader *reader = context;
    struct state *state = reader->state;
    struct translation translation = {reader->survey,
                                      reader->mapping,
                                      &state->row_arena,
                                      {row->where, .names = translation.names, .style = row->style, .err = row->err}};
    arena_reset(&state->row_arena);
    for (int target = 0; target < TARGETS; target++)
        translate_cell(&translation, row, target);
    struct row_times times;
    const char *omission = read_times(&translation, state, &times);
    FOR_EACH (filter, reader->mapping->filters)
        omission = passes(filter, row) ? omission : filter->reason;
    int64_t count = omission ? 0 : table_integer(&translation.row, COUNT, 1, 0, ROW_POD_LIMIT);
    int cores = reader->mapping->targets[CPU].source;
    if (count && reader->mapping->is_of_nodes && cores != NO_COLUMN && !*translation.row.cells[CPU] &&
        !*translation.row.cells[TEMPLATE])
        error_at(row->err, row->where, "fill it in, or take the row out", "this node has no %s", row->names[cores]);
    translation.row.present &= bits_below(NATIVE_COLUMNS);
    if (!*translation.row.cells[NAME] && !*translation.row.cells[EVENT])
        translation.row.cells[NAME] = arena_format(&state->row_arena, "%s-%zu",
                                                   reader->mapping->is_of_nodes ? "node" : "pod", reader->report.rows);
    if (count)
        add_rows(&translation, times, count);
    else
        reader_leave_out(reader, omission ? omission : "with a count of zero");
}

static void read_table(struct trace_reader *reader, struct source *source)
{
    struct survey *survey = reader->survey;
    const struct mapping *mapping = reader->mapping;
    struct where where = source_where(source);
    bool was_of_nodes = survey->reads_nodes;
    if (was_of_nodes && !mapping->is_of_nodes)
        error_at(survey->in->err, where, "give it with --trace", "this is a table of pods, not of nodes");
    if (!mapping->is_of_nodes && mapping->targets[TIME].source == NO_COLUMN && !mapping->targets[TIME].value &&
        mapping->targets[START].source == NO_COLUMN)
        error_at(survey->in->err, where,
                 "add --column time=COLUMN, or 'time={value: 0}' for pods that all come at once",
                 "the mapping gives the rows no time");
    if (mapping->note)
        notices_add_once(survey->in->notices, mapping->name, "%s is read with the mapping %s: %s", where.file,
                         mapping->name, mapping->note);
    else if (table_find_header(source, &mapping->layout).unknown)
        notices_add(survey->in->notices, "%s: the mapping leaves %zu of its columns unread", where.file,
                    table_find_header(source, &mapping->layout).unknown);
    if (mapping->targets[TIME].is_cumulative && ((struct state *)reader->state)->clock_us)
        notices_add(survey->in->notices, "%s: its times are gaps, so it begins where the file before it ended",
                    where.file);
    reader->report.format =
        reader->report.rows && strcmp(reader->report.format, mapping->name) != 0 ? "mapped" : mapping->name;
    survey->reads_nodes = mapping->is_of_nodes;
    if (!failed(survey->in->err))
        reader_read_table(reader, source, &mapping->layout, read_row);
    survey->reads_nodes = was_of_nodes;
}

static void finish(struct trace_reader *reader)
{
    arena_free(&((struct state *)reader->state)->row_arena);
}

const struct trace_format format_mapped = {"mapped", NULL, read_table, finish, sizeof(struct state)};
