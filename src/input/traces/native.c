/* podsim's own CSV trace; see docs/inputs.md. */
#include "base/bits.h"
#include "base/clock.h"
#include "input/traces/formats.h"
#include "model/quantity.h"
#include "text/table.h"

enum native_column {
    TIME,
    EVENT,
    NAME,
    DURATION,
    CPU,
    MEMORY,
    GPU,
    GPU_MODELS,
    ZONE,
    PODS,
    NAMESPACE,
    PRIORITY,
    TEMPLATE,
    END,
    AFTER,
    COLUMN_COUNT
};

static const struct table_layout layout = {NAMES("time", "event", "name", "duration", "cpu", "memory", "gpu",
                                                 "gpu_models", "zone", "pods", "namespace", "priority", "template",
                                                 "end", "after"),
                                           1};

static const char *const event_names[] = {
    "pod-delete", "node-join", "node-fail", "node-recover", "node-cordon", "node-uncordon", "node-remove", "pod", NULL};

/* The columns that mean something for each kind of event, besides its time, kind and name. */
static const uint64_t columns_read[] = {
    [TRACE_POD] = ~(1U << PODS),
    [TRACE_POD_DELETE] = 1U << NAMESPACE,
    [TRACE_NODE_JOIN] =
        1U << DURATION | 1U << END | 1U << CPU | 1U << MEMORY | 1U << GPU | 1U << GPU_MODELS | 1U << ZONE | 1U << PODS,
    [TRACE_NODE_FAIL] = 1U << DURATION | 1U << END,
    [TRACE_NODE_CORDON] = 1U << DURATION | 1U << END,
};

static bool looks_like_date(const char *text)
{
    return g_ascii_isalpha(*text) || strchr(text, '/') || strchr(text, '.') != strrchr(text, '.') ||
           (*text && strchr(text + 1, '-') != strrchr(text + 1, '-'));
}

static int64_t read_time_us(struct survey *survey, const struct table_row *row, enum native_column column)
{
    const char *text = row->cells[column];
    int64_t time_us = 0;
    bool plain = !text[strspn(text, "0123456789.")] && strchr(text, '.') == strrchr(text, '.');
    enum date_result result = plain ? DATE_INVALID : date_parse(text, &survey->date_order, &time_us);
    if (result == DATE_AMBIGUOUS)
        error_at(row->err, row->where,
                 "write dates like 2026-04-03, or add --set workload.dateOrder=day-first or month-first",
                 "the date '%s' is ambiguous: its day and month could be either way round", text);
    else if (result == DATE_INVALID && !plain && looks_like_date(text))
        error_at(row->err, row->where, "write seconds, a time like 1h30m, or a date like 2026-04-03 09:30:00",
                 "bad %s '%s'", row->names[column], text);
    else if (result == DATE_INVALID)
        time_us = table_duration_us(row, column, 0);
    struct where *first = result == DATE_READ ? &survey->first_date : &survey->first_offset;
    if (!first->file)
        *first = row->where;
    return time_us;
}

static enum trace_kind read_kind(const struct table_row *row)
{
    if (!*row->cells[EVENT] || strcmp(row->cells[EVENT], "pod") == 0)
        return TRACE_POD;
    g_autofree char *name = g_strdelimit(g_ascii_strdown(row->cells[EVENT], -1), "_ ", '-');
    for (enum trace_kind kind = 0; event_names[kind]; kind++)
        if (strcmp(name, event_names[kind]) == 0)
            return kind;
    if (strcmp(name, "node-drain") == 0)
        error_at(row->err, row->where, "use node-cordon or node-remove", "drains are not simulated yet");
    error_unknown(row->err, row->where, "event", row->cells[EVENT], event_names);
    return TRACE_POD;
}

static int64_t read_amount(const struct table_row *row, enum native_column column, int resource, int64_t fallback)
{
    return *row->cells[column]
               ? quantity_read(table_number(row, column), resource, row->names[column], row->where, row->err)
               : fallback;
}

static void read_span(struct survey *survey, const struct table_row *row, struct trace_event *event)
{
    event->duration_us = table_duration_us(row, DURATION, TIME_NEVER);
    if (!*row->cells[END])
        return;
    event->duration_us = read_time_us(survey, row, END) - event->time_us;
    event->ends_at_fixed_time = true;
    if (*row->cells[DURATION])
        error_at(row->err, row->where, "keep duration for a job, or end for a service",
                 "this row has both a duration and an end");
    if (event->duration_us < 0)
        error_at(row->err, row->where, "end is a time like the one in the time column; a length goes under duration",
                 "the end '%s' is before the time '%s'", row->cells[END], row->cells[TIME]);
}

