/* The output of `podsim check --json`. */
#include "present/check_report.h"
#include "text/json_writer.h"

static void put_count(struct json *json, const char *key, size_t count)
{
    json_integer(json, key, (int64_t)count);
}

/* Writes the totals as a map, and leaves the map open for more keys. */
static void begin_totals(struct json *json, const char *key, struct object_totals totals)
{
    json_begin_map(json, key);
    json_integer(json, "count", totals.count);
    json_integer(json, "pods", totals.pods);
    json_integer(json, "cpu_milli", totals.millicpu);
    json_integer(json, "memory_bytes", totals.memory_bytes);
    json_integer(json, "gpu_milli", totals.gpu_milli);
}

static void put_totals(struct json *json, const char *key, struct object_totals totals)
{
    begin_totals(json, key, totals);
    json_end_map(json);
}

static void put_groups(struct json *json, const char *key, const totals_groups *groups)
{
    json_begin_map(json, key);
    FOR_EACH (group, *groups)
        if (*group->name)
            put_totals(json, group->name, group->totals);
    json_end_map(json);
}

static void put_cluster(struct json *json, const struct inventory *inventory)
{
    begin_totals(json, "nodes", inventory->nodes);
    put_totals(json, "joining_later", inventory->later_nodes);
    put_count(json, "cordoned", inventory->cordoned);
    put_count(json, "not_ready", inventory->not_ready);
    put_groups(json, "pools", &inventory->pools);
    put_groups(json, "zones", &inventory->zones);
    json_end_map(json);
    begin_totals(json, "pods", inventory->pods);
    put_totals(json, "bound", inventory->bound);
    put_totals(json, "pending", inventory->pending);
    put_totals(json, "left_out", inventory->left_out);
    put_totals(json, "terminating", inventory->terminating);
    put_totals(json, "without_pod_level_resources", inventory->containers);
    put_count(json, "finished", inventory->scenario->objects->finished_pods);
    put_count(json, "without_requests", inventory->without_requests);
    put_count(json, "static", inventory->static_pods);
    json_end_map(json);
    begin_totals(json, "workloads", inventory->workloads);
    put_count(json, "inferred", inventory->inferred);
    put_groups(json, "kinds", &inventory->kinds);
    json_end_map(json);
    put_totals(json, "daemon_sets", inventory->daemons);
    put_totals(json, "daemon_sets_on_all_nodes", inventory->all_daemons);
    for (int is_used = 1; is_used >= 0; is_used--) {
        json_begin_map(json, is_used ? "objects_read" : "objects_ignored");
        FOR_EACH (kind, inventory->scenario->objects->kinds)
            if (kind->is_used == is_used)
                put_count(json, kind->other_group ? FORMAT("%s.%s", kind->kind, kind->other_group) : kind->kind,
                          kind->count);
        json_end_map(json);
    }
}

static void put_recording(struct json *json, const struct recording *recording)
{
    static const char *const kinds[] = {"watch", "audit", "prometheus"};
    struct recorded_totals totals = recording_totals(recording);
    json_begin_map(json, "recording");
    json_string(json, "kind", kinds[recording->kind]);
    json_number(json, "start_unix_s", to_seconds(recording->start_us));
    json_number(json, "end_unix_s", to_seconds(recording->end_us));
    put_count(json, "nodes", recording->nodes.count);
    put_count(json, "pods", totals.pods);
    put_count(json, "bindings", totals.bindings);
    json_number(json, "wait_mean_s", totals.wait_mean_s);
    json_number(json, "wait_max_s", totals.wait_max_s);
    put_count(json, "unbound", totals.unbound);
    put_count(json, "preemptions", totals.preemptions);
    put_count(json, "replacements", recording->replacements);
    put_count(json, "drawn_durations", recording->drawn_durations);
    json_begin_list(json, "missing");
    FOR_EACH (gap, recording->gaps)
        json_string(json, NULL, *gap);
    json_end_list(json);
    json_end_map(json);
}

