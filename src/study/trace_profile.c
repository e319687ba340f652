/* Profiles a trace in one pass over its events, in which every pod starts as soon as it arrives. */
#include "study/trace_profile.h"

#include "model/quantity.h"

const int percentile_ranks[PERCENTILES] = {0, 50, 90, 99, 100};

/* The pods of one row of the trace, while they run. */
struct running_row {
    struct amounts requests;
    struct amounts excess_time; /* The resource-seconds by which earlier sizes exceeded the present one. */
    const struct pod_spec *spec;
    char *unplaceable_name; /* Its name while no node could run it, and otherwise NULL. */
    size_t number;          /* In order of arrival. */
    uint64_t name;
    int64_t start_us, end_us;
    GSequenceIter *position;
};

/* How many pods have each distinct value. */
struct value_counts {
    struct map numbers;
    VEC(struct value_count {
        int64_t value;
        size_t pods;
    }) values;
    size_t pods;
};

struct down_node {
    symbol name;
    int64_t until_us;
};

struct profiler {
    const struct scenario *scenario;
    struct trace_profile *profile;
    int64_t now_us;
    struct amounts requested;
    size_t rows, first_unplaceable; /* How many rows have arrived, and the number of the first that no node can run. */
    GSequence *running;             /* Sorted by end time. */
    /* Maps a name's hash to a GList of the rows with that name. It is kept only if the trace deletes pods. */
    struct map running_by_name;
    struct value_counts distributions[POD_MEASURES];
    node_specs nodes, sizes; /* Every node that ever exists, and one node of each size. */
    struct map known_sizes, fit_cache, gangs, failed;
    VEC(struct down_node) down;
};

static void add_node(struct profiler *profiler, const struct node_spec *node)
{
    uint64_t size = 0;
    for (int resource = 0; resource < profiler->scenario->catalog->resource_count; resource++)
        size = hash_mix(size, (uint64_t)node_spec_allocatable(node, resource));
    vec_push(&profiler->nodes, node);
    if (map_number(&profiler->known_sizes, size) == profiler->sizes.count)
        vec_push(&profiler->sizes, node);
}

static void find_nodes(struct profiler *profiler)
{
    const struct scenario *scenario = profiler->scenario;
    FOR_EACH (node, scenario->nodes)
        add_node(profiler, *node);
    FOR_EACH (pool, scenario->fleet->pools)
        FOR_EACH (node_template, pool->node_templates)
            if (pool->is_autoscaled)
                add_node(profiler, *node_template);
    struct trace_cursor *cursor = trace_open(scenario->workload->trace);
    for (const struct trace_event *event; (event = trace_next(cursor));)
        if ((event->kind == TRACE_NODE_JOIN || event->kind == TRACE_NODE_UPDATE) &&
            !fleet_resizes(scenario->fleet, event->node))
            add_node(profiler, event->node);
    trace_close(cursor);
}

static bool has_a_node(const struct profiler *profiler, const struct pod_spec *spec, struct amounts requests)
{
    bool has_size = false;
    FOR_EACH (node, profiler->sizes)
        has_size |= node_could_hold(*node, spec, requests);
    for (size_t i = 0; has_size && i < profiler->nodes.count; i++)
        if (node_could_run(profiler->nodes.items[i], spec, requests))
            return true;
    return false;
}

/* Returns whether some node could run the pod, or there are no nodes. The answer is cached by spec and requests. */
static bool is_placeable(struct profiler *profiler, const struct pod_spec *spec, struct amounts requests)
{
    enum { HAS_NODE = 1, HAS_NO_NODE };
    if (!profiler->nodes.count)
        return true;
    uint64_t key = XXH3_64bits_withSeed(&requests, sizeof requests, spec->index);
    size_t fit = GPOINTER_TO_SIZE(map_get(&profiler->fit_cache, key));
    if (!fit)
        map_put(&profiler->fit_cache, key,
                GSIZE_TO_POINTER(fit = has_a_node(profiler, spec, requests) ? HAS_NODE : HAS_NO_NODE));
    return fit == HAS_NODE;
}

static void count_value(struct value_counts *counts, int64_t value, size_t pods)
{
    size_t number = map_number(&counts->numbers, (uint64_t)value);
    vec_cover(&counts->values, number);
    counts->values.items[number] = (struct value_count){value, counts->values.items[number].pods + pods};
    counts->pods += pods;
}

static int compare_values(const void *a, const void *b)
{
    return COMPARE(((const struct value_count *)a)->value, ((const struct value_count *)b)->value);
}

