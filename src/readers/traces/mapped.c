/* Reads any table through a mapping (see mapping.h and docs/mappings.md). Each row is translated into a row of the
 * native trace, which native.c then reads. */
#include <inttypes.h>

#include "base/bits.h"
#include "model/quantity.h"
#include "readers/traces/formats.h"
#include "readers/traces/native_names.h"
#include "readers/traces/sacct_jobs.h"

/* A job in an export of sacct whose run time is known only after the last row. */
struct postponed_row {
    struct table_row row;
    size_t number, run;
};

struct state {
    int64_t clock_us; /* For a cumulative time column, the sum of the gaps so far. */
    struct sacct_jobs jobs;
    VEC(struct postponed_row) postponed;
    struct arena row_arena;
};

/* A row that is being translated. `row` has the native columns, and `names` has their names for messages. */
struct translation {
    struct trace_builder *builder;
    const struct mapping *mapping;
    struct arena *arena;
    struct table_row row;
    const char *names[TARGETS];
};

static bool passes(const struct mapping *mapping, const struct row_filter *filter, const struct table_row *row)
{
    const char *cell = row->cells[filter->source];
    bool is_state = mapping->is_sacct && filter->source == mapping->sacct_places[SACCT_STATE];
    bool is_single = filter->allowed->kind == DOC_SCALAR;
    for (const struct doc *value = is_single ? filter->allowed : filter->allowed->first; value;
         value = is_single ? NULL : value->next) {
        const char *allowed = field_text(value, "", row->err);
        if (is_state ? sacct_state_is(cell, allowed) : g_ascii_strcasecmp(allowed, cell) == 0)
            return true;
    }
    return false;
}

/* Returns why the mapping's `only` leaves the row out, or NULL. A spreadsheet's error value might hide a wanted value,
 * so a row that fails for no other reason is an error, and is not just left out. */
static const char *apply_filters(const struct mapping *mapping, const struct table_row *row)
{
    const struct row_filter *failing = NULL;
    FOR_EACH (filter, mapping->filters) {
        const char *cell = row->cells[filter->source];
        if (!passes(mapping, filter, row) && (!failing || !table_is_error_value(cell, strlen(cell))))
            failing = filter;
    }
    if (failing)
        table_refuse_error_value(row, (size_t)failing->source);
    return failing ? failing->reason : NULL;
}

