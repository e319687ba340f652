/* Reads the streams and the failures of workload.generate into a struct generator, from which each run draws its
 * events. */
#include "readers/traces/generated/streams.h"

#include <gsl/gsl_randist.h>

#include "base/random.h"
#include "model/quantity.h"
#include "readers/traces/traces.h"

#define EVENT_LIMIT 1e8
#define OUTAGE_LIMIT 1e7

#define TRAIT_KEYS "cpu", "memory", "gpu", "duration", "count", "priority"

static const char *const trait_keys[TRAITS] = {TRAIT_KEYS};

typedef VEC(struct job_kind) job_kinds;

static struct arrival_process read_arrivals(const struct doc *stream, int64_t length_us, struct error *err)
{
    const struct doc *daily = field_strict_map(doc_get(stream, "daily"), NAMES("amplitude", "peak"), err),
                     *bursts = field_strict_map(doc_get(stream, "bursts"), NAMES("factor", "length", "gap"), err);
    struct arrival_process process = {field_number(doc_get(stream, "perHour"), 0, 0, 1e9, err),
                                      field_integer(doc_get(stream, "atStart"), 0, 0, (int64_t)EVENT_LIMIT, err),
                                      daily ? field_number(field_required(daily, "amplitude", err), 0, 0, 1, err) : 0,
                                      field_duration_us(doc_get(daily, "peak"), 14 * HOUR_US, err),
                                      bursts ? field_number(field_required(bursts, "factor", err), 1, 1, 1e6, err) : 1,
                                      bursts ? field_duration_us(field_required(bursts, "length", err), 0, err) : 0,
                                      bursts ? field_duration_us(field_required(bursts, "gap", err), 0, err) : 0};
    if (bursts && MIN(process.burst_us, process.calm_us) < MAX(SECOND_US, (double)length_us / EVENT_LIMIT))
        error_at(err, bursts->where, "give their mean length and the mean gap between them, such as 5m and 2h",
                 "these bursts are too short, or too close");
    if (!doc_get(stream, "perHour") && !doc_get(stream, "atStart"))
        error_at(err, stream->where, "give it perHour, atStart or both", "nothing arrives in the stream %s",
                 stream->key);
    if (process.per_hour * (double)length_us / (double)HOUR_US > EVENT_LIMIT)
        error_at(err, stream->where, "lower perHour or length", "the stream %s is past the limit of %.0f jobs",
                 stream->key, EVENT_LIMIT);
    return process;
}

static void read_sizes(struct read_context *in, const struct doc *sizes, struct job_stream *stream, job_kinds *kinds)
{
    g_autoptr(GPtrArray) weights = g_ptr_array_new();
    DOC_EACH (size, field_list(sizes, in->err)) {
        struct job_kind kind;
        field_strict_map(size, NAMES(TRAIT_KEYS, "weight"), in->err);
        for (enum trait trait = 0; trait < TRAITS; trait++)
            kind.traits[trait] =
                doc_get(size, trait_keys[trait]) ? trait_read(doc_get(size, trait_keys[trait]), trait, in->err) : NAN;
        if (!isnan(kind.traits[TRAIT_MEMORY]))
            warn_if_tiny_memory(in, (int64_t)kind.traits[TRAIT_MEMORY], size->where);
        vec_push(kinds, kind);
        g_ptr_array_add(weights, (void *)doc_get(size, "weight"));
    }
    stream->kind = variate_of_weights(in, (const struct doc *const *)weights->pdata, kinds->count, sizes->where);
}

/* Reads a trace, and makes each of its pod rows a kind of job for the stream to draw from. The setting is a path, or a
 * map with the keys by which a scenario's `workload` reads a trace. */
static void read_resampled(struct trace_builder *builder, const struct doc *setting, struct job_stream *stream,
                           job_kinds *kinds)
{
    struct read_context *in = builder->in;
    struct arena *arena = &in->catalog->arena;
    struct doc *settings = doc_new(arena, DOC_MAP, setting->where);
    if (setting->kind == DOC_MAP)
        doc_put(settings, "workload",
                doc_copy(arena, field_strict_map(setting,
                                                 NAMES("traces", "format", "dateOrder", "mapping", "columns", "assume",
                                                       "from", "to"),
                                                 in->err)));
    else
        doc_put(doc_ensure(arena, settings, "workload", DOC_MAP), "traces", doc_copy(arena, setting));
    struct loaded_workload model = {0};
    if (!failed(in->err))
        traces_read(in, settings, NULL, builder->objects, &model);
    struct trace_cursor *cursor = failed(in->err) ? NULL : trace_open(model.workload.trace);
    for (const struct trace_event *event; cursor && (event = trace_next(cursor));) {
        if (event->kind != TRACE_POD || event->spec->is_node_agent)
            continue;
        struct pod_requests requests = trace_event_requests(event);
        vec_push(kinds,
                 (struct job_kind){{requests.cpu.amount ? (double)requests.cpu.amount : NAN,
                                    requests.memory.amount ? (double)requests.memory.amount : NAN,
                                    requests.gpu_milli ? (double)requests.gpu_milli : NAN, (double)event->duration_us,
                                    (double)trace_event_pods(event), event->priority}});
    }
    if (cursor)
        trace_close(cursor);
    vec_append(&builder->result->provenance.files, model.provenance.files);
    loaded_workload_free(&model);
    stream->kind = variate_of_weights(in, NULL, kinds->count, setting->where);
}

