/* Reads the node lists and pod lists of Alibaba's cluster-trace-gpu-v2023. The format is specified in
 * cluster-trace-gpu-v2023/README.md in https://github.com/alibaba/clusterdata. */
#include "base/clock.h"
#include "base/hash.h"
#include "model/quantity.h"
#include "readers/traces/formats.h"
#include "text/table.h"

enum {
    MEBIBYTE = 1 << 20,
    POD_SLOTS = 1001, /* The node list has no pod limit. This is the one in the publisher's Node documents. */
    CARD_LIMIT = 1 << 20,
};

enum node_column { NODE_NAME, NODE_CPU, NODE_MEMORY, NODE_CARDS, NODE_MODEL };
enum pod_column { NAME, CPU, MEMORY, CARDS, CARD_MILLI, MODELS, QOS, PHASE, CREATED, DELETED, SCHEDULED };

static const struct table_layout node_layout = {NAMES("sn", "cpu_milli", "memory_mib", "gpu", "model"), 4};
static const struct table_layout pod_layout = {NAMES("name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli",
                                                     "gpu_spec", "qos", "pod_phase", "creation_time", "deletion_time",
                                                     "scheduled_time"),
                                               5};

/* A list that lacks a column is still recognised, so that the message can name the column. */
static bool resembles(const struct source *source, const struct table_layout *layout)
{
    struct table_header header = table_find_header(source, layout);
    /* A node list must have the column sn, because any list of pods may have its other columns. */
    return header.known >= layout->required - 1 && (layout != &node_layout || header.present >> NODE_NAME & 1);
}

static int64_t read_count(const struct table_row *row, size_t column, int64_t max)
{
    if (!*row->cells[column])
        error_at(row->err, row->where, "write 0 if there is none", "this row has no %s", row->names[column]);
    return table_integer(row, column, 0, 0, max);
}

struct node_reading {
    struct catalog *catalog;
    struct objects *objects;
};

static void read_node(void *context, const struct table_row *row)
{
    const struct node_reading *reading = context;
    if (!*row->cells[NODE_NAME])
        error_at(row->err, row->where, "fill in the sn column", "this node has no name");
    struct node_spec *node = node_spec_create(reading->catalog, row->cells[NODE_NAME], NULL, row->where);
    node_spec_set_allocatable(reading->catalog, node, RESOURCE_PODS, POD_SLOTS);
    node_spec_set_allocatable(reading->catalog, node, RESOURCE_CPU, read_count(row, NODE_CPU, QUANTITY_LIMIT));
    node_spec_set_allocatable(reading->catalog, node, RESOURCE_MEMORY,
                              read_count(row, NODE_MEMORY, QUANTITY_LIMIT / MEBIBYTE) * MEBIBYTE);
    node_spec_set_allocatable(reading->catalog, node, RESOURCE_GPU, read_count(row, NODE_CARDS, CARD_LIMIT) * MILLI);
    node_spec_set_label(reading->catalog, node, LABEL_GPU_MODEL,
                        table_is_missing(row, NODE_MODEL) ? "" : row->cells[NODE_MODEL]);
    vec_push(&reading->objects->nodes, node);
}

bool alibaba_2023_read_nodes(struct read_context *in, struct source *source, struct objects *objects)
{
    if (resembles(source, &pod_layout))
        return !error_at(in->err, source_where(source), "give it with --trace", "this is a list of pods, not of nodes");
    if (!resembles(source, &node_layout))
        return false;
    table_read(source, &node_layout, read_node, &(struct node_reading){in->catalog, objects}, in->warnings, in->err);
    return true;
}

struct listed_row {
    struct trace_event event;
    int64_t scheduled_us, deleted_us; /* Each is -1 if the row has none. */
    struct where where;
};

/* Pods are classed by their GPU request: none, part of one GPU, one GPU, or several. */
enum { GPU_CLASSES = 4 };

struct pod_reading {
    struct trace_builder *builder;
    VEC(struct listed_row) rows;
    int64_t end_us; /* The latest deletion time, which is the end of the trace. */
    bool has_times;
    VEC(int64_t) durations_us[GPU_CLASSES + 1]; /* The run times of finished pods in each class, and then in all. */
};

static size_t gpu_class(const struct listed_row *row)
{
    return (size_t)(row->event.gpu_milli > 0) + (row->event.gpu_milli >= MILLI) + (row->event.gpu_milli > MILLI);
}

