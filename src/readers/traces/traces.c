/* The steps of loading a workload, in order. */
#include "readers/traces/traces.h"

#include "readers/traces/cuts/recut.h"
#include "readers/traces/formats.h"
#include "readers/traces/generated/streams.h"

void traces_read(struct read_context *in, const struct doc *settings, const struct doc *cluster_tables,
                 const struct objects *objects, struct surveyed_workload *result)
{
    const struct doc *workload = doc_get(settings, "workload");
    struct survey survey;
    if (!survey_begin(&survey, in, objects, result))
        return;
    survey.pools = doc_at(settings, "cluster.pools");
    survey.date_order = (enum date_order)(
        1 + field_choice(doc_get(workload, "dateOrder"), -1, NAMES("day-first", "month-first"), in->err));
    formats_read(&survey, settings, cluster_tables);
    cut_window(&survey, workload);
    cut_sample(&survey, workload);
    const struct generator *generator = generator_read(&survey, doc_get(workload, "generate"));
    survey_end(&survey);
    result->workload.generator = generator;
    if (generator)
        result->workload.last_event_us = MAX(result->workload.last_event_us, generator->length_us);
}
