/* The output of `podsim check --json`. */
#include "present/checked.h"
#include "text/json_writer.h"

static void put_count(struct json *json, const char *key, size_t count)
{
    json_integer(json, key, (int64_t)count);
}

/* Writes the totals as a map, and leaves the map open for more keys. */
static void begin_holding(struct json *json, const char *key, struct holding holding)
{
    json_begin_map(json, key);
    json_integer(json, "count", holding.count);
    json_integer(json, "pods", holding.pods);
    json_integer(json, "cpu_milli", holding.millicpu);
    json_integer(json, "memory_bytes", holding.memory_bytes);
    json_integer(json, "gpu_milli", holding.gpu_milli);
}

static void put_holding(struct json *json, const char *key, struct holding holding)
{
    begin_holding(json, key, holding);
    json_end_map(json);
}

static void put_groups(struct json *json, const char *key, const holding_groups *groups)
{
    json_begin_map(json, key);
    FOR_EACH (group, *groups)
        if (*group->name)
            put_holding(json, group->name, group->holding);
    json_end_map(json);
}

static void put_cluster(struct json *json, const struct inventory *all)
{
    begin_holding(json, "nodes", all->nodes);
    put_holding(json, "joining_later", all->later_nodes);
    put_count(json, "cordoned", all->cordoned);
    put_count(json, "not_ready", all->not_ready);
    put_groups(json, "pools", &all->pools);
    put_groups(json, "zones", &all->zones);
    json_end_map(json);
    begin_holding(json, "pods", all->pods);
    put_holding(json, "bound", all->bound);
    put_holding(json, "pending", all->pending);
    put_holding(json, "left_out", all->left_out);
    put_holding(json, "terminating", all->terminating);
    put_holding(json, "without_pod_level_resources", all->containers);
    put_count(json, "finished", all->scenario->objects->finished_pods);
    put_count(json, "without_requests", all->without_requests);
    put_count(json, "static", all->static_pods);
    json_end_map(json);
    begin_holding(json, "workloads", all->workloads);
    put_count(json, "inferred", all->inferred);
    put_groups(json, "kinds", &all->kinds);
    json_end_map(json);
    put_holding(json, "daemon_sets", all->daemons);
    put_holding(json, "daemon_sets_on_all_nodes", all->all_daemons);
    for (int is_used = 1; is_used >= 0; is_used--) {
        json_begin_map(json, is_used ? "objects_read" : "objects_ignored");
        FOR_EACH (kind, all->scenario->objects->kinds)
            if (kind->is_used == is_used)
                put_count(json, kind->kind, kind->count);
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
    static const char *const spreads[SPREADS] = {"cpu", "memory_bytes", "gpu", "duration_s"};
    put_amounts(json, "mean", profile->mean);
    put_amounts(json, "peak", profile->peak);
    put_amounts(json, "resource_seconds", profile->resource_time);
    json_begin_map(json, "percentiles");
    for (size_t spread = 0; spread < SPREADS; spread++) {
        json_begin_map(json, spreads[spread]);
        for (size_t i = 0; i < PERCENTILES; i++)
            json_number(json, FORMAT("p%d", percentile_ranks[i]), profile->percentiles[spread][i]);
        json_end_map(json);
    }
    json_end_map(json);
    put_count(json, "jobs", profile->jobs);
    put_count(json, "gangs", profile->gangs);
    put_count(json, "pods_without_end", profile->endless_pods);
    put_count(json, "pods_that_fit_nowhere", profile->homeless_pods);
    put_count(json, "nodes_that_fail", profile->failed_nodes);
    put_count(json, "most_nodes_down", profile->most_nodes_down);
}

static void put_reports(struct json *json, const struct workload *workload)
{
    json_begin_map(json, "formats");
    FOR_EACH (report, workload->reports) {
        json_begin_map(json, report->format);
        put_count(json, "rows", report->rows);
        json_begin_map(json, "left_out");
        FOR_EACH (omission, report->omissions)
            put_count(json, omission->reason, omission->rows);
        json_end_map(json);
        json_begin_map(json, "assumed");
        FOR_EACH (assumed, report->assumptions)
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

void checked_print_json(const struct inventory *inventory, FILE *out)
{
    const struct scenario *scenario = inventory->scenario;
    g_autofree char *line = checked_fetch_line(inventory);
    struct json *json = json_create();
    json_begin_map(json, NULL);
    put_cluster(json, inventory);
    begin_holding(json, "trace", inventory->traced);
    json_number(json, "span_s", to_seconds(scenario->workload->last_event_us));
    put_holding(json, "found_running", inventory->found_running);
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
    FOR_EACH (lack, inventory->lacks)
        json_string(json, NULL, lack->resources);
    json_end_list(json);
    json_string(json, "fetch", line);
    json_begin_list(json, "warnings");
    FOR_EACH (text, scenario->warnings.texts)
        json_string(json, NULL, *text);
    json_end_list(json);
    json_end_map(json);
    json_print_line(json, out);
}