/* Translates a cell by the column's `values`, in which '*' matches anything else. */
static const char *look_up(const struct doc *values, const struct table_row *row, size_t source)
{
    DOC_EACH (entry, values)
        if (g_ascii_strcasecmp(entry->key, row->cells[source]) == 0)
            return field_text(entry, "", row->err);
    table_refuse_error_value(row, source);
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

/* Returns the text for one native column. Text that belongs to the mapping is copied, because reading a number may
 * change its decimal mark in place. */
static const char *cell_for(struct translation *to, const struct table_row *row, int target)
{
    const struct mapped_column *column = &to->mapping->targets[target];
    size_t source = (size_t)column->source;
    if (column->value)
        return arena_format(to->arena, "%s", column->value);
    if (column->source == NO_COLUMN || column->sacct_fields)
        return "";
    native_names_refuse_ambiguous(to->mapping, row, target);
    if (column->values)
        return arena_format(to->arena, "%s", look_up(column->values, row, source));
    table_refuse_error_value(row, source);
    if (target == START || target == END || (target == TIME && to->mapping->is_sacct)
            ? table_has_no_time(row, source)
            : !holds_text(target) && table_is_missing(row, source))
        return "";
    return target == DURATION && to->mapping->is_sacct ? sacct_respell_duration(to->arena, row->cells[source])
                                                       : row->cells[source];
}

static void set_cell(struct translation *to, int target, const char *cell)
{
    const char *prefix = to->mapping->targets[target].prefix;
    to->row.cells[target] = *cell && prefix ? arena_format(to->arena, "%s%s", prefix, cell) : cell;
    to->row.present |= *cell ? bit((size_t)target) : 0;
}

static void translate_cell(struct translation *to, const struct table_row *row, int target)
{
    int source = to->mapping->targets[target].source;
    set_cell(to, target, cell_for(to, row, target));
    to->names[target] = source != NO_COLUMN ? row->names[source] : target == START ? "start" : native_columns[target];
}

static void begin_translation(struct translation *to, struct trace_reader *reader, const struct table_row *row)
{
    *to = (struct translation){reader->builder,
                               reader->mapping,
                               &((struct state *)reader->state)->row_arena,
                               {row->where, .names = to->names, .style = row->style, .err = row->err}};
    arena_reset(to->arena);
}

static int64_t read_time_us(struct translation *from, int target)
{
    const struct mapped_column *column = &from->mapping->targets[target];
    if (!column->factor && from->mapping->is_sacct && target != DURATION)
        sacct_refuse_serial_date(&from->row, (size_t)target);
    if (!column->factor)
        return target == DURATION || column->is_cumulative
                   ? table_duration_us(&from->row, (size_t)target, 0)
                   : trace_builder_read_time_us(from->builder, &from->row, (size_t)target);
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
    native_add_row(from->builder, &part, times);
}

/* How much of one resource each of a row's pods gets. The first `with_extra` pods get one GPU or core more. */
struct share {
    int64_t amount, with_extra;
    bool is_set;
};

/* Divides a row's total among its `count` pods. Whole GPUs are never split between pods, and neither are the cores of a
 * Slurm job. `is_set` is false if the cell can be read as it stands. */
static struct share divide_among_pods(const struct translation *from, int target, int64_t count)
{
    const struct mapped_column *column = &from->mapping->targets[target];
    if (mapping_resource_of(target) == RESOURCE_UNTRACKED || !*from->row.cells[target] ||
        !(column->factor || column->is_total))
        return (struct share){0};
    int64_t amount = read_amount(from, target), parts = column->is_total ? count : 1;
    if ((target == GPU || (target == CPU && column->sacct_fields)) && amount % MILLI == 0)
        return (struct share){amount / MILLI / parts * MILLI, amount / MILLI % parts, true};
    return (struct share){(amount + parts - 1) / parts, 0, true};
}

/* Adds the translated row. If its pods get unequal shares, it becomes one row for each size of pod, largest first. */
static void add_rows(struct translation *from, struct row_times times, int64_t count)
{
    struct share shares[NATIVE_COLUMNS];
    for (int target = 0; target < NATIVE_COLUMNS; target++)
        shares[target] = divide_among_pods(from, target, count);
    if (from->mapping->makes_gangs && count > 1 && !*from->row.cells[GROUP]) {
        from->row.cells[GROUP] =
            trace_builder_unique_gang_name(from->builder, from->row.cells[NAMESPACE], from->row.cells[NAME]);
        from->row.present |= bit(GROUP);
    }
    for (int64_t first = 0, part = 0; first < count; part++) {
        int64_t end = count;
        for (int target = 0; target < NATIVE_COLUMNS; target++) {
            bool gets_extra = first < shares[target].with_extra;
            end = gets_extra ? MIN(end, shares[target].with_extra) : end;
            if (shares[target].is_set)
                set_amount(from, target, shares[target].amount + (gets_extra ? MILLI : 0));
        }
        if (end - first == count)
            native_add_row(from->builder, &from->row, times);
        else
            add_part(from, times, end - first, part == 0 ? "" : part == 1 ? "-rest" : "-last");
        first = end;
    }
}

static void translate_job_amount(struct translation *to, const struct sacct_job *job, int target, int64_t cpus)
{
    uint64_t fields = to->mapping->targets[target].sacct_fields;
    int64_t amount = sacct_amount(&job->fields, target, fields, cpus);
    if (amount)
        set_cell(to, target, arena_format(to->arena, "%" PRId64, amount));
}

/* Fills the cells that are worked out from the fields of sacct. */
static void translate_job(struct translation *to, const struct state *state, const struct sacct_job *job)
{
    const struct mapped_column *targets = to->mapping->targets;
    if (targets[NAME].sacct_fields)
        set_cell(to, NAME, sacct_job_name(job, to->arena));
    if (targets[DURATION].sacct_fields)
        set_cell(
            to, DURATION,
            arena_format(to->arena, "%" PRId64 "us", sacct_job_run_time_us(&state->jobs, to->builder, job, to->arena)));
    if (to->mapping->makes_gangs && !*to->row.cells[GROUP])
        set_cell(to, GROUP, sacct_job_shared_gang(job, to->arena));
    translate_job_amount(to, job, COUNT, 0);
    translate_job_amount(to, job, CPU, 0);
    translate_job_amount(to, job, GPU, 0);
    int64_t cpus = sacct_amount(&job->fields, CPU, SACCT_ANY_FIELD, 0);
    if (!cpus && *to->row.cells[CPU])
        cpus = (read_amount(to, CPU) + MILLI - 1) / MILLI *
               (targets[CPU].is_total ? 1 : table_integer(&to->row, COUNT, 1, 0, ROW_POD_LIMIT));
    translate_job_amount(to, job, MEMORY, cpus);
}

static int64_t advance_clock(struct state *state, int64_t gap_us)
{
    return state->clock_us = MIN(state->clock_us + MAX(gap_us, 0), TIME_LIMIT_US);
}

/* Works out the row's arrival and run time. Returns why the row is left out, or NULL. */
static const char *read_times(struct translation *from, struct state *state, struct row_times *times)
{
    const char *const *cells = from->row.cells;
    const struct mapped_column *targets = from->mapping->targets;
    int arrival = mapping_gives(from->mapping, TIME) && !targets[TIME].is_ambiguous ? TIME : START;
    *times = (struct row_times){*cells[arrival] ? read_time_us(from, arrival) : TIME_AT_START, TIME_NEVER};
    if (!*cells[arrival] && !from->mapping->is_of_nodes)
        return "without a time";
    if (targets[TIME].is_cumulative)
        times->time_us = advance_clock(state, times->time_us);
    if (targets[START].source != NO_COLUMN && !*cells[START])
        return "that never started, and so have no run time";
    times->duration_us = *cells[DURATION] ? read_time_us(from, DURATION) : TIME_NEVER;
    if (targets[START].source == NO_COLUMN) {
        if (*cells[END])
            native_set_end(&from->row, read_time_us(from, END), times);
        return NULL;
    }
    struct row_times run = {read_time_us(from, START), times->duration_us};
    if (*cells[END])
        native_set_end(&from->row, read_time_us(from, END), &run);
    times->duration_us = run.duration_us;
    return NULL;
}

/* `job` is NULL unless the table is an export of sacct. `number` counts the rows from 1. */
static void add_row(struct trace_reader *reader, const struct table_row *row, const struct sacct_job *job,
                    size_t number)
{
    struct state *state = reader->state;
    struct translation translation;
    begin_translation(&translation, reader, row);
    for (int target = 0; target < TARGETS; target++)
        translate_cell(&translation, row, target);
    if (job)
        translate_job(&translation, state, job);
    struct row_times times;
    const char *omission = read_times(&translation, state, &times);
    int64_t count = omission ? 0 : table_integer(&translation.row, COUNT, 1, 0, ROW_POD_LIMIT);
    int cores = reader->mapping->targets[CPU].source;
    if (count && reader->mapping->is_of_nodes && cores != NO_COLUMN && !*translation.row.cells[CPU] &&
        !*translation.row.cells[TEMPLATE])
        error_at(row->err, row->where, "fill it in, or take the row out", "this node has no %s", row->names[cores]);
    translation.row.present &= bits_below(NATIVE_COLUMNS);
    if (!*translation.row.cells[NAME] && !*translation.row.cells[EVENT])
        translation.row.cells[NAME] =
            arena_format(&state->row_arena, "%s-%zu", reader->mapping->is_of_nodes ? "node" : "pod", number);
    if (count)
        add_rows(&translation, times, count);
    else
        reader_leave_out(reader, omission ? omission : "with a count of zero");
}

/* For a cumulative time column. A row that `only` leaves out still moves the later rows' times by its gap. */
static void keep_gap(struct trace_reader *reader, const struct table_row *row)
{
    struct translation translation;
    begin_translation(&translation, reader, row);
    translate_cell(&translation, row, TIME);
    if (*translation.row.cells[TIME])
        advance_clock(reader->state, read_time_us(&translation, TIME));
}

static void postpone(struct trace_reader *reader, const struct table_row *row, size_t run)
{
    struct postponed_row copy = {*row, reader->report.rows, run};
    FOR_EACH_BIT (column, row->present)
        copy.row.cells[column] = arena_text(&reader->builder->arena, row->cells[column], strlen(row->cells[column]));
    vec_push(&((struct state *)reader->state)->postponed, copy);
}

static void add_postponed_rows(struct trace_reader *reader)
{
    struct state *state = reader->state;
    struct table_style style = {0};
    FOR_EACH (postponed, state->postponed) {
        postponed->row.style = &style;
        struct sacct_job job = sacct_job_of(reader->mapping, &postponed->row);
        job.run = postponed->run;
        add_row(reader, &postponed->row, &job, postponed->number);
    }
    vec_free(&state->postponed);
}

static void read_job(struct trace_reader *reader, const struct table_row *row)
{
    struct sacct_job job = sacct_job_of(reader->mapping, row);
    const char *omission = sacct_accept_job(&((struct state *)reader->state)->jobs, reader->builder, &job);
    if (omission)
        reader_leave_out(reader, omission);
    else if (reader->mapping->targets[DURATION].sacct_fields && sacct_job_needs_last_time(&job))
        postpone(reader, row, job.run);
    else
        add_row(reader, row, &job, reader->report.rows);
}

static void read_row(void *context, const struct table_row *row)
{
    struct trace_reader *reader = context;
    const char *omission = apply_filters(reader->mapping, row);
    if (omission && reader->mapping->targets[TIME].is_cumulative)
        keep_gap(reader, row);
    if (omission)
        reader_leave_out(reader, omission);
    else if (reader->mapping->is_sacct)
        read_job(reader, row);
    else
        add_row(reader, row, NULL, reader->report.rows);
}

static void read_table(struct trace_reader *reader, struct source *source)
{
    struct trace_builder *builder = reader->builder;
    const struct mapping *mapping = reader->mapping;
    struct where where = source_where(source);
    bool was_of_nodes = builder->reads_nodes;
    if (was_of_nodes && !mapping->is_of_nodes)
        error_at(builder->in->err, where, "give it with --trace", "this is a table of pods, not of nodes");
    if (!mapping->is_of_nodes && mapping->targets[TIME].source == NO_COLUMN && !mapping->targets[TIME].value &&
        mapping->targets[START].source == NO_COLUMN)
        error_at(builder->in->err, where,
                 "add --column time=COLUMN, or 'time={value: 0}' for pods that all come at once",
                 "the mapping gives the rows no time");
    if (mapping->note)
        warnings_add_once(builder->in->warnings, mapping->note, "%s is read with the mapping %s: %s", where.file,
                          mapping->name, mapping->note);
    else if (*mapping->unread_names)
        warnings_add(builder->in->warnings, "%s: the mapping leaves these columns unread: %s", where.file,
                     mapping->unread_names);
    if (*mapping->adopted_names)
        warnings_add(builder->in->warnings,
                     "%s: these columns have native names, and are read as in a native trace: %s", where.file,
                     mapping->adopted_names);
    if (mapping->targets[TIME].is_cumulative && ((struct state *)reader->state)->clock_us)
        warnings_add(builder->in->warnings, "%s: its times are gaps, so it begins where the file before it ended",
                     where.file);
    reader->report.format =
        reader->report.rows && strcmp(reader->report.format, mapping->name) != 0 ? "mapped" : mapping->name;
    builder->reads_nodes = mapping->is_of_nodes;
    if (!failed(builder->in->err))
        reader_read_table(reader, source, &mapping->layout, read_row);
    add_postponed_rows(reader);
    builder->reads_nodes = was_of_nodes;
}

static void finish(struct trace_reader *reader)
{
    struct state *state = reader->state;
    if (state->jobs.unfinished && reader->mapping->targets[DURATION].sacct_fields)
        warnings_add(reader->builder->in->warnings,
                     "jobs that were still running when sacct listed them run for as long as they had by then: %zu",
                     state->jobs.unfinished);
    sacct_jobs_free(&state->jobs);
    arena_free(&state->row_arena);
}

const struct trace_format format_mapped = {"mapped", NULL, read_table, finish, sizeof(struct state)};
