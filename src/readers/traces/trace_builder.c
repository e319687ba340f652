/* Checks, counts and stores the events that the trace readers produce. */
#include "readers/traces/trace_builder.h"

#include "base/clock.h"
#include "model/pod.h"
#include "model/quantity.h"

enum { RECENT_NAMES = 1 << 12 };

/* If a trace's first time is this large, which as a Unix time is in 2001, its times are taken to count from 1970. */
#define UNIX_TIME_FROM_US (1000000000 * SECOND_US)

/* A spreadsheet writes the dates of this century as day numbers in this range, which could be mistaken for seconds. */
#define FIRST_SERIAL_DATE_US (36526 * SECOND_US)
#define LAST_SERIAL_DATE_US (73051 * SECOND_US)

/* A row's use of a pod's name, in a deletion or in `after`. */
struct pod_reference {
    uint64_t identity;
    const char *name;
    struct where where;
};

/* Keeps a fixed-size sample of the pods' sizes: those with the lowest `draw`, which is a hash. The sample therefore
 * does not depend on the order of the rows. */
static void sample_shape(struct trace_builder *builder, const struct pod_requests *requests, uint64_t draw)
{
    struct workload *workload = &builder->result->workload;
    workload->shares_gpus |= is_gpu_share(requests->gpu_milli);
    size_t slot = workload->shapes.count;
    if (slot == SHAPE_SAMPLE_SIZE) {
        if (draw >= builder->highest_draw)
            return;
        for (slot = 0; builder->shape_draws[slot] != builder->highest_draw;)
            slot++;
    }
    vec_cover(&workload->shapes, slot);
    workload->shapes.items[slot] =
        (struct shape){requests->cpu.amount, requests->memory.amount, pod_requests_gpus(requests)};
    builder->shape_draws[slot] = draw;
    builder->highest_draw = 0;
    for (size_t i = 0; i < workload->shapes.count; i++)
        builder->highest_draw = MAX(builder->highest_draw, builder->shape_draws[i]);
}

bool trace_builder_begin(struct trace_builder *builder, struct read_context *in, const struct objects *objects,
                         struct loaded_workload *result)
{
    *builder = (struct trace_builder){in, objects, result, .earliest_us = TIME_NEVER, .latest_us = INT64_MIN};
    if (!(result->workload.trace = trace_create(in->err)))
        return false;
    builder->recent_names = arena_new(&builder->arena, uint64_t, RECENT_NAMES);
    return true;
}

/* A NULL namespace stands for any namespace. */
static uint64_t identity_in(symbol namespace, const char *name)
{
    return hash_text(namespace ? hash_text(0, namespace) : 0, name);
}

static uint64_t refer_to_pod(struct trace_builder *builder, symbol namespace, const char *name, struct where where)
{
    uint64_t identity = identity_in(namespace, name);
    vec_push(&builder->references,
             (struct pod_reference){identity, arena_text(&builder->arena, name, strlen(name)), where});
    return identity;
}

/* Merges two jobs. `workload->jobs` is a union-find forest, in which workload_job_of finds the root. */
static void join_jobs(struct workload *workload, const char *name, const char *other_name)
{
    uint64_t own = workload_job_of(workload, name), other = workload_job_of(workload, other_name);
    if (own != other)
        map_put(&workload->jobs, own, GSIZE_TO_POINTER(other));
}

void workload_link_job(struct workload *workload, const struct trace_event *event)
{
    if (event->gang)
        join_jobs(workload, event->name, FORMAT("group %s/%s", event->gang->namespace, event->gang->name));
    g_auto(GStrv) names = event->after && *event->after ? g_strsplit(event->after, " ", -1) : NULL;
    for (char **name = names; name && *name; name++)
        join_jobs(workload, event->name, *name);
}

static void count_pods(struct trace_builder *builder, const struct trace_event *event, uint64_t identity)
{
    struct workload *workload = &builder->result->workload;
    struct pod_requests requests = trace_event_requests(event);
    for (size_t i = 0; i < trace_event_pods(event); i++)
        sample_shape(builder, &requests, i ? hash_mix(identity, i) : identity);
    symbols_add(&builder->result->scheduler_names, event->spec->scheduler_name);
    workload->pod_count += trace_event_pods(event);

    workload->states_usage |= event->usage.millicpu || event->usage.memory_bytes;
}

void trace_builder_count_pod(struct trace_builder *builder, const struct trace_event *event)
{
    count_pods(builder, event, pod_identity(event->spec, event->name));
}

