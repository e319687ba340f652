/* Checks, counts and stores the events that the trace readers produce. */
#include "readers/traces/survey.h"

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
static void sample_shape(struct survey *survey, const struct pod_requests *requests, uint64_t draw)
{
    struct workload *workload = &survey->result->workload;
    workload->shares_gpus |= is_gpu_share(requests->gpu_milli);
    size_t slot = workload->shapes.count;
    if (slot == SHAPE_SAMPLE_SIZE) {
        if (draw >= survey->highest_draw)
            return;
        for (slot = 0; survey->shape_draws[slot] != survey->highest_draw;)
            slot++;
    }
    vec_cover(&workload->shapes, slot);
    workload->shapes.items[slot] = (struct shape){requests->cpu.amount, requests->memory.amount, requests->gpu_milli};
    survey->shape_draws[slot] = draw;
    survey->highest_draw = 0;
    for (size_t i = 0; i < workload->shapes.count; i++)
        survey->highest_draw = MAX(survey->highest_draw, survey->shape_draws[i]);
}

bool survey_begin(struct survey *survey, struct read_context *in, const struct objects *objects,
                  struct surveyed_workload *result)
{
    *survey = (struct survey){in, objects, result, .earliest_us = TIME_NEVER, .latest_us = INT64_MIN};
    if (!(result->workload.trace = trace_create(in->err)))
        return false;
    survey->recent_names = arena_new(&survey->arena, uint64_t, RECENT_NAMES);
    return true;
}

/* A NULL namespace stands for any namespace. */
static uint64_t identity_in(symbol namespace, const char *name)
{
    return hash_text(namespace ? hash_text(0, namespace) : 0, name);
}

static uint64_t refer_to_pod(struct survey *survey, symbol namespace, const char *name, struct where where)
{
    uint64_t identity = identity_in(namespace, name);
    vec_push(&survey->references,
             (struct pod_reference){identity, arena_text(&survey->arena, name, strlen(name)), where});
    return identity;
}

/* Merges two jobs. `workload->jobs` is a union-find forest, in which workload_job_of finds the root. */
static void join_jobs(struct workload *workload, const char *name, const char *other_name)
{
    uint64_t own = workload_job_of(workload, name), other = workload_job_of(workload, other_name);
    if (own != other)
        map_put(&workload->jobs, own, GSIZE_TO_POINTER(other));
}

void survey_tie_job(struct workload *workload, const struct trace_event *event)
{
    if (event->gang)
        join_jobs(workload, event->name, FORMAT("group %s/%s", event->gang->namespace, event->gang->name));
    g_auto(GStrv) names = event->after && *event->after ? g_strsplit(event->after, " ", -1) : NULL;
    for (char **name = names; name && *name; name++)
        join_jobs(workload, event->name, *name);
}

static void count_pods(struct survey *survey, const struct trace_event *event, uint64_t identity)
{
    struct workload *workload = &survey->result->workload;
    struct pod_requests requests = trace_event_requests(event);
    for (size_t i = 0; i < trace_event_pods(event); i++)
        sample_shape(survey, &requests, i ? hash_mix(identity, i) : identity);
    symbols_add(&survey->result->scheduler_names, event->spec->scheduler_name);
    workload->pod_count += trace_event_pods(event);

    workload->states_usage |= event->usage.millicpu || event->usage.memory_bytes;
}

void survey_count(struct survey *survey, const struct trace_event *event)
{
    count_pods(survey, event, pod_identity(event->spec, event->name));
}

static void add_pod(struct survey *survey, const struct trace_event *event, struct where where)
{
    struct workload *workload = &survey->result->workload;
    uint64_t identity = pod_identity(event->spec, event->name),
             *recent = &survey->recent_names[identity % RECENT_NAMES];
    if (*recent == identity && !workload->deletes_pods && !workload->recording)
        warnings_add_once(survey->in->warnings, "repeated name",
                          "%s: an earlier pod is called %s too; they count as separate pods", PLACE(where),
                          event->name);
    *recent = identity;
    count_pods(survey, event, identity);
    survey_tie_job(workload, event);
    if (!event->after || !*event->after)
        return;
    g_auto(GStrv) names = g_strsplit(event->after, " ", -1);
    for (char **name = names; *name; name++) {
        if (strcmp(*name, event->name) == 0)
            error_at(survey->in->err, where, "name the pods that must finish first", "the pod %s comes after itself",
                     *name);
        if (!map_get(&workload->awaited, pod_identity(event->spec, *name)))
            map_put(&workload->awaited, refer_to_pod(survey, event->spec->namespace, *name, where),
                    GSIZE_TO_POINTER(1));
    }
}

