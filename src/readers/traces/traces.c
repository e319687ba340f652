/* The keys of a workload, and the steps of loading it, in order. */
#include "readers/traces/traces.h"

#include "readers/traces/cuts/trace_cut.h"
#include "readers/traces/formats.h"
#include "readers/traces/generated/streams.h"

const struct key trace_keys[] = {
    {"traces", KEY_TEXT, NULL, "traces, which are merged by time, and [recordings](clusters.md#recordings)",
     .items = EACH_IS(KEY_TEXT)},
    INCLUDE_KEYS(format_keys),
    {"dateOrder", KEY_CHOICE, NULL, "how to read dates such as 03/04/2026",
     .choices = NAMES("day-first", "month-first")},
    MAPPING_KEYS("a table that is not a native trace"),
    INCLUDE_KEYS(cut_window_keys),
    {0},
};

const struct key workload_event_keys[] = {
    INCLUDE_KEYS(trace_keys),
    INCLUDE_KEYS(cut_sample_keys),
    INCLUDE_KEYS(generate_keys),
    {0},
};

enum date_order traces_read_date_order(const struct doc *settings, struct error *err)
{
    struct key_map workload = {trace_keys, doc_get(settings, "workload"), err};
    return (enum date_order)(DATE_ORDER_DAY_FIRST + key_choice_or(workload, "dateOrder", -1));
}

void traces_read(struct read_context *in, const struct doc *settings, const struct doc *cluster_tables,
                 const struct objects *objects, struct loaded_workload *result)
{
    const struct doc *workload = doc_get(settings, "workload");
    struct trace_builder builder;
    if (!trace_builder_begin(&builder, in, objects, result))
        return;
    builder.pools = doc_at(settings, "cluster.pools");
    builder.date_order = traces_read_date_order(settings, in->err);
    formats_read(&builder, settings, cluster_tables);
    cut_window(&builder, workload);
    cut_sample(&builder, workload);
    const struct generator *generator = generator_read(&builder, doc_get(workload, "generate"));
    trace_builder_end(&builder);
    result->workload.generator = generator;
    if (generator)
        result->workload.last_event_us = MAX(result->workload.last_event_us, generator->length_us);
}
