#include "output/native_writer.h"

#include <csv.h>
#include <inttypes.h>

#include "model/quantity.h"

struct row_writer {
    struct cluster_file *cluster;
    FILE *out;
    struct arena arena;
};

/* The trace is for podsim to read, so a name stays just as it is. */
static void put_name(struct row_writer *writer, const char *prefix, const char *name)
{
    const char *text =
        *name ? arena_format(&writer->arena, "%s%s", prefix, alias_of(writer->cluster->aliases, &writer->arena, name))
              : "";
    fputc(',', writer->out);
    if (strpbrk(text, ",;\t|\"\r\n"))
        csv_fwrite(writer->out, text, strlen(text));
    else
        fputs(text, writer->out);
}

static void put_seconds(struct row_writer *writer, const char *before, int64_t time_us)
{
    char text[32] = "";
    size_t length = time_us == TIME_NEVER ? 0
                                          : strlen(format_into(text, sizeof text, "%" PRId64 ".%06" PRId64,
                                                               time_us / SECOND_US, time_us % SECOND_US));
    while (length && text[length - 1] == '0')
        length--;
    fprintf(writer->out, "%s%.*s", before, (int)(length && text[length - 1] == '.' ? length - 1 : length), text);
}

static void put_amount(struct row_writer *writer, int64_t amount, int resource)
{
    fprintf(writer->out, ",%s", amount == FROM_SPEC ? "" : quantity_format(amount, resource).text);
}

static bool has_policy_cells(const struct workload *workload)
{
    return workload->has_gangs || workload->states_usage;
}

/* A group that the input lacks stays with the template, which names it. */
static void put_policy_cells(struct row_writer *writer, const struct trace_event *event)
{
    bool has_group = event->gang && event->gang->origin != GANG_NOT_FOUND;
    put_name(writer, "", has_group ? event->gang->name : "");
    fprintf(writer->out, ",%s", has_group ? FORMAT("%d", event->gang->min_members) : "");
    put_amount(writer, event->usage.millicpu - 1, RESOURCE_CPU);
    put_amount(writer, event->usage.memory_bytes - 1, RESOURCE_MEMORY);
}

static void write_row(struct row_writer *writer, const struct trace_event *event)
{
    bool is_pod = event->kind == TRACE_POD,
         has_node = event->kind == TRACE_NODE_JOIN || event->kind == TRACE_NODE_UPDATE;
    const char *template = is_pod     ? cluster_file_pod_template(writer->cluster, event->spec)
                           : has_node ? cluster_file_node_template(writer->cluster, event->node)
                                      : "";
    put_seconds(writer, "", event->time_us);
    fprintf(writer->out, ",%s", trace_kind_names[event->kind]);
    put_name(writer, "", event->name);
    put_name(writer, "",
             is_pod                                                ? event->spec->namespace
             : event->kind == TRACE_POD_DELETE && event->namespace ? event->namespace
                                                                   : "");
    put_name(writer, is_pod ? "PodTemplate/" : "", template);
    put_seconds(writer, ",", event->ends_at_fixed_time ? TIME_NEVER : event->duration_us);
    put_seconds(writer, ",", event->ends_at_fixed_time ? event->time_us + event->duration_us : TIME_NEVER);
    /* Sizes are spelt out where that changes nothing, so that the file can be read on its own. */
    const struct demand *own = is_pod ? &event->spec->demand : NULL;
    put_amount(writer,
               !own                                                         ? FROM_SPEC
               : event->millicpu == FROM_SPEC && request_is_plain(own->cpu) ? own->cpu.amount
                                                                            : event->millicpu,
               RESOURCE_CPU);
    put_amount(writer,
               !own                                                                ? FROM_SPEC
               : event->memory_bytes == FROM_SPEC && request_is_plain(own->memory) ? own->memory.amount
                                                                                   : event->memory_bytes,
               RESOURCE_MEMORY);
    put_amount(writer,
               !own                                              ? FROM_SPEC
               : event->gpu_milli == FROM_SPEC && own->gpu_milli ? own->gpu_milli
                                                                 : event->gpu_milli,
               RESOURCE_GPU);
    fprintf(writer->out, ",%s", is_pod ? FORMAT("%d", event->priority) : "");
    put_name(writer, "", is_pod ? event->after : "");
    put_name(writer, "", event->on_node ? event->on_node : "");
    if (has_policy_cells(writer->cluster->scenario->workload))
        put_policy_cells(writer, event);
    fputc('\n', writer->out);
    arena_reset(&writer->arena);
}

size_t native_write(struct cluster_file *cluster, FILE *out)
{
    const struct workload *workload = cluster->scenario->workload;
    struct row_writer writer = {cluster, out};
    struct trace_cursor *cursor = trace_open(workload->trace);
    size_t rows = 0;
    int64_t last_us = 0;
    fprintf(out, "time,event,name,namespace,template,duration,end,cpu,memory,gpu,priority,after,node%s\n",
            has_policy_cells(workload) ? ",group,min_members,cpu_usage,memory_usage" : "");
    for (const struct trace_event *event; (event = trace_next(cursor)); rows++) {
        write_row(&writer, event);
        last_us = event->time_us;
    }
    if (last_us < workload->last_event_us) {
        put_seconds(&writer, "", workload->last_event_us);
        fprintf(out, ",end,,,,,,,,,,,%s\n", has_policy_cells(workload) ? ",,,," : "");
    }
    trace_close(cursor);
    arena_free(&writer.arena);
    return rows;
}