static void add_pod(struct trace_builder *builder, const struct trace_event *event, struct where where)
{
    struct workload *workload = &builder->result->workload;
    uint64_t identity = pod_identity(event->spec, event->name),
             *recent = &builder->recent_names[identity % RECENT_NAMES];
    if (*recent == identity && !workload->deletes_pods && !workload->recording)
        warnings_add_once(builder->in->warnings, "repeated name",
                          "%s: an earlier pod is called %s too; they count as separate pods", PLACE(where),
                          event->name);
    *recent = identity;
    count_pods(builder, event, identity);
    workload_link_job(workload, event);
    if (!event->after || !*event->after)
        return;
    g_auto(GStrv) names = g_strsplit(event->after, " ", -1);
    for (char **name = names; *name; name++) {
        if (strcmp(*name, event->name) == 0)
            error_at(builder->in->err, where, "name the pods that must finish first", "the pod %s comes after itself",
                     *name);
        if (!map_get(&workload->awaited, pod_identity(event->spec, *name)))
            map_put(&workload->awaited, refer_to_pod(builder, event->spec->namespace, *name, where),
                    GSIZE_TO_POINTER(1));
    }
}

static void refer_to_node(struct trace_builder *builder, const struct trace_event *event, const char *name,
                          struct where where)
{
    struct node_reference reference = {catalog_intern(builder->in->catalog, name),
                                       event->kind == TRACE_NODE_JOIN ? event->node : NULL, where};
    if (map_number(&builder->referenced_nodes, hash_address(reference.joining != NULL, reference.name)) ==
        builder->result->node_references.count)
        vec_push(&builder->result->node_references, reference);
}

int64_t trace_builder_read_time_us(struct trace_builder *builder, const struct table_row *row, size_t column)
{
    bool is_date = false;
    int64_t time_us = table_time_us(row, column, &builder->date_order, &is_date);
    builder->has_time_with_unit |= strpbrk(row->cells[column], ":dhms") != NULL;
    struct where *first = is_date ? &builder->first_date : &builder->first_offset;
    if (!first->file)
        *first = row->where;
    return time_us;
}

void trace_builder_extend(struct trace_builder *builder, int64_t from_us, int64_t to_us)
{
    builder->earliest_us = MIN(builder->earliest_us, from_us);
    builder->latest_us = MAX(builder->latest_us, to_us);
}

bool trace_builder_has_dates(const struct trace_builder *builder)
{
    return !builder->is_restarted && builder->earliest_us != TIME_NEVER &&
           (builder->first_date.file || builder->earliest_us >= UNIX_TIME_FROM_US);
}

void trace_builder_add(struct trace_builder *builder, const struct trace_event *event, struct where where)
{
    struct workload *workload = &builder->result->workload;
    if (strlen(event->name) >= TRACE_TEXT_LIMIT || (event->after && strlen(event->after) >= TRACE_TEXT_LIMIT))
        error_at(builder->in->err, where, "shorten it", "a name, or the list in 'after', is past the limit of %d bytes",
                 TRACE_TEXT_LIMIT - 1);
    if (failed(builder->in->err))
        return;
    struct trace_event grouped;
    if (event->kind == TRACE_POD && event->spec->group && !event->gang) {
        grouped = *event;
        grouped.gang = trace_builder_gang(builder, event, "", 0, where);
        event = &grouped;
    }
    if (event->kind == TRACE_POD) {
        add_pod(builder, event, where);
        if (event->on_node)
            refer_to_node(builder, event, event->on_node, where);
    } else if (event->kind == TRACE_POD_DELETE) {
        workload->deletes_pods = true;
        refer_to_pod(builder, event->namespace, event->name, where);
    } else {
        refer_to_node(builder, event, event->name, where);
    }
    workload->event_count++;
    if (event->time_us != TIME_AT_START)
        trace_builder_extend(builder, event->time_us, event->time_us);
    trace_append(workload->trace, event);
}

static void mark_found(struct map *missing, const struct pod_spec *spec, const char *name)
{
    map_remove(missing, identity_in(spec->namespace, name));
    map_remove(missing, identity_in(NULL, name));
}

/* Reports a reference to a pod that is neither in the trace nor in the cluster's files. If `after` names a row with a
 * count, this also stores the count in `awaited`. */