static void mention_node(struct survey *survey, const struct trace_event *event, const char *name, struct where where)
{
    struct node_mention mention = {catalog_intern(survey->in->catalog, name),
                                   event->kind == TRACE_NODE_JOIN ? event->node : NULL, where};
    if (map_number(&survey->mentioned_nodes, hash_address(mention.joining != NULL, mention.name)) ==
        survey->result->node_mentions.count)
        vec_push(&survey->result->node_mentions, mention);
}

int64_t survey_read_time_us(struct survey *survey, const struct table_row *row, size_t column)
{
    bool is_date = false;
    int64_t time_us = table_time_us(row, column, &survey->date_order, &is_date);
    survey->has_time_with_unit |= strpbrk(row->cells[column], ":dhms") != NULL;
    struct where *first = is_date ? &survey->first_date : &survey->first_offset;
    if (!first->file)
        *first = row->where;
    return time_us;
}

void survey_cover(struct survey *survey, int64_t from_us, int64_t to_us)
{
    survey->earliest_us = MIN(survey->earliest_us, from_us);
    survey->latest_us = MAX(survey->latest_us, to_us);
}

bool survey_has_dates(const struct survey *survey)
{
    return !survey->is_restarted && survey->earliest_us != TIME_NEVER &&
           (survey->first_date.file || survey->earliest_us >= UNIX_TIME_FROM_US);
}

void survey_add(struct survey *survey, const struct trace_event *event, struct where where)
{
    struct workload *workload = &survey->result->workload;
    if (strlen(event->name) >= TRACE_TEXT_LIMIT || (event->after && strlen(event->after) >= TRACE_TEXT_LIMIT))
        error_at(survey->in->err, where, "shorten it", "a name, or the list in 'after', is past the limit of %d bytes",
                 TRACE_TEXT_LIMIT - 1);
    if (failed(survey->in->err))
        return;
    struct trace_event grouped;
    if (event->kind == TRACE_POD && event->spec->group && !event->gang) {
        grouped = *event;
        grouped.gang = survey_gang(survey, event, "", 0, where);
        event = &grouped;
    }
    if (event->kind == TRACE_POD) {
        add_pod(survey, event, where);
        if (event->on_node)
            mention_node(survey, event, event->on_node, where);
    } else if (event->kind == TRACE_POD_DELETE) {
        workload->deletes_pods = true;
        refer_to_pod(survey, event->namespace, event->name, where);
    } else {
        mention_node(survey, event, event->name, where);
    }
    workload->event_count++;
    if (event->time_us != TIME_AT_START)
        survey_cover(survey, event->time_us, event->time_us);
    trace_append(workload->trace, event);
}

static void tick_off(struct map *missing, const struct pod_spec *spec, const char *name)
{
    map_remove(missing, identity_in(spec->namespace, name));
    map_remove(missing, identity_in(NULL, name));
}

/* Reports a reference to a pod that is neither in the trace nor in the cluster's files. If `after` names a row with a
 * count, this also stores the count in `awaited`. */
