/* Detects the format of each trace file, and passes the file to that format's reader. */
#include "readers/traces/formats.h"

#include "readers/traces/mapping.h"

/* The formats are tried, and finished, in this order. The fault log is last, because its faults are laid over the nodes
 * and the time span of the other traces. */
static const struct trace_format *const formats[] = {&format_mapped,       &format_google_2011,  &format_alibaba_2018,
                                                     &format_alibaba_2023, &format_alibaba_2025, &format_swf,
                                                     &format_native,       &format_recording,    &format_infinitehbd};

enum { FORMATS = COUNT_OF(formats), UNRECOGNISED = -1 };

/* For the schema and the manual. A format that has assumptions must be listed here too. */
static const struct key assumption_keys[] = {
    INCLUDE_KEYS_AT(&format_google_2011.assumptions, "google-2011"),
    INCLUDE_KEYS_AT(&format_alibaba_2018.assumptions, "alibaba-2018"),
    INCLUDE_KEYS_AT(&format_alibaba_2025.assumptions, "alibaba-2025"),
    INCLUDE_KEYS_AT(&format_swf.assumptions, "swf"),
    INCLUDE_KEYS_AT(&format_infinitehbd.assumptions, "infinitehbd"),
    {0},
};

/* workload.format cannot name the mapped format, which is first in the list. Giving a mapping chooses it. */
static void list_formats(GPtrArray *names)
{
    for (int i = 1; i < FORMATS; i++)
        g_ptr_array_add(names, (char *)formats[i]->name);
}

const struct key format_keys[] = {
    {"format", KEY_CHOICE, NULL, "the traces' format: podsim's own, a recording, or a [public trace](public-traces.md)",
     .otherwise = "detected from the content", .list_choices = list_formats},
    {"assume", KEY_MAP, NULL, "changes what podsim assumes about a [public trace](public-traces.md)",
     .keys = assumption_keys},
    {0},
};

struct dispatch {
    struct trace_builder *builder;
    const struct doc *settings, *assumed;
    int named;       /* The index of the format that workload.format names, or UNRECOGNISED. */
    bool has_mapped; /* Some file was read through a mapping. */
    size_t skipped;  /* The number of files that is_sibling_table matched. */
    struct where first_skipped;
    struct trace_reader readers[FORMATS];
};

static int number_of(const struct trace_format *format)
{
    int number = 0;
    while (formats[number] != format)
        number++;
    return number;
}

static int recognise(const struct source *source)
{
    /* The recording format accepts any JSON, so try the one other JSON format first. */
    if (format_infinitehbd.recognises(source))
        return number_of(&format_infinitehbd);
    for (int i = 0; i < FORMATS; i++)
        if (formats[i]->recognises && formats[i]->recognises(source))
            return i;
    return UNRECOGNISED;
}

bool formats_accept_cluster_file(const struct source *source)
{
    int format = recognise(source);
    return format == UNRECOGNISED ? g_regex_match_simple("\\.[ct]sv(\\.gz)?$", source_where(source).file,
                                                         G_REGEX_CASELESS | G_REGEX_RAW, 0)
                                  : formats[format] != &format_recording;
}

static void start_reader(struct dispatch *dispatch, int number)
{
    struct read_context *in = dispatch->builder->in;
    const struct trace_format *format = formats[number];
    struct trace_reader *reader = &dispatch->readers[number];
    *reader =
        (struct trace_reader){dispatch->builder, .state = g_malloc0(format->state_size), .report = {format->name}};
    reader->assumed = (struct key_map){format->assumptions, dispatch->assumed, in->err};
    for (const struct key *key = format->assumptions; key && key->name; key++) {
        const struct doc *given = key_get(reader->assumed, key->name);
        struct doc *doc = doc_new_scalar(&in->catalog->arena, key_text(reader->assumed, key->name),
                                         given ? given->where : (struct where){format->name, 0});
        doc->key = key->name;
        vec_push(&reader->report.assumptions, (struct assumed_value){key->name, key->help, doc});
    }
}

/* Returns whether the file is one of the tables of Google's or Alibaba's trace that podsim does not use. */
static bool is_sibling_table(const struct source *source)
{
    return g_regex_match_simple("(^|/)((job_events|task_usage|task_constraints|machine_attributes)/part-[^/]*|"
                                "(schema|container_meta|container_usage|machine_usage|batch_instance)\\.csv(\\.gz)?)$",
                                source_where(source).file, G_REGEX_RAW, 0);
}