static void read_pod(void *context, const struct table_row *row)
{
    struct pod_reading *reading = context;
    int64_t cards = read_count(row, CARDS, CARD_LIMIT), card_milli = read_count(row, CARD_MILLI, MILLI);
    if (cards > 1 && card_milli != MILLI)
        error_at(row->err, row->where, "a pod takes whole cards, or part of one",
                 "this pod asks for parts of several cards");
    reading->has_times = row->present >> CREATED & 1;
    if (reading->has_times && table_is_missing(row, CREATED))
        error_at(row->err, row->where, "write 0 for a pod that is there from the start",
                 "this row has no creation_time");
    struct listed_row listed = {
        .event =
            {
                .kind = TRACE_POD,
                .time_us = table_duration_us(row, CREATED, 0),
                .spec = trace_builder_pod_spec(
                    reading->builder,
                    &(struct pod_description){"", "", "",
                                              cards && !table_is_missing(row, MODELS) ? row->cells[MODELS] : ""},
                    row->where),
                .millicpu = read_count(row, CPU, QUANTITY_LIMIT),
                .memory_bytes = read_count(row, MEMORY, QUANTITY_LIMIT / MEBIBYTE) * MEBIBYTE,
                .gpu_milli = cards * card_milli,
                .name = arena_format(&reading->builder->arena, "%s", row->cells[NAME]),
            },
        .deleted_us = table_is_missing(row, DELETED) ? -1 : table_duration_us(row, DELETED, 0),
        .scheduled_us = table_is_missing(row, SCHEDULED) ? -1 : table_duration_us(row, SCHEDULED, 0),
        .where = row->where,
    };
    if (!(row->present >> SCHEDULED & 1))
        listed.scheduled_us = listed.event.time_us;
    if (listed.deleted_us >= 0 && listed.deleted_us < MAX(listed.event.time_us, listed.scheduled_us))
        error_at(row->err, row->where, "check the order of the columns", "this pod is deleted before it starts");
    reading->end_us = MAX(reading->end_us, listed.deleted_us);
    vec_push(&reading->rows, listed);
}

static int compare_durations(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void collect_durations(struct pod_reading *reading)
{
    FOR_EACH (row, reading->rows) {
        if (row->scheduled_us >= 0 && row->deleted_us >= 0 && row->deleted_us < reading->end_us) {
            vec_push(&reading->durations_us[gpu_class(row)], row->deleted_us - row->scheduled_us);
            vec_push(&reading->durations_us[GPU_CLASSES], row->deleted_us - row->scheduled_us);
        }
    }
    for (size_t i = 0; i <= GPU_CLASSES; i++)
        vec_sort(&reading->durations_us[i], compare_durations);
}

/* Sets the pod's run time. A pod that was never scheduled gets one drawn from the finished pods of its class, and then
 * the result is true. The draw is part of the trace, so it does not change with the run's seed. */
static bool set_duration(const struct pod_reading *reading, struct listed_row *row)
{
    size_t pool = reading->durations_us[gpu_class(row)].count ? gpu_class(row) : GPU_CLASSES,
           choices = reading->durations_us[pool].count;
    if (row->deleted_us < 0) {
        row->event.duration_us = TIME_NEVER;
    } else if (row->scheduled_us < 0 && choices) {
        row->event.duration_us = reading->durations_us[pool].items[hash_text(0, row->event.name) % choices];
        return true;
    } else {
        /* A pod that is deleted at the very end of the trace is a service that was still running, so it ends at that
         * time however late it starts. */
        row->event.ends_at_fixed_time = row->deleted_us == reading->end_us || row->scheduled_us < 0;
        row->event.duration_us =
            row->deleted_us - (row->event.ends_at_fixed_time ? row->event.time_us : row->scheduled_us);
    }
    return false;
}

static void read_pods(struct trace_reader *reader, struct source *source)
{
    struct trace_builder *builder = reader->builder;
    struct pod_reading reading = {builder};
    struct where start = source_where(source);
    if (!resembles(source, &pod_layout) && resembles(source, &node_layout))
        error_at(builder->in->err, start, "give it with --cluster", "this is a list of nodes, not of pods");
    table_read(source, &pod_layout, read_pod, &reading, builder->in->warnings, builder->in->err);
    collect_durations(&reading);
    size_t drawn = 0;
    reader->report.rows += reading.rows.count;
    FOR_EACH (row, reading.rows) {
        drawn += set_duration(&reading, row);
        trace_builder_add(builder, &row->event, row->where);
    }
    if (drawn)
        warnings_add(
            builder->in->warnings,
            "%s: %zu pods never ran, so each gets a run time drawn from finished pods with a similar GPU request",
            start.file, drawn);
    if (reading.rows.count && !reading.has_times)
        warnings_add(builder->in->warnings,
                     "%s: the list has no times, so its pods all arrive at the start and never leave", start.file);
    for (size_t i = 0; i <= GPU_CLASSES; i++)
        vec_free(&reading.durations_us[i]);
    vec_free(&reading.rows);
}

static bool recognises(const struct source *source)
{
    return resembles(source, &pod_layout) || resembles(source, &node_layout);
}

const struct trace_format format_alibaba_2023 = {"alibaba-2023", recognises, read_pods};