/* Returns the PodGroup that the spec names, a stand-in if the input lacks it, or NULL if the spec names none. */
static const struct gang_spec *group_of(struct trace_builder *builder, const struct pod_spec *spec)
{
    if (!spec || !spec->group)
        return NULL;
    const struct gang_spec *found = map_get(&builder->objects->gangs, gang_identity(spec->namespace, spec->group)),
                           missing = {spec->namespace, spec->group, GANG_NOT_FOUND, 1};
    return found ? found : arena_copy(&builder->in->catalog->arena, &missing, sizeof missing);
}

/* Reads the stream's `namespace`, which is one namespace, a list of them, or a map from each to its weight. */
static void read_tenants(struct trace_builder *builder, const struct doc *setting, struct job_stream *stream)
{
    struct read_context *in = builder->in;
    const struct doc *tenants = doc_get(setting, "namespace");
    bool is_single = !tenants || tenants->kind == DOC_SCALAR;
    g_autoptr(GPtrArray) weights = g_ptr_array_new();
    VEC(const struct pod_spec *) specs = {0};
    for (const struct doc *tenant = is_single ? tenants : tenants->first; tenant || (is_single && !specs.count);
         tenant = is_single ? NULL : tenant->next) {
        bool is_weighted = tenants && tenants->kind == DOC_MAP;
        struct pod_description description = {is_weighted ? tenant->key : field_text(tenant, "", in->err),
                                              stream->template, "", "", stream->queue};
        vec_push(&specs, trace_builder_pod_spec(builder, &description, setting->where));
        g_ptr_array_add(weights, is_weighted ? (void *)tenant : NULL);
    }
    stream->tenant = variate_of_weights(in, (const struct doc *const *)weights->pdata, specs.count, setting->where);
    VEC(const struct gang_spec *) groups = {0};
    FOR_EACH (spec, specs)
        vec_push(&groups, group_of(builder, *spec));
    arena_keep(&in->catalog->arena, &stream->groups, &groups);
    arena_keep(&in->catalog->arena, &stream->specs, &specs);
}

/* Places the copies of the stream's input data on random nodes. The placement does not change with the run's seed. */
static void read_inputs(struct trace_builder *builder, const struct doc *setting, struct job_stream *stream)
{
    struct read_context *in = builder->in;
    field_strict_map(setting, NAMES("sets", "copies", "size"), in->err);
    size_t sets = (size_t)field_integer(doc_get(setting, "sets"), 1000, 1, 1000000, in->err);
    size_t copies = (size_t)field_integer(doc_get(setting, "copies"), 3, 1, 100, in->err);
    int64_t bytes = quantity_field(doc_get(setting, "size"), RESOURCE_MEMORY, USUAL_INPUT_BYTES, in->err);
    warn_if_tiny_memory(in, bytes, setting->where);
    symbol_array nodes = trace_builder_list_nodes(builder, setting->where);
    if (nodes.count < copies)
        error_at(in->err, setting->where, "give the cluster too, with --cluster or as pools",
                 "there are too few nodes for %zu copies of the input", copies);
    VEC(const struct input_data *) inputs = {0};
    gsl_rng *rng = random_stream(SURVEY_SEED, FORMAT("inputs %s", stream->name));
    while (inputs.count < sets && !failed(in->err)) {
        symbol *holders = arena_new(&in->catalog->arena, symbol, copies);
        gsl_ran_choose(rng, (void *)holders, copies, (void *)nodes.items, nodes.count, sizeof *holders);
        struct input_data data = {
            bytes, {arena_copy(&in->catalog->arena, &(symbol_list){holders, copies}, sizeof(symbol_list)), 1}};
        vec_push(&inputs, arena_copy(&in->catalog->arena, &data, sizeof data));
    }
    gsl_rng_free(rng);
    vec_free(&nodes);
    arena_keep(&in->catalog->arena, &stream->inputs, &inputs);
}