/* Uses the nearest-rank method. Frees the counts. */
static void find_percentiles(struct value_counts *counts, double unit, double *percentiles)
{
    vec_sort(&counts->values, compare_values);
    size_t below = 0, found = 0;
    FOR_EACH (entry, counts->values)
        for (below += entry->pods;
             found < PERCENTILES && below * 100 >= counts->pods * (size_t)percentile_ranks[found];)
            percentiles[found++] = (double)entry->value / unit;
    while (found < PERCENTILES)
        percentiles[found++] = NAN;
    vec_free(&counts->values);
    map_free(&counts->numbers);
}

static int compare_end_times(const void *a, const void *b, void *unused)
{
    return COMPARE(((const struct running_row *)a)->end_us, ((const struct running_row *)b)->end_us);
}

static void end_row(struct profiler *profiler, struct running_row *row, int64_t end_us)
{
    struct trace_profile *profile = profiler->profile;
    int64_t span_us = profiler->scenario->workload->last_event_us;
    size_t pods = (size_t)row->requests.of[AMOUNT_KINDS - 1];
    for (size_t kind = 0; kind < AMOUNT_KINDS; kind++) {
        profiler->requested.of[kind] -= row->requests.of[kind];
        profile->mean.of[kind] +=
            row->requests.of[kind] * (span_us ? (double)(MIN(end_us, span_us) - row->start_us) / (double)span_us : 1) +
            (span_us ? row->excess_time.of[kind] / to_seconds(span_us) : 0);
        profile->resource_time.of[kind] +=
            end_us == TIME_NEVER
                ? 0
                : row->requests.of[kind] * to_seconds(end_us - row->start_us) + row->excess_time.of[kind];
    }
    if (row->unplaceable_name && (!profile->unplaceable_pods || row->number < profiler->first_unplaceable)) {
        g_free(profile->first_unplaceable);
        profile->first_unplaceable = g_strdup(row->unplaceable_name);
        profiler->first_unplaceable = row->number;
    }
    profile->unplaceable_pods += row->unplaceable_name ? pods : 0;
    g_free(row->unplaceable_name);
    if (end_us == TIME_NEVER)
        profile->endless_pods += pods;
    else
        count_value(&profiler->distributions[POD_MEASURE_DURATION], end_us - row->start_us, pods);
    if (profiler->scenario->workload->deletes_pods)
        map_put(&profiler->running_by_name, row->name,
                g_list_remove(map_get(&profiler->running_by_name, row->name), row));
    g_sequence_remove(row->position);
}

static void end_rows_until(struct profiler *profiler, int64_t time_us)
{
    while (!g_sequence_is_empty(profiler->running)) {
        struct running_row *first = g_sequence_get(g_sequence_get_begin_iter(profiler->running));
        if (first->end_us > time_us)
            break;
        end_row(profiler, first, first->end_us);
    }
}

/* Updates the peaks, and moves the clock to `next_us`. Peaks are measured only after all the events of an instant. */
static void end_instant(struct profiler *profiler, int64_t next_us)
{
    struct trace_profile *profile = profiler->profile;
    end_rows_until(profiler, profiler->now_us);
    for (size_t kind = 0; kind < AMOUNT_KINDS; kind++)
        profile->peak.of[kind] = MAX(profile->peak.of[kind], profiler->requested.of[kind]);
    for (size_t i = profiler->down.count; i--;)
        if (profiler->down.items[i].until_us <= profiler->now_us)
            profiler->down.items[i] = profiler->down.items[--profiler->down.count];
    profile->peak_nodes_down = MAX(profile->peak_nodes_down, profiler->down.count);
    end_rows_until(profiler, profiler->now_us = next_us);
}

static void add_pods(struct profiler *profiler, const struct trace_event *event)
{
    struct pod_requests requests = trace_event_requests(event);
    size_t pods = trace_event_pods(event);
    struct running_row *row = g_new(struct running_row, 1);
    *row = (struct running_row){amounts_of_pod(requests),   .spec = event->spec,
                                .number = profiler->rows++, .name = hash_text(0, event->name),
                                .start_us = event->time_us, .end_us = time_after(event->time_us, event->duration_us)};
    if (!is_placeable(profiler, event->spec, row->requests))
        row->unplaceable_name = g_strdup(event->name);
    for (size_t kind = 0; kind < AMOUNT_KINDS; kind++)
        profiler->requested.of[kind] += row->requests.of[kind] *= (double)pods;
    count_value(&profiler->distributions[POD_MEASURE_CPU], requests.cpu.amount, pods);
    count_value(&profiler->distributions[POD_MEASURE_MEMORY], requests.memory.amount, pods);
    if (pod_requests_gpus(&requests))
        count_value(&profiler->distributions[POD_MEASURE_GPU], pod_requests_gpus(&requests), pods);
    size_t gangs = map_count(&profiler->gangs);
    profiler->profile->jobs += !event->gang || map_number(&profiler->gangs, (uintptr_t)event->gang) == gangs;
    row->position = g_sequence_insert_sorted(profiler->running, row, compare_end_times, NULL);
    if (profiler->scenario->workload->deletes_pods)
        map_put(&profiler->running_by_name, row->name,
                g_list_append(map_get(&profiler->running_by_name, row->name), row));
}

