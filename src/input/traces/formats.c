#include "input/traces/formats.h"

#include "input/recordings/recording_reader.h"

static const struct trace_format *const formats[] = {&format_recording, &format_alibaba_2023, &format_native};

struct trace_reading {
    struct survey survey;
    const struct trace_format *named;
};

static void read_trace(void *context, struct source *source)
{
    struct trace_reading *reading = context;
    const struct trace_format *format = reading->named;
    for (size_t i = 0; !format && i < COUNT_OF(formats); i++)
        if (formats[i]->recognises && formats[i]->recognises(source))
            format = formats[i];
    (format ? format : &format_native)->read(&reading->survey, source);
}

void traces_read(struct reading *in, const struct doc *settings, const struct objects *objects,
                 struct surveyed_workload *result)
{
    const char *names[COUNT_OF(formats) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names[i] = formats[i]->name;
    int named = field_choice(doc_get(settings, "format"), -1, names, in->err);
    struct trace_reading reading = {.named = named < 0 ? NULL : formats[named]};
    if (!survey_begin(&reading.survey, in, objects, result))
        return;
    reading.survey.date_order = (enum date_order)(
        1 + field_choice(doc_get(settings, "dateOrder"), -1, NAMES("day-first", "month-first"), in->err));
    read_paths(in, doc_get(settings, "traces"), &result->provenance, read_trace, &reading);
    recording_reader_finish(&reading.survey);
    survey_end(&reading.survey);
}