static struct job_stream read_stream(struct trace_builder *builder, const struct doc *setting, int64_t length_us)
{
    struct read_context *in = builder->in;
    field_strict_map(setting,
                     NAMES(TRAIT_KEYS, "perHour", "atStart", "daily", "bursts", "sizes", "resample", "namespace",
                           "template", "queue", "gang", "service", "input"),
                     in->err);
    struct job_stream stream = {catalog_intern(in->catalog, setting->key),
                                read_symbol(in, doc_get(setting, "template")),
                                read_symbol(in, doc_get(setting, "queue")),
                                read_arrivals(setting, length_us, in->err),
                                .is_gang = field_bool(doc_get(setting, "gang"), false, in->err),
                                .is_service = field_bool(doc_get(setting, "service"), false, in->err)};
    if (!g_regex_match_simple("^[A-Za-z0-9._-]{1,200}\\z", stream.name, G_REGEX_RAW, 0))
        error_at(in->err, setting->where, "its pods are named after it, so keep to letters, digits and dashes",
                 "bad name for a stream: '%s'", stream.name);
    for (enum trait trait = 0; trait < TRAITS; trait++)
        stream.traits[trait] = variate_read(in, doc_get(setting, trait_keys[trait]), trait);
    job_kinds kinds = {0};
    if (doc_get(setting, "sizes") && doc_get(setting, "resample"))
        error_at(in->err, setting->where, "keep one of them", "the stream %s has both sizes and resample", stream.name);
    else if (doc_get(setting, "sizes"))
        read_sizes(in, doc_get(setting, "sizes"), &stream, &kinds);
    else if (doc_get(setting, "resample"))
        read_resampled(builder, doc_get(setting, "resample"), &stream, &kinds);
    else if (!*stream.template && !doc_get(setting, "cpu") && !doc_get(setting, "memory") && !doc_get(setting, "gpu"))
        error_at(in->err, setting->where, "give it cpu and memory, sizes, a template, or a trace to resample",
                 "the pods of the stream %s ask for nothing", stream.name);
    arena_keep(&in->catalog->arena, &stream.kinds, &kinds);
    read_tenants(builder, setting, &stream);
    if (doc_get(setting, "input"))
        read_inputs(builder, doc_get(setting, "input"), &stream);
    return stream;
}

static void read_failures(struct trace_builder *builder, const struct doc *setting, struct generator *generator)
{
    struct read_context *in = builder->in;
    field_strict_map(setting, NAMES("mtbf", "repair"), in->err);
    const struct doc *mtbf = field_required(setting, "mtbf", in->err);
    generator->repair = variate_read(in, field_required(setting, "repair", in->err), TRAIT_DURATION);
    generator->uptime =
        mtbf && mtbf->kind == DOC_SCALAR
            ? (struct variate){VARIATE_EXPONENTIAL, trait_read(mtbf, TRAIT_DURATION, in->err), 0, 0, TIME_LIMIT_US,
                               MILLISECOND_US}
            : variate_read(in, mtbf, TRAIT_DURATION);
    symbol_array names = trace_builder_list_nodes(builder, setting->where);
    if (!names.count)
        error_at(in->err, setting->where, "give the cluster too, with --cluster or as pools",
                 "there are no nodes to fail");
    double mean_us = 0;
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    for (int draws = 0; draws < 100 && !failed(in->err); draws++)
        mean_us += variate_draw(&generator->uptime, rng) / 100;
    gsl_rng_free(rng);
    if ((double)names.count * (double)generator->length_us >= OUTAGE_LIMIT * mean_us)
        error_at(in->err, setting->where, "raise mtbf, which is that of one node",
                 "the failures are past the limit of %.0f", OUTAGE_LIMIT);
    arena_keep(&in->catalog->arena, &generator->failing_nodes, &names);
}

/* Counts the events of one fixed seed in the workload's totals. Runs with other seeds will draw other events. */
static void count_generated_events(struct trace_builder *builder, const struct generator *generator)
{
    struct workload *workload = &builder->result->workload;
    struct generation *generation = generation_start(generator, SURVEY_SEED);
    for (const struct trace_event *event; (event = generation_next(generation)); workload->event_count++)
        if (event->kind == TRACE_POD)
            trace_builder_count_pod(builder, event);
    generation_end(generation);
}

const struct generator *generator_read(struct trace_builder *builder, const struct doc *setting)
{
    struct read_context *in = builder->in;
    if (!field_strict_map(setting, NAMES("length", "streams", "failures"), in->err) || failed(in->err))
        return NULL;
    struct generator *generator = arena_new(&in->catalog->arena, struct generator, 1);
    generator->length_us = field_duration_us(field_required(setting, "length", in->err), 0, in->err);
    VEC(struct job_stream) streams = {0};
    DOC_EACH (stream, field_strict_map(doc_get(setting, "streams"), NULL, in->err))
        vec_push(&streams, read_stream(builder, stream, generator->length_us));
    arena_keep(&in->catalog->arena, &generator->streams, &streams);
    if (doc_get(setting, "failures"))
        read_failures(builder, doc_get(setting, "failures"), generator);
    else if (!generator->streams.count)
        error_at(in->err, setting->where, "give streams or failures; see docs/generating.md",
                 "there is nothing to generate");
    if (failed(in->err))
        return NULL;
    count_generated_events(builder, generator);
    return generator;
}