static void check_references(struct survey *survey)
{
    struct map missing = {0};
    FOR_EACH (reference, survey->references)
        map_put(&missing, reference->identity, reference);
    FOR_EACH (pod, survey->objects->pods)
        tick_off(&missing, pod->spec, pod->name);
    struct trace_cursor *cursor = trace_open(survey->result->workload.trace);
    struct map *awaited = &survey->result->workload.awaited;
    for (const struct trace_event *event; map_count(&missing) && (event = trace_next(cursor));) {
        bool is_awaited_row = event->count > 1 && map_get(awaited, pod_identity(event->spec, event->name));
        if (is_awaited_row)
            map_put(awaited, pod_identity(event->spec, event->name), GSIZE_TO_POINTER(event->count));
        if (is_awaited_row || trace_event_pods(event) == 1)
            tick_off(&missing, event->spec, event->name);
    }
    trace_close(cursor);
    FOR_EACH (reference, survey->references)
        if (map_get(&missing, reference->identity))
            error_at(survey->in->err, reference->where,
                     "check its spelling and its namespace; a row with a count cannot be deleted",
                     "no pod is called %s", reference->name);
    map_free(&missing);
}

/* Returns the time that becomes time zero: the first event's if the trace has dates, and otherwise 0. */
static int64_t choose_origin_us(const struct survey *survey)
{
    if (survey->is_restarted)
        return 0;
    if (survey->first_date.file && survey->first_offset.file)
        error_at(survey->in->err, survey->first_date,
                 FORMAT("%s:%d has one in seconds; use one kind throughout", survey->first_offset.file,
                        survey->first_offset.line),
                 "this time is a date, but others are not");
    if (survey->first_offset.file && !survey->has_time_with_unit && survey->earliest_us >= FIRST_SERIAL_DATE_US &&
        survey->latest_us <= MIN(LAST_SERIAL_DATE_US, time_after(survey->earliest_us, 3653 * SECOND_US)))
        error_at(survey->in->err, survey->first_offset,
                 "say which, with --column time=COLUMN:serial-date or --column time=COLUMN:s",
                 "these times could be seconds, but look like a spreadsheet's dates");
    if (!survey_has_dates(survey))
        return 0;
    warnings_add(survey->in->warnings, "time zero is the trace's first event, at %s",
                 date_format(survey->earliest_us).text);
    return survey->earliest_us;
}

/* Adds the pods of the cluster's files to the sample of sizes. A controller counts once for each new pod that it
 * makes. */
static void sample_cluster(struct survey *survey)
{
    FOR_EACH (pod, survey->objects->pods)
        if (!pod->spec->is_node_agent)
            sample_shape(survey, &pod->spec->requests, pod_identity(pod->spec, pod->name));
    FOR_EACH (controller, survey->objects->controllers) {
        for (int32_t i = 0; i < controller_spec_new_pods(controller); i++)
            sample_shape(survey, &controller_spec_current(controller)->requests,
                         hash_text((uint64_t)i, controller->workload));
    }
}

void survey_end(struct survey *survey)
{
    struct workload *workload = &survey->result->workload;
    int64_t origin_us = choose_origin_us(survey);
    workload->origin_us = origin_us             ? origin_us
                          : workload->recording ? workload->recording->start_us
                                                : workload->origin_us;
    sample_cluster(survey);
    survey_settle_groups(survey);
    workload->last_event_us = survey->earliest_us != TIME_NEVER ? survey->latest_us - origin_us : 0;
    if (!failed(survey->in->err) && trace_seal(workload->trace, origin_us, survey->in->err))
        check_references(survey);
    map_free(&survey->specs);
    map_free(&survey->inputs);
    map_free(&survey->mentioned_nodes);
    map_free(&survey->nodes_by_name);
    vec_free(&survey->references);
    arena_free(&survey->arena);
}

struct workload survey_restart(struct survey *survey)
{
    survey_end(survey);
    struct surveyed_workload *result = survey->result;
    struct workload first = result->workload;
    const struct doc *pools = survey->pools;
    result->workload = (struct workload){.reports = first.reports, .origin_us = first.origin_us};
    first.reports = (__typeof__(first.reports)){0};
    result->node_mentions.count = result->scheduler_names.count = 0;
    survey_begin(survey, survey->in, survey->objects, result);
    survey->pools = pools;
    survey->is_restarted = true;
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

void surveyed_workload_free(struct surveyed_workload *surveyed)
{
    workload_free(&surveyed->workload);
    vec_free(&surveyed->node_mentions);
    vec_free(&surveyed->scheduler_names);
    recording_free(&surveyed->recording);
    objects_free(&surveyed->own_objects);
    provenance_free(&surveyed->provenance);
}