static bool is_tar_archive(const struct source *source)
{
    enum { MAGIC_PLACE = 257 };
    size_t length = 0;
    const char *start = source_peek(source, &length);
    return length > MAGIC_PLACE + 5 && !start[MAGIC_PLACE - 1] && memcmp(start + MAGIC_PLACE, "ustar", 5) == 0;
}

static void read_trace(void *context, struct source *source)
{
    struct dispatch *dispatch = context;
    if (!source_refuse_utf16(source, dispatch->builder->in->err))
        return;
    if (is_tar_archive(source)) {
        error_at(dispatch->builder->in->err, source_where(source), "unpack it with tar -xf", "this is an archive");
        return;
    }
    int number = dispatch->named == UNRECOGNISED ? recognise(source) : dispatch->named;
    const struct mapping *mapping =
        dispatch->named == UNRECOGNISED ? mapping_for(dispatch->builder, dispatch->settings, source) : NULL;
    if (mapping && mapping_fits(mapping, source, number != UNRECOGNISED))
        number = number_of(&format_mapped);
    if (number == UNRECOGNISED && is_sibling_table(source)) {
        dispatch->first_skipped = dispatch->skipped++ ? dispatch->first_skipped : source_where(source);
        return;
    }
    number = number == UNRECOGNISED ? number_of(&format_native) : number;
    dispatch->has_mapped |= formats[number] == &format_mapped;
    if (!dispatch->readers[number].builder)
        start_reader(dispatch, number);
    dispatch->readers[number].mapping = mapping;
    if (!failed(dispatch->builder->in->err))
        formats[number]->read(&dispatch->readers[number], source);
}

static void refuse_unused_settings(const struct dispatch *dispatch)
{
    struct error *err = dispatch->builder->in->err;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (int i = 0; i < FORMATS; i++)
        FOR_EACH (assumed, dispatch->readers[i].report.assumptions)
            g_ptr_array_add(keys, (char *)assumed->key);
    g_ptr_array_add(keys, NULL);
    DOC_EACH (entry, field_strict_map(dispatch->assumed, NULL, err))
        if (!g_strv_contains((const char *const *)keys->pdata, entry->key))
            error_unknown(err, entry->where, "assumption", entry->key, (const char *const *)keys->pdata);
}

static void read_files(struct dispatch *dispatch, const struct doc *settings, const struct doc *paths)
{
    struct trace_builder *builder = dispatch->builder;
    const struct doc *mapping =
        doc_get(settings, "mapping") ? doc_get(settings, "mapping") : doc_get(settings, "columns");
    dispatch->settings = settings;
    dispatch->has_mapped = false;
    read_paths(builder->in, paths, &builder->result->provenance, read_trace, dispatch);
    if (mapping && !dispatch->has_mapped)
        error_at(builder->in->err, mapping->where,
                 "check its columns' names; a table with a --format of its own takes none",
                 "no table is read with this mapping");
}

static void report_skipped(const struct dispatch *dispatch)
{
    struct read_context *in = dispatch->builder->in;
    if (dispatch->readers[number_of(&format_google_2011)].builder ||
        dispatch->readers[number_of(&format_alibaba_2018)].builder)
        warnings_add(in->warnings, "tables that podsim does not use are skipped: %zu, such as %s", dispatch->skipped,
                     dispatch->first_skipped.file);
    else
        error_at(in->err, dispatch->first_skipped,
                 "give Google's machine_events and task_events, or Alibaba's machine_meta and batch_task",
                 "podsim does not read this table of the trace");
}

void formats_read(struct trace_builder *builder, const struct doc *settings, const struct doc *cluster_tables)
{
    const struct doc *workload = doc_get(settings, "workload");
    struct dispatch dispatch = {builder, NULL, doc_get(workload, "assume"), UNRECOGNISED};
    builder->reads_nodes = true;
    read_files(&dispatch, doc_get(settings, "cluster"), cluster_tables);
    builder->reads_nodes = false;
    dispatch.named =
        1 + key_choice_or((struct key_map){format_keys, workload, builder->in->err}, "format", UNRECOGNISED - 1);
    read_files(&dispatch, workload, doc_get(workload, "traces"));
    if (dispatch.skipped)
        report_skipped(&dispatch);
    refuse_unused_settings(&dispatch);
    for (int i = 0; i < FORMATS; i++) {
        struct trace_reader *reader = &dispatch.readers[i];
        if (!reader->builder)
            continue;
        if (formats[i]->finish)
            formats[i]->finish(reader);
        reader_submit_report(reader);
        g_free(reader->state);
    }
}
