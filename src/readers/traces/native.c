/* Reads podsim's native CSV trace, which is specified in docs/inputs.md. */
#include "readers/traces/native.h"
#include "base/bits.h"
#include "base/clock.h"
#include "model/quantity.h"
#include "readers/traces/formats.h"
#include "text/table.h"
#include "world/scenario.h"

const char *const native_columns[] = {
    "time",        "event",     "name",      "duration",     "cpu",         "memory",     "gpu",  "gpu_models", "zone",
    "pods",        "namespace", "priority",  "template",     "end",         "after",      "node", "count",      "group",
    "min_members", "queue",     "cpu_usage", "memory_usage", "input_nodes", "input_size", NULL};

enum {
    NODE_COLUMNS = 1U << CPU | 1U << MEMORY | 1U << GPU | 1U << GPU_MODELS | 1U << ZONE | 1U << PODS | 1U << TEMPLATE
};

/* The columns that mean something for each kind of event, besides its time, kind and name. */
static const uint64_t columns_read[] = {
    [TRACE_POD] = ~(1U << PODS),
    [TRACE_POD_DELETE] = 1U << NAMESPACE,
    [TRACE_POD_UPDATE] = 1U << NAMESPACE | 1U << TEMPLATE | 1U << CPU | 1U << MEMORY,
    [TRACE_NODE_JOIN] = 1U << DURATION | 1U << END | NODE_COLUMNS,
    [TRACE_NODE_UPDATE] = NODE_COLUMNS,
    [TRACE_NODE_DRAIN] = 1U << DURATION | 1U << END,
    [TRACE_NODE_FAIL] = 1U << DURATION | 1U << END,
    [TRACE_NODE_CORDON] = 1U << DURATION | 1U << END,
};

static enum trace_kind read_kind(const struct table_row *row)
{
    if (!*row->cells[EVENT] || strcmp(row->cells[EVENT], "pod") == 0)
        return TRACE_POD;
    g_autofree char *name = g_strdelimit(g_ascii_strdown(row->cells[EVENT], -1), "_ ", '-');
    for (enum trace_kind kind = 0; trace_kind_names[kind]; kind++)
        if (strcmp(name, trace_kind_names[kind]) == 0)
            return kind;

    error_unknown(row->err, row->where, "event", row->cells[EVENT], trace_kind_names);
    return TRACE_POD;
}

static int64_t read_amount(const struct table_row *row, enum native_column column, int resource, int64_t fallback)
{
    return *row->cells[column]
               ? quantity_read(table_number(row, column), resource, row->names[column], row->where, row->err)
               : fallback;
}

void native_set_end(const struct table_row *row, int64_t end_us, struct row_times *times)
{
    if (times->time_us == TIME_AT_START)
        error_at(row->err, row->where, "fill in its time", "this row has an end, but no time");
    if (times->duration_us != TIME_NEVER)
        error_at(row->err, row->where, "keep duration for a job, or end for a service",
                 "this row has both a duration and an end");
    if (end_us < times->time_us)
        error_at(row->err, row->where, "end is a time like the one in the time column; a length goes under duration",
                 "this row's end is before its time");
    *times = (struct row_times){times->time_us, end_us - times->time_us, true};
}

/* Returns the names in `list` with single spaces between them. The caller frees the text. */
static char *join_names(const char *list)
{
    g_auto(GStrv) names = g_strsplit_set(list, " |,;", -1);
    GString *joined = g_string_new(NULL);
    for (char **name = names; *name; name++)
        if (**name)
            g_string_append_printf(joined, "%s%s", joined->len ? " " : "", *name);
    return g_string_free(joined, false);
}

static const struct input_data *read_input(struct trace_builder *builder, const struct table_row *row)
{
    int64_t bytes = read_amount(row, INPUT_SIZE, RESOURCE_MEMORY, USUAL_INPUT_BYTES);
    warn_if_tiny_memory(builder->in, bytes, row->where);
    uint64_t key = hash_text((uint64_t)bytes, row->cells[INPUT_NODES]);
    if (!map_get(&builder->inputs, key))
        map_put(&builder->inputs, key, input_data_read(builder->in->catalog, row->cells[INPUT_NODES], bytes));
    return map_get(&builder->inputs, key);
}

/* Reads the columns from GROUP on: the gang, the usage and the input data. A usage is stored plus one, so that 0 means
 * that the row does not state it. */
