/* The steps of loading a workload, in order. */
#include "readers/traces/traces.h"

#include "readers/traces/cuts/trace_cut.h"
#include "readers/traces/formats.h"
#include "readers/traces/generated/streams.h"

void traces_read(struct read_context *in, const struct doc *settings, const struct doc *cluster_tables,
                 const struct objects *objects, struct loaded_workload *result)
{
    const struct doc *workload = doc_get(settings, "workload");
    struct trace_builder builder;
    if (!trace_builder_begin(&builder, in, objects, result))
        return;
    builder.pools = doc_at(settings, "cluster.pools");
    builder.date_order = (enum date_order)(
        1 + field_choice(doc_get(workload, "dateOrder"), -1, NAMES("day-first", "month-first"), in->err));
    formats_read(&builder, settings, cluster_tables);
    cut_window(&builder, workload);
    cut_sample(&builder, workload);
    const struct generator *generator = generator_read(&builder, doc_get(workload, "generate"));
    trace_builder_end(&builder);
    result->workload.generator = generator;
    if (generator)
        result->workload.last_event_us = MAX(result->workload.last_event_us, generator->length_us);
}