static void update_row(struct profiler *profiler, struct running_row *row, struct trace_event event)
{
    row->spec = event.spec = event.keeps_spec ? row->spec : event.spec;
    struct amounts updated = amounts_of_pod(trace_event_requests(&event));
    const bool changes[] = {[AMOUNT_CPU] = !event.keeps_spec || event.millicpu != FROM_SPEC,
                            [AMOUNT_MEMORY] = !event.keeps_spec || event.memory_bytes != FROM_SPEC};
    for (size_t kind = 0; kind < COUNT_OF(changes); kind++) {
        double growth = changes[kind] ? updated.of[kind] - row->requests.of[kind] : 0;
        row->excess_time.of[kind] -= growth * to_seconds(event.time_us - row->start_us);
        row->requests.of[kind] += growth;
        profiler->requested.of[kind] += growth;
    }
    if (row->unplaceable_name && is_placeable(profiler, row->spec, row->requests))
        g_clear_pointer(&row->unplaceable_name, g_free);
}

static void delete_or_update(struct profiler *profiler, const struct trace_event *event)
{
    symbol namespace = trace_event_namespace(event);
    GList *same_name = map_get(&profiler->running_by_name, hash_text(0, event->name));
    while (same_name && namespace && ((struct running_row *)same_name->data)->spec->namespace != namespace)
        same_name = same_name->next;
    if (same_name && event->kind == TRACE_POD_UPDATE)
        update_row(profiler, same_name->data, *event);
    else if (same_name)
        end_row(profiler, same_name->data, event->time_us);
}

static void follow_node(struct profiler *profiler, const struct trace_event *event)
{
    symbol name = catalog_find(profiler->scenario->catalog, event->name);
    size_t at = 0;
    while (at < profiler->down.count && profiler->down.items[at].name != name)
        at++;
    if (at == profiler->down.count)
        vec_push(&profiler->down, (struct down_node){name});
    struct down_node *node = &profiler->down.items[at];
    node->until_us =
        event->kind == TRACE_NODE_FAIL ? MAX(node->until_us, time_after(event->time_us, event->duration_us)) : 0;
    if (event->kind == TRACE_NODE_FAIL)
        map_put(&profiler->failed, (uintptr_t)name, name);
}

void trace_profile_build(struct trace_profile *profile, const struct scenario *scenario)
{
    static const double units[POD_MEASURES] = {MILLI, 1, MILLI, SECOND_US};
    *profile = (struct trace_profile){0};
    struct profiler profiler = {scenario, profile, .running = g_sequence_new(g_free)};
    find_nodes(&profiler);
    struct workload_cursor *cursor = workload_open(scenario->workload, SURVEY_SEED);
    for (const struct trace_event *event; (event = workload_next_row(cursor));) {
        if (event->time_us > profiler.now_us)
            end_instant(&profiler, event->time_us);
        if (event->kind == TRACE_POD)
            add_pods(&profiler, event);
        else if (trace_event_refers_to_pod(event))
            delete_or_update(&profiler, event);
        else if (event->kind == TRACE_NODE_FAIL || event->kind == TRACE_NODE_RECOVER ||
                 event->kind == TRACE_NODE_REMOVE)
            follow_node(&profiler, event);
    }
    end_instant(&profiler, TIME_NEVER);
    workload_close(cursor);
    for (size_t measure = 0; measure < POD_MEASURES; measure++)
        find_percentiles(&profiler.distributions[measure], units[measure], profile->percentiles[measure]);
    profile->gangs = map_count(&profiler.gangs);
    profile->failed_nodes = map_count(&profiler.failed);
    g_sequence_free(profiler.running);
    map_free(&profiler.running_by_name);
    map_free(&profiler.known_sizes);
    map_free(&profiler.fit_cache);
    map_free(&profiler.gangs);
    map_free(&profiler.failed);
    vec_free(&profiler.nodes);
    vec_free(&profiler.sizes);
    vec_free(&profiler.down);
}

void trace_profile_free(struct trace_profile *profile)
{
    g_free(profile->first_unplaceable);
}
