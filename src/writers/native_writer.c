/* Writes a native trace in two passes. The first finds the columns that any row uses, and the second writes the
 * rows. */
#include "writers/native_writer.h"

#include <csv.h>
#include <inttypes.h>

#include "base/bits.h"
#include "model/quantity.h"
#include "readers/traces/native.h"

static const enum native_column order[] = {TIME,  EVENT,       NAME,  NAMESPACE, TEMPLATE,     DURATION,    END,
                                           CPU,   MEMORY,      GPU,   PRIORITY,  AFTER,        NODE,        COUNT,
                                           GROUP, MIN_MEMBERS, QUEUE, CPU_USAGE, MEMORY_USAGE, INPUT_NODES, INPUT_SIZE};

struct row_writer {
    struct cluster_file *cluster; /* Exactly one of `cluster` and `generator` is set. */
    const struct generator *generator;
    FILE *out; /* NULL during the first pass. */
    uint64_t columns;
    const char *cells[NATIVE_COLUMNS];
    size_t rows;
    int64_t last_us;
    struct arena arena;
};

static const char *name_cell(struct row_writer *writer, const char *name)
{
    return name && *name && writer->cluster ? alias_of(writer->cluster->aliases, &writer->arena, name) : name;
}

static const char *seconds_cell(struct row_writer *writer, int64_t time_us)
{
    if (time_us == TIME_NEVER)
        return NULL;
    char *text = arena_format(&writer->arena, "%" PRId64 ".%06" PRId64, time_us / SECOND_US, time_us % SECOND_US);
    size_t length = strlen(text);
    while (text[length - 1] == '0')
        length--;
    text[length - (text[length - 1] == '.')] = '\0';
    return text;
}

static const char *amount_cell(struct row_writer *writer, int64_t amount, int resource)
{
    return amount == FROM_SPEC ? NULL : arena_format(&writer->arena, "%s", quantity_format(amount, resource).text);
}

/* Requests are written in the row even if the template has them, provided that this changes nothing, so that the trace
 * can be understood on its own. */
static void fill_converted_pod(struct row_writer *writer, const struct trace_event *event)
{
    const char **cells = writer->cells;
    const struct pod_requests *own = &event->spec->requests;
    cells[NAMESPACE] = name_cell(writer, event->spec->namespace);
    const char *template = cluster_file_pod_template(writer->cluster, event->spec);
    if (*template)
        cells[TEMPLATE] = arena_format(&writer->arena, "PodTemplate/%s", name_cell(writer, template));
    cells[PRIORITY] = arena_format(&writer->arena, "%d", event->priority);
    if (!cells[CPU] && request_is_plain(own->cpu))
        cells[CPU] = amount_cell(writer, own->cpu.amount, RESOURCE_CPU);
    if (!cells[MEMORY] && request_is_plain(own->memory))
        cells[MEMORY] = amount_cell(writer, own->memory.amount, RESOURCE_MEMORY);
    if (!cells[GPU] && own->gpu_milli)
        cells[GPU] = amount_cell(writer, own->gpu_milli, RESOURCE_GPU);
}

static void fill_generated_pod(struct row_writer *writer, const struct trace_event *event)
{
    const char **cells = writer->cells;
    size_t stem = (size_t)(strrchr(event->name, '-') - event->name);
    FOR_EACH (stream, writer->generator->streams) {
        if (strlen(stream->name) == stem && g_str_has_prefix(event->name, stream->name)) {
            cells[TEMPLATE] = stream->template;
            cells[QUEUE] = stream->queue;
        }
    }
    cells[NAMESPACE] =
        strcmp(event->spec->namespace, "default") != 0 || *cells[TEMPLATE] ? event->spec->namespace : NULL;
    cells[PRIORITY] =
        event->priority != event->spec->priority ? arena_format(&writer->arena, "%d", event->priority) : NULL;
}

static void fill_input(struct row_writer *writer, const struct input_data *input)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (block, input->blocks)
        FOR_EACH (holder, *block)
            g_string_append_printf(text, "%s%s",
                                   holder != block->items ? "|"
                                   : text->len            ? " "
                                                          : "",
                                   name_cell(writer, *holder));
    writer->cells[INPUT_NODES] = arena_text(&writer->arena, text->str, text->len);
    writer->cells[INPUT_SIZE] = amount_cell(writer, input->bytes, RESOURCE_MEMORY);
}

