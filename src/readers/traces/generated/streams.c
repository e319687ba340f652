/* Reads the streams and the failures of workload.generate into a struct generator, from which each run draws its
 * events. */
#include "readers/traces/generated/streams.h"

#include <gsl/gsl_randist.h>

#include "base/random.h"
#include "model/quantity.h"
#include "readers/traces/traces.h"

#define EVENT_LIMIT 1e8
#define OUTAGE_LIMIT 1e7

#define ARRIVALS struct arrival_process

static const struct key daily_keys[] = {
    NUMBER_KEY("amplitude", ARRIVALS, daily_amplitude, NULL, "how far the rate swings, as a share of its mean",
               .is_required = true, .max = 1),
    DURATION_KEY("peak", ARRIVALS, daily_peak_us, "14h", "the time of day with the highest rate"),
    {0},
};

static const struct key burst_keys[] = {
    NUMBER_KEY("factor", ARRIVALS, burst_factor, NULL, "how many times higher the rate is during a burst",
               .is_required = true, .min = 1, .max = 1e6),
    DURATION_KEY("length", ARRIVALS, burst_us, NULL, "the mean length of a burst", .is_required = true),
    DURATION_KEY("gap", ARRIVALS, calm_us, NULL, "the mean time between bursts", .is_required = true),
    {0},
};

static const struct key arrival_keys[] = {
    NUMBER_KEY("perHour", ARRIVALS, per_hour, "0", "the mean rate of Poisson arrivals", .max = 1e9),
    INTEGER_KEY("atStart", ARRIVALS, at_start, "0", "how many jobs arrive at time zero", .max = EVENT_LIMIT),
    MAP_KEY("daily", daily_keys, "makes the rate follow a cosine over the day"),
    MAP_KEY("bursts", burst_keys, "makes jobs arrive in bursts"),
    {0},
};

static const struct key input_keys[] = {
    {"sets", KEY_INTEGER, "1000", "the number of data sets", .min = 1, .max = 1000000},
    {"size", KEY_QUANTITY, "1Gi", "the size of a data set"},
    {"copies", KEY_INTEGER, "3", "the number of random nodes that hold a copy of each data set", .min = 1, .max = 100},
    {0},
};

static const struct key stream_keys[] = {
    INCLUDE_KEYS(arrival_keys),
    VARIATE_KEY("cpu", "each pod's cores"),
    VARIATE_KEY("memory", "each pod's memory"),
    VARIATE_KEY("gpu", "each pod's GPUs"),
    VARIATE_KEY("priority", "each pod's priority"),
    VARIATE_KEY("duration", "each pod's run time. Without it, pods never end"),
    VARIATE_KEY("count", "the number of pods in a job"),
    {"sizes", KEY_LIST, NULL, "kinds of job to draw from", .items = EACH_IS(KEY_MAP, .keys = job_size_keys)},
    {"resample", KEY_STRING, NULL,
     "a trace to draw jobs from: a path, or a map with `traces` and the keys for reading them, as under `workload`",
     .keys = trace_keys, .items = EACH_IS(KEY_TEXT)},
    {"namespace", KEY_TEXT, NULL, "a name, a list of names, or a map from names to weights", .items = EACH_IS(KEY_TEXT),
     .entries = EACH_IS(KEY_NUMBER, .max = DRAW_WEIGHT_LIMIT)},
    {"template", KEY_TEXT, NULL,
     "`NAME` or `KIND/NAME` of an [object that supplies the pods' labels and spec](inputs.md#templates)"},
    {"queue", KEY_TEXT, NULL, "the jobs' Volcano queue"},
    {"gang", KEY_FLAG, "false", "all pods of a job must run together"},
    {"service", KEY_FLAG, "false", "each pod ends at a fixed time, however late it starts"},
    {"input", KEY_MAP, NULL, "makes each job read one of some data sets that lie on random nodes", .keys = input_keys},
    {0},
};

static const struct key failure_keys[] = {
    VARIATE_KEY("mtbf", "the time that a node stays up. A constant is the mean of an exponential distribution",
                .is_required = true),
    VARIATE_KEY("repair", "the time that a node stays down", .is_required = true),
    {0},
};

static const struct key generator_keys[] = {
    {"length", KEY_DURATION, NULL, "for how long jobs arrive", .is_required = true},
    {"streams", KEY_MAP, NULL, "the [streams](generating.md#streams) of jobs, by name",
     .entries = EACH_IS(KEY_MAP, .keys = stream_keys)},
    {"failures", KEY_MAP, NULL, "[failures](generating.md#node-failures) of the cluster's nodes", .keys = failure_keys},
    {0},
};

const struct key generate_keys[] = {
    {"generate", KEY_MAP, NULL, "a [synthetic workload](generating.md), which is drawn anew for each seed",
     .keys = generator_keys},
    {0},
};

typedef VEC(struct job_kind) job_kinds;

static struct arrival_process read_arrivals(const struct doc *stream, int64_t length_us, struct error *err)
{
    struct arrival_process process = {.burst_factor = 1};
    keys_read(arrival_keys, stream, &process, err);
    const struct doc *bursts = doc_get(stream, "bursts");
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
        keys_open(job_size_keys, size, in->err);
        for (enum trait trait = 0; trait < TRAITS; trait++) {
            const struct doc *value = doc_get(size, job_size_keys[trait].name);
            kind.traits[trait] = value ? trait_read(value, trait, in->err) : NAN;
        }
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
        doc_put(settings, "workload", doc_copy(arena, keys_open(trace_keys, setting, in->err).doc));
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
    struct key_map input = keys_open(input_keys, setting, in->err);
    size_t sets = (size_t)key_integer(input, "sets"), copies = (size_t)key_integer(input, "copies");
    int64_t bytes = quantity_field(KEY_VALUE(input, "size"), RESOURCE_MEMORY, 0, in->err);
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
    struct key_map map = keys_open(stream_keys, setting, in->err);
    struct job_stream stream = {
        catalog_intern(in->catalog, setting->key),  read_symbol(in, doc_get(setting, "template")),
        read_symbol(in, doc_get(setting, "queue")), read_arrivals(setting, length_us, in->err),
        .is_gang = key_flag(map, "gang"),           .is_service = key_flag(map, "service")};
    if (!g_regex_match_simple("^[A-Za-z0-9._-]{1,200}\\z", stream.name, G_REGEX_RAW, 0))
        error_at(in->err, setting->where, "its pods are named after it, so keep to letters, digits and dashes",
                 "bad name for a stream: '%s'", stream.name);
    for (enum trait trait = 0; trait < TRAITS; trait++)
        stream.traits[trait] = variate_read(in, key_get(map, job_size_keys[trait].name), trait);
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
    struct key_map failures = keys_open(failure_keys, setting, in->err);
    const struct doc *mtbf = key_get(failures, "mtbf");
    generator->repair = variate_read(in, key_get(failures, "repair"), TRAIT_DURATION);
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
    struct key_map map = keys_open(generator_keys, setting, in->err);
    if (!map.doc || failed(in->err))
        return NULL;
    struct generator *generator = arena_new(&in->catalog->arena, struct generator, 1);
    generator->length_us = key_duration_us(map, "length");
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
