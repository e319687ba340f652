/* Reads the inference instances of Alibaba's cluster-trace-gpu-v2025. The format is specified in
 * cluster-trace-gpu-v2025/README.md in https://github.com/alibaba/clusterdata.
 *
 * The instances are services, so each ends at its recorded time however late it starts. */
#include "model/quantity.h"
#include "readers/traces/formats.h"

#define GIBIBYTE ((int64_t)1 << 30)

enum instance_column { NAME, APP, CPU, GPU, RDMA, MEMORY, DISK, MAX_PER_NODE, CREATED, DELETED, REQUIRED };

static const struct table_layout layout = {
    NAMES("instance_sn", "app_name", "cpu_request", "gpu_request", "rdma_request", "memory_request", "disk_request",
          "max_instance_per_node", "creation_time", "deletion_time", "role", "cpu_limit", "gpu_limit", "rdma_limit",
          "memory_limit", "disk_limit", "scheduled_time"),
    REQUIRED};

struct state {
    bool requests_rdma, requests_disk, keeps_caps;
};

static void read_instance(void *context, const struct table_row *row)
{
    struct trace_reader *reader = context;
    const struct state *state = reader->state;
    struct pod_description description = {
        "",
        "",
        "",
        "",
        .app = row->cells[APP],
        .max_per_node = state->keeps_caps ? (int32_t)MAX(table_integer(row, MAX_PER_NODE, 0, -1, INT32_MAX), 0) : 0,
        .rdma_percent = state->requests_rdma ? table_scaled(row, RDMA, 1, 0, QUANTITY_LIMIT) : 0,
        .disk_bytes = state->requests_disk ? table_scaled(row, DISK, GIBIBYTE, 0, QUANTITY_LIMIT) : 0};
    struct trace_event event = {
        .time_us = table_is_missing(row, CREATED) ? 0 : table_duration_us(row, CREATED, 0),
        .duration_us = TIME_NEVER,
        .spec = trace_builder_pod_spec(reader->builder, &description, row->where),
        .millicpu = table_scaled(row, CPU, MILLI, 0, QUANTITY_LIMIT),
        .memory_bytes = table_scaled(row, MEMORY, GIBIBYTE, 0, QUANTITY_LIMIT),
        .gpu_milli = quantity_read(table_number(row, GPU), RESOURCE_GPU, row->names[GPU], row->where, row->err),
        .kind = TRACE_POD,
        .ends_at_fixed_time = !table_is_missing(row, DELETED),
        .name = row->cells[NAME],
    };
    if (event.ends_at_fixed_time) {
        event.duration_us = table_duration_us(row, DELETED, 0) - event.time_us;
        trace_builder_extend(reader->builder, event.time_us, event.time_us + event.duration_us);
    }
    if (event.duration_us < 0)
        error_at(row->err, row->where, "check the order of the columns",
                 "this instance is deleted before it is created");
    trace_builder_add(reader->builder, &event, row->where);
}

static void read_table(struct trace_reader *reader, struct source *source)
{
    *(struct state *)reader->state = (struct state){
        key_flag(reader->assumed, "rdma"), key_flag(reader->assumed, "disk"), key_flag(reader->assumed, "maxPerNode")};
    reader_read_table(reader, source, &layout, read_instance);
}

/* A table that lacks a column is still recognised, so that the message can name the column. */
static bool recognises(const struct source *source)
{
    struct table_header header = table_find_header(source, &layout);
    return header.present >> NAME & 1 && header.known > REQUIRED / 2;
}

const struct trace_format format_alibaba_2025 = {
    "alibaba-2025",
    recognises,
    read_table,
    NULL,
    sizeof(struct state),
    ASSUMPTIONS({"maxPerNode", KEY_FLAG, "true", "whether an app keeps to its max_instance_per_node"},
                {"rdma", KEY_FLAG, "false",
                 "whether pods request " RESOURCE_NAME_RDMA ", of which a node has 100 for each NIC"},
                {"disk", KEY_FLAG, "false", "whether pods request ephemeral-storage"})};