/* The names with single spaces between them. The caller frees the text. */
static char *join_names(const char *list)
{
    g_auto(GStrv) names = g_strsplit_set(list, " |,;", -1);
    GString *joined = g_string_new(NULL);
    for (char **name = names; *name; name++)
        if (**name)
            g_string_append_printf(joined, "%s%s", joined->len ? " " : "", *name);
    return g_string_free(joined, false);
}

static void add_pod(struct survey *survey, const struct table_row *row, struct trace_event *event)
{
    const char *const *cells = row->cells;
    if (!(event->spec = survey_spec(
              survey, &(struct pod_description){cells[NAMESPACE], cells[TEMPLATE], cells[ZONE], cells[GPU_MODELS]},
              row->where)))
        return;
    event->millicpu = read_amount(row, CPU, RESOURCE_CPU, FROM_SPEC);
    event->memory_bytes = read_amount(row, MEMORY, RESOURCE_MEMORY, FROM_SPEC);
    event->gpu_milli = read_amount(row, GPU, RESOURCE_GPU, FROM_SPEC);
    event->priority = (int32_t)table_integer(row, PRIORITY, event->spec->priority, INT32_MIN, INT32_MAX);
    note_if_tiny_memory(survey->in, event->memory_bytes, row->where);
    char number[32];
    if (!*event->name)
        event->name = format_into(number, sizeof number, "pod-%zu", survey->result->workload.pod_count + 1);
    g_autofree char *after = *cells[AFTER] ? join_names(cells[AFTER]) : NULL;
    event->after = after;
    survey_add(survey, event, row->where);
}

static const struct node_spec *read_node(struct survey *survey, const struct table_row *row)
{
    struct catalog *catalog = survey->in->catalog;
    struct node_spec *node = node_spec_create(catalog, row->cells[NAME], NULL, row->where);
    node_spec_set_allocatable(catalog, node, RESOURCE_CPU, read_amount(row, CPU, RESOURCE_CPU, 0));
    node_spec_set_allocatable(catalog, node, RESOURCE_MEMORY, read_amount(row, MEMORY, RESOURCE_MEMORY, 0));
    node_spec_set_allocatable(catalog, node, RESOURCE_GPU, read_amount(row, GPU, RESOURCE_GPU, 0));
    node_spec_set_allocatable(catalog, node, RESOURCE_PODS, read_amount(row, PODS, RESOURCE_PODS, DEFAULT_POD_SLOTS));
    node_spec_set_label(catalog, node, LABEL_ZONE, row->cells[ZONE]);
    node_spec_set_label(catalog, node, LABEL_GPU_MODEL, row->cells[GPU_MODELS]);
    if (!*row->cells[CPU] && !*row->cells[MEMORY] && !*row->cells[GPU] && !*row->cells[PODS])
        error_at(row->err, row->where, "fill in its cpu and memory; a failed node comes back with node-recover",
                 "the node %s joins without a size", node->name);
    node_spec_check_sizes(survey->in, node);
    return node;
}

static void read_row(void *context, const struct table_row *row)
{
    struct survey *survey = context;
    struct trace_event event = {.kind = read_kind(row), .name = row->cells[NAME]};
    if (!*row->cells[TIME])
        error_at(row->err, row->where, "every row needs one; 0 is the start", "this row has no time");
    event.time_us = read_time_us(survey, row, TIME);
    read_span(survey, row, &event);
    FOR_EACH_BIT (column, row->present & ~columns_read[event.kind] & ~bits_below(DURATION))
        if (*row->cells[column])
            notices_add_once(survey->in->notices, FORMAT("%s on %d", row->names[column], event.kind),
                             "%s:%d: the column '%s' means nothing for a %s row", row->where.file, row->where.line,
                             row->names[column], event_names[event.kind]);
    if (event.kind == TRACE_POD) {
        add_pod(survey, row, &event);
        return;
    }
    if (!*event.name)
        error_at(row->err, row->where, "fill in the name column", "this %s row does not say which one",
                 event_names[event.kind]);
    if (event.kind == TRACE_NODE_JOIN)
        event.node = read_node(survey, row);
    else if (event.kind == TRACE_POD_DELETE && *row->cells[NAMESPACE])
        event.namespace = catalog_intern(survey->in->catalog, row->cells[NAMESPACE]);
    survey_add(survey, &event, row->where);
}

static void read_native(struct survey *survey, struct source *source)
{
    table_read(source, &layout, read_row, survey, survey->in->notices, survey->in->err);
}

const struct trace_format format_native = {"native", NULL, read_native};