static void read_policy_cells(struct trace_builder *builder, const struct table_row *row, struct trace_event *event)
{
    event->gang = trace_builder_gang(builder, event, row->cells[GROUP],
                                     (int32_t)table_integer(row, MIN_MEMBERS, 0, 1, INT32_MAX), row->where);
    event->usage = (struct stated_usage){1 + read_amount(row, CPU_USAGE, RESOURCE_CPU, -1),
                                         1 + read_amount(row, MEMORY_USAGE, RESOURCE_MEMORY, -1)};
    warn_if_tiny_memory(builder->in, event->usage.memory_bytes - 1, row->where);
    if (*row->cells[INPUT_NODES])
        event->input = read_input(builder, row);
}

static void add_pod(struct trace_builder *builder, const struct table_row *row, struct trace_event *event)
{
    const char *const *cells = row->cells;
    if (!(event->spec = trace_builder_pod_spec(builder,
                                               &(struct pod_description){cells[NAMESPACE], cells[TEMPLATE], cells[ZONE],
                                                                         cells[GPU_MODELS], cells[QUEUE]},
                                               row->where)))
        return;
    event->millicpu = read_amount(row, CPU, RESOURCE_CPU, FROM_SPEC);
    event->memory_bytes = read_amount(row, MEMORY, RESOURCE_MEMORY, FROM_SPEC);
    event->gpu_milli = read_amount(row, GPU, RESOURCE_GPU, FROM_SPEC);
    event->priority = (int32_t)table_integer(row, PRIORITY, event->spec->priority, INT32_MIN, INT32_MAX);
    warn_if_tiny_memory(builder->in, event->memory_bytes, row->where);
    event->count = (uint32_t)table_integer(row, COUNT, 1, 1, ROW_POD_LIMIT);
    if (row->present >> GROUP)
        read_policy_cells(builder, row, event);
    char number[32];
    if (!*event->name)
        event->name = format_into(number, sizeof number, "pod-%zu", builder->result->workload.pod_count + 1);
    g_autofree char *after = *cells[AFTER] ? join_names(cells[AFTER]) : NULL;
    event->after = after;
    if (*cells[NODE])
        event->on_node = catalog_intern(builder->in->catalog, cells[NODE]);
    trace_builder_add(builder, event, row->where);
}

/* Without a template, the pod stays as it is but for the requests that the row gives. */
static void read_update(struct trace_builder *builder, const struct table_row *row, struct trace_event *event)
{
    const char *const *cells = row->cells;
    event->millicpu = read_amount(row, CPU, RESOURCE_CPU, FROM_SPEC);
    event->memory_bytes = read_amount(row, MEMORY, RESOURCE_MEMORY, FROM_SPEC);
    event->gpu_milli = FROM_SPEC;
    warn_if_tiny_memory(builder->in, event->memory_bytes, row->where);
    event->keeps_spec = !*cells[TEMPLATE];
    if (*cells[TEMPLATE])
        event->spec = trace_builder_pod_spec(
            builder, &(struct pod_description){cells[NAMESPACE], cells[TEMPLATE], "", ""}, row->where);
    else if (!*cells[CPU] && !*cells[MEMORY])
        error_at(row->err, row->where, "fill in its cpu, its memory or a template", "this update changes nothing");
    else if (*cells[NAMESPACE])
        event->namespace = catalog_intern(builder->in->catalog, cells[NAMESPACE]);
}

/* Returns the Node in the cluster's files that the row's template column names. */
static const struct node_spec *find_model(struct trace_builder *builder, const struct table_row *row)
{
    if (!map_count(&builder->nodes_by_name)) {
        FOR_EACH (node, builder->objects->nodes)
            map_put(&builder->nodes_by_name, (uintptr_t)(*node)->name, *node);
    }
    const struct node_spec *model =
        map_get(&builder->nodes_by_name, (uintptr_t)catalog_find(builder->in->catalog, row->cells[TEMPLATE]));
    if (!model)
        error_at(row->err, row->where, "for a node, the template is a Node in the cluster's files",
                 "no node is called '%s'", row->cells[TEMPLATE]);
    return model;
}