static void put_amounts(struct json *json, const char *key, struct amounts amounts)
{
    static const char *const keys[AMOUNT_KINDS] = {"cpu", "memory_bytes", "gpu", "pods"};
    json_begin_map(json, key);
    for (size_t kind = 0; kind < AMOUNT_KINDS; kind++)
        json_number(json, keys[kind], amounts.of[kind]);
    json_end_map(json);
}

static void put_profile(struct json *json, const struct trace_profile *profile)
{
    static const char *const measures[POD_MEASURES] = {"cpu", "memory_bytes", "gpu", "duration_s"};
    put_amounts(json, "mean", profile->mean);
    put_amounts(json, "peak", profile->peak);
    put_amounts(json, "resource_seconds", profile->resource_time);
    json_begin_map(json, "percentiles");
    for (size_t measure = 0; measure < POD_MEASURES; measure++) {
        json_begin_map(json, measures[measure]);
        for (size_t i = 0; i < PERCENTILES; i++)
            json_number(json, FORMAT("p%d", percentile_ranks[i]), profile->percentiles[measure][i]);
        json_end_map(json);
    }
    json_end_map(json);
    put_count(json, "jobs", profile->jobs);
    put_count(json, "gangs", profile->gangs);
    put_count(json, "pods_without_end", profile->endless_pods);
    put_count(json, "pods_that_fit_nowhere", profile->unplaceable_pods);
    put_count(json, "nodes_that_fail", profile->failed_nodes);
    put_count(json, "most_nodes_down", profile->peak_nodes_down);
}

static void put_reports(struct json *json, const struct workload *workload)
{
    json_begin_map(json, "formats");
    FOR_EACH (reader, workload->reports) {
        json_begin_map(json, reader->format);
        put_count(json, "rows", reader->rows);
        json_begin_map(json, "left_out");
        FOR_EACH (omission, reader->omissions)
            put_count(json, omission->reason, omission->rows);
        json_end_map(json);
        json_begin_map(json, "assumed");
        FOR_EACH (assumed, reader->assumptions)
            json_doc(json, assumed->key, assumed->value);
        json_end_map(json);
        json_end_map(json);
    }
    json_end_map(json);
}

static void put_weights(struct json *json, const struct scheduler_config *config)
{
    json_begin_map(json, "weights");
    FOR_EACH (profile, config->profiles) {
        json_begin_map(json, profile->name);
        for (size_t i = 0; i < profile->points[POINT_SCORE].count; i++) {
            const struct profile_plugin *scorer = &profile->plugins[profile->points[POINT_SCORE].slots[i]];
            if (scorer->weight)
                json_integer(json, scorer->plugin->name, scorer->weight);
        }
        json_end_map(json);
    }
    json_end_map(json);
}

void check_report_print_json(const struct inventory *inventory, FILE *out)
{
    const struct scenario *scenario = inventory->scenario;
    g_autofree char *line = check_report_fetch_line(inventory);
    struct json *json = json_create();
    json_begin_map(json, NULL);
    put_cluster(json, inventory);
    begin_totals(json, "trace", inventory->traced);
    json_number(json, "span_s", to_seconds(scenario->workload->last_event_us));
    put_totals(json, "found_running", inventory->found_running);
    put_profile(json, &inventory->profile);
    put_reports(json, scenario->workload);
    json_begin_map(json, "events");
    for (enum trace_kind kind = 0; kind <= TRACE_POD; kind++)
        put_count(json, trace_kind_names[kind], inventory->events[kind]);
    json_end_map(json);
    json_end_map(json);
    if (scenario->workload->recording)
        put_recording(json, scenario->workload->recording);
    put_weights(json, scenario->config);
    json_begin_list(json, "lacks");
    FOR_EACH (missing, inventory->missing_kinds)
        json_string(json, NULL, missing->resources);
    json_end_list(json);
    json_string(json, "fetch", line);
    json_begin_list(json, "warnings");
    FOR_EACH (text, scenario->warnings.texts)
        json_string(json, NULL, *text);
    json_end_list(json);
    json_end_map(json);
    json_print_line(json, out);
}
