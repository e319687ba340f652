/* Helpers for the trace formats: assumptions, the count of rows that are left out, and nodes. */
#include "readers/traces/reader.h"

#include "base/check.h"
#include "model/quantity.h"

const struct doc *reader_assumed(const struct trace_reader *reader, const char *key)
{
    const struct doc *value = NULL;
    FOR_EACH (assumed, reader->report.assumptions)
        value = strcmp(assumed->key, key) == 0 ? assumed->value : value;
    CHECK(value);
    return value;
}

int64_t reader_assumed_amount(const struct trace_reader *reader, const char *key, int resource)
{
    const struct doc *value = reader_assumed(reader, key);
    int64_t amount = quantity_field(value, resource, 0, reader->builder->in->err);
    if (!amount && resource != RESOURCE_GPU)
        error_at(reader->builder->in->err, value->where, "give a size", "%s is zero", key);
    if (resource == RESOURCE_MEMORY)
        warn_if_tiny_memory(reader->builder->in, amount, value->where);
    return amount;
}

void reader_leave_out(struct trace_reader *reader, const char *reason)
{
    size_t at = 0;
    while (at < reader->report.omissions.count && strcmp(reader->report.omissions.items[at].reason, reason) != 0)
        at++;
    vec_cover(&reader->report.omissions, at);
    reader->report.omissions.items[at].reason = reason;
    reader->report.omissions.items[at].rows++;
}

struct counting {
    struct trace_reader *reader;
    table_visitor *visit;
};

static void count_row(void *context, const struct table_row *row)
{
    const struct counting *counting = context;
    counting->reader->report.rows++;
    counting->visit(counting->reader, row);
}

void reader_read_table(struct trace_reader *reader, struct source *source, const struct table_layout *layout,
                       table_visitor *visit)
{
    table_read(source, layout, count_row, &(struct counting){reader, visit}, reader->builder->in->warnings,
               reader->builder->in->err);
}

void reader_submit_report(struct trace_reader *reader)
{
    const struct reader_report *report = &reader->report;
    struct warnings *warnings = reader->builder->in->warnings;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (assumed, report->assumptions)
        g_string_append_printf(text, "%s%s=%s", text->len ? ", " : "", assumed->key, assumed->value->text);
    if (text->len)
        warnings_add(warnings, "%s is read with %s; 'podsim check' explains these, and --assume changes them",
                     report->format, text->str);
    g_string_truncate(text, 0);
    FOR_EACH (omission, report->omissions)
        g_string_append_printf(text, "%s%zu %s", text->len ? "; " : "", omission->rows, omission->reason);
    if (text->len)
        warnings_add(warnings, "of %zu rows of %s, these are left out: %s", report->rows, report->format, text->str);
    vec_push(&reader->builder->result->workload.reports, *report);
}

struct node_spec *reader_make_node(struct trace_reader *reader, const char *name, struct shape size, struct where where)
{
    struct catalog *catalog = reader->builder->in->catalog;
    struct node_spec *node = node_spec_create(catalog, name, NULL, where);
    node_spec_set_allocatable(catalog, node, RESOURCE_PODS, MAX(PUBLISHED_POD_SLOTS, size.millicpu / MILLI));
    node_spec_set_allocatable(catalog, node, RESOURCE_CPU, size.millicpu);
    node_spec_set_allocatable(catalog, node, RESOURCE_MEMORY, size.memory_bytes);
    node_spec_set_allocatable(catalog, node, RESOURCE_GPU, size.gpu_milli);
    return node;
}

void reader_add_node_event(struct trace_reader *reader, enum trace_kind kind, int64_t time_us,
                           const struct node_spec *node)
{
    trace_builder_add(reader->builder,
                      &(struct trace_event){time_us, TIME_NEVER, .node = node, .kind = kind, .name = node->name},
                      node->where);
}