static void fill_pod(struct row_writer *writer, const struct trace_event *event)
{
    const char **cells = writer->cells;
    cells[CPU] = amount_cell(writer, event->millicpu, RESOURCE_CPU);
    cells[MEMORY] = amount_cell(writer, event->memory_bytes, RESOURCE_MEMORY);
    cells[GPU] = amount_cell(writer, event->gpu_milli, RESOURCE_GPU);
    cells[CPU_USAGE] = amount_cell(writer, event->usage.millicpu - 1, RESOURCE_CPU);
    cells[MEMORY_USAGE] = amount_cell(writer, event->usage.memory_bytes - 1, RESOURCE_MEMORY);
    if (event->input)
        fill_input(writer, event->input);
    cells[AFTER] = name_cell(writer, event->after);
    cells[NODE] = name_cell(writer, event->on_node);
    cells[COUNT] = event->count > 1 ? arena_format(&writer->arena, "%u", (unsigned)event->count) : NULL;
    /* If the input lacks the PodGroup, leave the cells empty. The template still names the group. */
    if (event->gang && event->gang->origin != GANG_NOT_FOUND) {
        cells[GROUP] = name_cell(writer, event->gang->name);
        cells[MIN_MEMBERS] = arena_format(&writer->arena, "%d", event->gang->min_members);
    }
    (writer->cluster ? fill_converted_pod : fill_generated_pod)(writer, event);
}

static void fill_update(struct row_writer *writer, const struct trace_event *event)
{
    const char **cells = writer->cells;
    cells[CPU] = amount_cell(writer, event->millicpu, RESOURCE_CPU);
    cells[MEMORY] = amount_cell(writer, event->memory_bytes, RESOURCE_MEMORY);
    cells[NAMESPACE] = name_cell(writer, trace_event_namespace(event));
    if (!event->keeps_spec)
        fill_converted_pod(writer, event);
    cells[PRIORITY] = cells[GPU] = NULL;
}

/* The trace is for podsim to read, so a cell is quoted if need be but is otherwise written exactly as it is. */
static void put_cells(const struct row_writer *writer, const char *const *cells)
{
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        const char *text = cells[order[i]] ? cells[order[i]] : "";
        if (!(writer->columns & bit(order[i])))
            continue;
        fputs(i ? "," : "", writer->out);
        if (strpbrk(text, ",;\t|\"\r\n"))
            csv_fwrite(writer->out, text, strlen(text));
        else
            fputs(text, writer->out);
    }
    fputc('\n', writer->out);
}

static void end_row(struct row_writer *writer)
{
    if (writer->out)
        put_cells(writer, writer->cells);
    for (size_t column = 0; column < NATIVE_COLUMNS; column++) {
        writer->columns |= writer->cells[column] && *writer->cells[column] ? bit(column) : 0;
        writer->cells[column] = NULL;
    }
    arena_reset(&writer->arena);
}

static void write_event(struct row_writer *writer, const struct trace_event *event)
{
    const char **cells = writer->cells;
    cells[TIME] = seconds_cell(writer, writer->last_us = event->time_us);
    cells[EVENT] = trace_kind_names[event->kind];
    cells[NAME] = name_cell(writer, event->name);
    cells[event->ends_at_fixed_time ? END : DURATION] =
        seconds_cell(writer, time_after(event->ends_at_fixed_time ? event->time_us : 0, event->duration_us));
    if (event->kind == TRACE_POD)
        fill_pod(writer, event);
    else if (event->kind == TRACE_POD_UPDATE)
        fill_update(writer, event);
    else if (event->kind == TRACE_POD_DELETE)
        cells[NAMESPACE] = name_cell(writer, event->namespace);
    else if (event->kind == TRACE_NODE_JOIN || event->kind == TRACE_NODE_UPDATE)
        cells[TEMPLATE] = name_cell(writer, cluster_file_node_template(writer->cluster, event->node));
    writer->rows++;
    end_row(writer);
}

static void write_events(struct row_writer *writer, uint64_t seed)
{
    writer->rows = 0;
    if (writer->cluster) {
        struct workload_cursor *cursor = workload_open(writer->cluster->scenario->workload, seed);
        for (const struct trace_event *event; (event = workload_next_row(cursor));)
            write_event(writer, event);
        workload_close(cursor);
    } else {
        struct generation *generation = generation_start(writer->generator, seed);
        for (const struct trace_event *event; (event = generation_next(generation));)
            write_event(writer, event);
        generation_end(generation);
    }
}

static size_t write_trace(struct row_writer writer, uint64_t seed, int64_t end_us, FILE *out)
{
    writer.columns = bit(TIME) | bit(EVENT) | bit(NAME);
    write_events(&writer, seed);
    writer.out = out;
    put_cells(&writer, native_columns);
    write_events(&writer, seed);
    if (writer.last_us < end_us) {
        writer.cells[TIME] = seconds_cell(&writer, end_us);
        writer.cells[EVENT] = "end";
        end_row(&writer);
    }
    arena_free(&writer.arena);
    return writer.rows;
}

size_t native_write(struct cluster_file *cluster, uint64_t seed, FILE *out)
{
    return write_trace((struct row_writer){cluster}, seed, cluster->scenario->workload->last_event_us, out);
}

size_t native_write_generated(const struct generator *generator, uint64_t seed, FILE *out)
{
    return write_trace((struct row_writer){.generator = generator}, seed, generator->length_us, out);
}