static const struct node_spec *read_node(struct trace_builder *builder, const struct table_row *row,
                                         enum trace_kind kind)
{
    static const struct {
        enum native_column column;
        int resource;
    } sizes[] = {{CPU, RESOURCE_CPU}, {MEMORY, RESOURCE_MEMORY}, {GPU, RESOURCE_GPU}, {PODS, RESOURCE_PODS}};
    struct catalog *catalog = builder->in->catalog;
    const struct node_spec *model = *row->cells[TEMPLATE] ? find_model(builder, row) : NULL;
    struct node_spec *node = node_spec_create(catalog, row->cells[NAME], model, row->where);
    bool has_size = model;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        has_size |= *row->cells[sizes[i].column] != '\0';
        node_spec_set_allocatable(
            catalog, node, sizes[i].resource,
            read_amount(row, sizes[i].column, sizes[i].resource, node_spec_allocatable(node, sizes[i].resource)));
    }
    /* `podsim convert` wrote this template for this very node, so keep its labels. Its hostname label need not be the
     * node's name. */
    if (model && model->is_template &&
        (model->name == node->name || g_str_has_prefix(model->name, FORMAT("%s%c", node->name, COPY_MARK)))) {
        node->labels = model->labels;
        node->is_recorded = model->is_recorded;
    }
    node->cordoned = node->is_derived = false;
    node_spec_set_label(catalog, node, LABEL_ZONE, row->cells[ZONE]);
    node_spec_set_label(catalog, node, LABEL_GPU_MODEL, row->cells[GPU_MODELS]);
    if (!has_size)
        error_at(row->err, row->where,
                 "fill in its cpu and memory, or a template; a failed node comes back with node-recover",
                 "the node %s %s without a size", node->name, kind == TRACE_NODE_JOIN ? "joins" : "is updated");
    node_spec_check_sizes(builder->in, node);
    return node;
}

void native_add_row(struct trace_builder *builder, const struct table_row *row, struct row_times times)
{
    if (g_ascii_strcasecmp(row->cells[EVENT], "end") == 0) {
        trace_builder_extend(builder, times.time_us, times.time_us);
        return;
    }
    struct trace_event event = {times.time_us, times.duration_us, .ends_at_fixed_time = times.ends_at_fixed_time,
                                .kind = builder->reads_nodes && !*row->cells[EVENT] ? TRACE_NODE_JOIN : read_kind(row),
                                .name = row->cells[NAME]};
    FOR_EACH_BIT (column, row->present & ~columns_read[event.kind] & ~bits_below(DURATION))
        if (*row->cells[column])
            warnings_add_once(builder->in->warnings, FORMAT("%s on %d", row->names[column], event.kind),
                              "%s: the column '%s' means nothing for a %s row", PLACE(row->where), row->names[column],
                              trace_kind_names[event.kind]);
    if (event.kind == TRACE_POD) {
        add_pod(builder, row, &event);
        return;
    }
    if (!*event.name)
        error_at(row->err, row->where, "fill in the name column", "this %s row does not say which one",
                 trace_kind_names[event.kind]);
    if (event.kind == TRACE_NODE_JOIN || event.kind == TRACE_NODE_UPDATE)
        event.node = read_node(builder, row, event.kind);
    else if (event.kind == TRACE_POD_UPDATE)
        read_update(builder, row, &event);
    else if (event.kind == TRACE_POD_DELETE && *row->cells[NAMESPACE])
        event.namespace = catalog_intern(builder->in->catalog, row->cells[NAMESPACE]);
    trace_builder_add(builder, &event, row->where);
}

static void read_row(void *context, const struct table_row *row)
{
    struct trace_builder *builder = ((struct trace_reader *)context)->builder;
    if (!*row->cells[TIME] && !builder->reads_nodes)
        error_at(row->err, row->where, "every row needs one; 0 is the start", "this row has no time");
    struct row_times times = {*row->cells[TIME] ? trace_builder_read_time_us(builder, row, TIME) : TIME_AT_START,
                              table_duration_us(row, DURATION, TIME_NEVER)};
    if (*row->cells[END])
        native_set_end(row, trace_builder_read_time_us(builder, row, END), &times);
    native_add_row(builder, row, times);
}

static void read_native(struct trace_reader *reader, struct source *source)
{
    static const char advice[] =
        "name your own columns with flags such as --column time=submitted --column memory=mem:Mi; a table without a "
        "header needs a --mapping, unless it is one of the public traces in docs/public-traces.md";
    struct table_layout layout = {native_columns, !reader->builder->reads_nodes, .advice = advice};
    struct table_header header = table_find_header(source, &layout);
    bool has_sizes = header.present & (bit(CPU) | bit(MEMORY) | bit(GPU) | bit(TEMPLATE) | bit(EVENT));
    /* Refuse an unrelated table that happens to have a time column. It would be read as pods that request nothing. */
    if (header.has_required && !has_sizes && (header.unknown > 1 || !header.known))
        error_at(reader->builder->in->err, (struct where){source_where(source).file, header.line + 1}, advice,
                 "this table has none of the columns cpu, memory, gpu, template and event");
    reader_read_table(reader, source, &layout, read_row);
}

const struct trace_format format_native = {"native", NULL, read_native};