static void check_references(struct trace_builder *builder)
{
    struct map missing = {0};
    FOR_EACH (reference, builder->references)
        map_put(&missing, reference->identity, reference);
    FOR_EACH (pod, builder->objects->pods)
        mark_found(&missing, pod->spec, pod->name);
    struct trace_cursor *cursor = trace_open(builder->result->workload.trace);
    struct map *awaited = &builder->result->workload.awaited;
    for (const struct trace_event *event; map_count(&missing) && (event = trace_next(cursor));) {
        bool is_awaited_row = event->count > 1 && map_get(awaited, pod_identity(event->spec, event->name));
        if (is_awaited_row)
            map_put(awaited, pod_identity(event->spec, event->name), GSIZE_TO_POINTER(event->count));
        if (is_awaited_row || trace_event_pods(event) == 1)
            mark_found(&missing, event->spec, event->name);
    }
    trace_close(cursor);
    FOR_EACH (reference, builder->references)
        if (map_get(&missing, reference->identity))
            error_at(builder->in->err, reference->where,
                     "check its spelling and its namespace; a row with a count cannot be deleted",
                     "no pod is called %s", reference->name);
    map_free(&missing);
}

/* Returns the time that becomes time zero: the first event's if the trace has dates, and otherwise 0. */
static int64_t choose_origin_us(const struct trace_builder *builder)
{
    if (builder->is_restarted)
        return 0;
    if (builder->first_date.file && builder->first_offset.file)
        error_at(builder->in->err, builder->first_date,
                 FORMAT("%s:%d has one in seconds; use one kind throughout", builder->first_offset.file,
                        builder->first_offset.line),
                 "this time is a date, but others are not");
    if (builder->first_offset.file && !builder->has_time_with_unit && builder->earliest_us >= FIRST_SERIAL_DATE_US &&
        builder->latest_us <= MIN(LAST_SERIAL_DATE_US, time_after(builder->earliest_us, 3653 * SECOND_US)))
        error_at(builder->in->err, builder->first_offset,
                 "say which, with --column time=COLUMN:serial-date or --column time=COLUMN:s",
                 "these times could be seconds, but look like a spreadsheet's dates");
    if (!trace_builder_has_dates(builder))
        return 0;
    warnings_add(builder->in->warnings, "time zero is the trace's first event, at %s",
                 date_format(builder->earliest_us).text);
    return builder->earliest_us;
}

/* Adds the pods of the cluster's files to the sample of sizes. A controller counts once for each new pod that it
 * makes. */
static void sample_cluster(struct trace_builder *builder)
{
    FOR_EACH (pod, builder->objects->pods)
        if (!pod->spec->is_node_agent)
            sample_shape(builder, &pod->spec->requests, pod_identity(pod->spec, pod->name));
    FOR_EACH (controller, builder->objects->controllers) {
        for (int32_t i = 0; i < controller_spec_new_pods(controller); i++)
            sample_shape(builder, &controller_spec_current(controller)->requests,
                         hash_text((uint64_t)i, controller->workload));
    }
}

void trace_builder_end(struct trace_builder *builder)
{
    struct workload *workload = &builder->result->workload;
    int64_t origin_us = choose_origin_us(builder);
    workload->origin_us = origin_us             ? origin_us
                          : workload->recording ? workload->recording->start_us
                                                : workload->origin_us;
    sample_cluster(builder);
    trace_builder_finish_gangs(builder);
    workload->last_event_us = builder->earliest_us != TIME_NEVER ? builder->latest_us - origin_us : 0;
    if (!failed(builder->in->err) && trace_seal(workload->trace, origin_us, builder->in->err))
        check_references(builder);
    map_free(&builder->specs);
    map_free(&builder->inputs);
    map_free(&builder->referenced_nodes);
    map_free(&builder->nodes_by_name);
    vec_free(&builder->references);
    arena_free(&builder->arena);
}

struct workload trace_builder_restart(struct trace_builder *builder)
{
    trace_builder_end(builder);
    struct loaded_workload *result = builder->result;
    struct workload first = result->workload;
    const struct doc *pools = builder->pools;
    result->workload = (struct workload){.reports = first.reports, .origin_us = first.origin_us};
    first.reports = (__typeof__(first.reports)){0};
    result->node_references.count = result->scheduler_names.count = 0;
    trace_builder_begin(builder, builder->in, builder->objects, result);
    builder->pools = pools;
    builder->is_restarted = true;
    return first;
}

void workload_free(struct workload *workload)
{
    trace_destroy(workload->trace);
    FOR_EACH (report, workload->reports) {
        vec_free(&report->omissions);
        vec_free(&report->assumptions);
    }
    vec_free(&workload->reports);
    map_free(&workload->awaited);
    map_free(&workload->jobs);
    vec_free(&workload->shapes);
}

void loaded_workload_free(struct loaded_workload *loaded)
{
    workload_free(&loaded->workload);
    vec_free(&loaded->node_references);
    vec_free(&loaded->scheduler_names);
    recording_free(&loaded->recording);
    objects_free(&loaded->own_objects);
    provenance_free(&loaded->provenance);
}
