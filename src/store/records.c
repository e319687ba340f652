/* Writes experiments, runs and their results into the database. schema.c defines the tables. */
#include "store/records.h"

#include "metrics/metric_table.h"

#include <inttypes.h>
#include <math.h>

#include "text/json_writer.h"
#include "version.h"

int64_t record_experiment(struct store *store, const struct experiment_record *experiment)
{
    const char *fingerprint = FORMAT("%016" PRIx64, experiment->fingerprint);
    int64_t unfinished =
        store_execute(store,
                      "SELECT max(id) FROM experiments AS e WHERE command = ? AND fingerprint = ? AND planned_runs > "
                      "(SELECT count(*) FROM runs WHERE experiment_id = e.id AND status = 'complete')",
                      "ss", experiment->command, fingerprint);
    if (unfinished)
        return unfinished;
    return store_execute(
        store, "INSERT INTO experiments VALUES (NULL, ?, ?, ?, ?, strftime('%Y-%m-%dT%H:%M:%SZ'), NULL) RETURNING id",
        "sssi", experiment->command, experiment->command_line, fingerprint, (int64_t)experiment->planned_runs);
}

bool record_retirement(struct store *store, uint64_t fingerprint)
{
    return store_execute(
        store,
        "UPDATE experiments SET fingerprint = ?1 || '-' || (SELECT max(id) FROM experiments) WHERE fingerprint = ?1 "
        "RETURNING 1",
        "s", FORMAT("%016" PRIx64, fingerprint));
}

void record_answer(struct store *store, int64_t experiment_id, const char *answer)
{
    store_execute(store, "UPDATE experiments SET answer = ? WHERE id = ?", "si", answer, experiment_id);
}

void record_conclusion(struct store *store, int64_t experiment_id)
{
    store_execute(
        store,
        "UPDATE experiments SET planned_runs = (SELECT count(*) FROM runs WHERE experiment_id = ?1 AND status = "
        "'complete') WHERE id = ?1",
        "i", experiment_id);
}

int64_t record_finished_run(struct store *store, int64_t experiment_id, const char *variant, uint64_t seed)
{
    return store_execute(
        store, "SELECT id FROM runs WHERE experiment_id = ? AND variant = ? AND seed = ? AND status = 'complete'",
        "isi", experiment_id, variant, (int64_t)seed);
}

void record_variant(struct store *store, int64_t experiment_id, const char *name, const char *swept)
{
    store_execute(
        store,
        "INSERT OR IGNORE INTO variants SELECT ?1, coalesce(max(position) + 1, 0), ?2, ?3 FROM variants WHERE "
        "experiment_id = ?1",
        "iss", experiment_id, name, swept);
}

static char *inputs_json(const struct scenario *scenario)
{
    struct json *json = json_create();
    json_begin_list(json, NULL);
    FOR_EACH (input, scenario->inputs) {
        json_begin_map(json, NULL);
        json_string(json, "path", input->path);
        json_string(json, "xxh64", FORMAT("%016" PRIx64, input->hash));
        json_end_map(json);
    }
    json_end_list(json);
    return json_finish(json);
}

int64_t record_run_start(struct store *store, int64_t experiment_id, const struct scenario *scenario, uint64_t seed)
{
    int64_t id = store_execute(store, "SELECT id FROM runs WHERE experiment_id = ? AND variant = ? AND seed = ?", "isi",
                               experiment_id, scenario->variant, (int64_t)seed);
    if (id)
        return id;
    g_autofree char *inputs = inputs_json(scenario);
    return store_execute(store, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, 'interrupted', ?, ?, ?) RETURNING id",
                         "ississs", experiment_id, scenario->name, scenario->variant, (int64_t)seed, PODSIM_VERSION,
                         scenario->settings_json, inputs);
}

/* Prepares the statement that adds a row to one of a run's tables. The run's id is filled in, and `more_columns`
 * values remain to be bound. */
static sqlite3_stmt *adding_to(struct store *store, const char *table, int64_t run_id, int more_columns)
{
    static const char marks[] = ",?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?";
    return store_query(store, FORMAT("INSERT INTO %s VALUES (%" PRId64 "%.*s)", table, run_id, 2 * more_columns, marks),
                       "");
}

static void record_metrics(struct store *store, int64_t run_id, const struct results *results)
{
    sqlite3_stmt *whole = adding_to(store, "metrics", run_id, 2),
                 *sliced = adding_to(store, "slice_metrics", run_id, 3);
    for (size_t metric = 0; metric < metric_count(); metric++) {
        store_repeat(store, whole, "sd", metric_info(metric)->name, results->metrics.values[metric]);
        for (size_t slice = 0; slice < results->slices.count; slice++)
            store_repeat(store, sliced, "isd", (int64_t)slice + 1, metric_info(metric)->name,
                         results->slices.items[slice].values[metric]);
    }
    sqlite3_finalize(whole);
    sqlite3_finalize(sliced);
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

static void record_cluster(struct store *store, int64_t run_id, const struct results *results)
{
    sqlite3_stmt *samples = adding_to(store, "samples", run_id, 18), *nodes = adding_to(store, "nodes", run_id, 16),
                 *occupancy = adding_to(store, "occupancy", run_id, 2);
    FOR_EACH (s, results->samples)
        store_repeat(store, samples, "dddddddddddddidddd", to_seconds(s->time_us), to_seconds(s->duration_us),
                     s->allocation[CPU], s->allocation[MEMORY], s->allocation[GPU], s->stranded[CPU],
                     s->stranded[MEMORY], s->stranded[GPU], s->pods_running, s->pods_pending, s->nodes, s->nodes_up,
                     s->nodes_used, (int64_t)s->preemptions, s->cost_per_hour, s->gpu_fragmentation, s->usage[CPU],
                     s->usage[MEMORY]);
    FOR_EACH (n, results->nodes) {
        store_repeat(store, nodes, "sssdddddddddisdd", n->name, unless_empty(n->pool), unless_empty(n->zone),
                     n->allocatable[CPU], n->allocatable[MEMORY], n->allocatable[GPU], n->allocation[CPU],
                     n->allocation[MEMORY], n->allocation[GPU], n->hours, n->used_hours, n->cost,
                     (int64_t)n->pods_placed, n->instance_type, n->added_s, n->removed_s);
        if (n->occupancy)
            store_repeat(store, occupancy, "ss", n->name, n->occupancy);
    }
    sqlite3_finalize(samples);
    sqlite3_finalize(nodes);
    sqlite3_finalize(occupancy);
}

static void record_workloads(struct store *store, int64_t run_id, const struct results *results)
{
    sqlite3_stmt *workloads = adding_to(store, "workloads", run_id, 9);
    FOR_EACH (w, results->workloads)
        store_repeat(store, workloads, "sssiididi", w->namespace, w->kind, w->name, w->replicas, w->available,
                     w->unavailable_replica_s, (int64_t)w->disruptions, w->time_to_recover_s,
                     (int64_t)w->has_recovered);
    sqlite3_finalize(workloads);
    sqlite3_stmt *shortfalls = adding_to(store, "shortfalls", run_id, 8);
    FOR_EACH (s, results->shortfalls)
        store_repeat(store, shortfalls, "sdissddi", s->workload, isnan(s->short_s) ? NAN : (double)s->replicas,
                     s->missing, s->cause ? NAMES("stuck", "time", "room")[s->cause - 1] : NULL, s->reason, s->min_up,
                     s->short_s, (int64_t)s->has_recovered);
    sqlite3_finalize(shortfalls);
    sqlite3_stmt *tenants = adding_to(store, "tenants", run_id, 3);
    FOR_EACH (t, results->tenants)
        store_repeat(store, tenants, "sdd", t->namespace, t->dominant_share, t->dominant_share_peak);
    sqlite3_finalize(tenants);
    sqlite3_stmt *schedulers = adding_to(store, "schedulers", run_id, 7);
    FOR_EACH (s, results->schedulers)
        store_repeat(store, schedulers, "sdiidii", s->name, s->busy_share, (int64_t)s->commits, (int64_t)s->conflicts,
                     s->conflicts_per_commit, (int64_t)s->pods_placed, (int64_t)s->pods_refused);
    sqlite3_finalize(schedulers);
}

static void record_event_log(struct store *store, int64_t run_id, const struct results *results)
{
    sqlite3_stmt *events = adding_to(store, "events", run_id, 7);
    FOR_EACH (event, results->event_log)
        store_repeat(store, events, "idssiis", (int64_t)(event - results->event_log.items), to_seconds(event->time_us),
                     event->type->name, event->subject, event->before, event->after, event->detail);
    sqlite3_finalize(events);
}

static void record_waits(struct store *store, int64_t run_id, const struct results *results)
{
    sqlite3_stmt *breakdowns = adding_to(store, "breakdowns", run_id, 9),
                 *reasons = adding_to(store, "wait_reasons", run_id, 3),
                 *quantiles = adding_to(store, "wait_quantiles", run_id, 2);
    FOR_EACH (b, results->breakdowns)
        store_repeat(store, breakdowns, "ssiiidddi", b->dimension, b->key, (int64_t)b->pods, (int64_t)b->never_placed,
                     (int64_t)b->preemptions, b->wait_mean_s, b->wait_p50_s, b->wait_p99_s, (int64_t)b->unserved);
    FOR_EACH (reason, results->wait_reasons)
        store_repeat(store, reasons, "sid", reason->reason, (int64_t)reason->pods, reason->wait_s);
    FOR_EACH (quantile, results->wait_quantiles)
        store_repeat(store, quantiles, "dd", quantile->fraction, quantile->wait_s);
    sqlite3_finalize(breakdowns);
    sqlite3_finalize(reasons);
    sqlite3_finalize(quantiles);
}

static void record_job_breakdowns(struct store *store, int64_t run_id, const struct results *results)
{
    sqlite3_stmt *rows = adding_to(store, "job_breakdowns", run_id, 11);
    FOR_EACH (b, results->job_breakdowns)
        store_repeat(store, rows, "sisiiiddddd", b->dimension, b->position, b->key, (int64_t)b->jobs,
                     (int64_t)b->completed, (int64_t)b->unserved, b->wait_mean_s, b->completion_mean_s,
                     b->completion_p99_s, b->slowdown_mean, b->slowdown_p99);
    sqlite3_finalize(rows);
}

static void record_costs(struct store *store, int64_t run_id, symbol label, const struct results *results)
{
    /* The prefix keeps a label that is called "namespace" apart from the namespace itself. */
    const char *cost_by = !label ? "namespace" : strcmp(label, "namespace") == 0 ? "label:namespace" : label;
    double months = results->metrics.values[METRIC_WINDOW] / to_seconds(HOUR_US) / HOURS_PER_MONTH;
    sqlite3_stmt *rows = adding_to(store, "costs", run_id, 8);
    FOR_EACH (c, results->costs)
        store_repeat(store, rows, "sssddddd", cost_by, payer_kinds[c->kind].id, c->name, c->per_month,
                     c->by_resource[CPU], c->by_resource[MEMORY], c->by_resource[GPU], c->per_month * months);
    sqlite3_finalize(rows);
}

static void record_warnings(struct store *store, int64_t run_id, const struct warnings *warnings)
{
    FOR_EACH (text, warnings->texts)
        store_execute(store, "INSERT INTO warnings SELECT ?1, count(*), ?2 FROM warnings WHERE run_id = ?1", "is",
                      run_id, *text);
}

bool record_run_end(struct store *store, int64_t run_id, const struct scenario *scenario, const struct results *results)
{
    store_begin(store);
    /* Two processes that resume one sweep may both have made this run. */
    if (store_execute(store, "UPDATE runs SET status = 'complete' WHERE id = ? AND status != 'complete' RETURNING id",
                      "i", run_id)) {
        record_metrics(store, run_id, results);
        record_cluster(store, run_id, results);
        record_workloads(store, run_id, results);
        record_event_log(store, run_id, results);
        record_waits(store, run_id, results);
        record_job_breakdowns(store, run_id, results);
        record_costs(store, run_id, scenario->cost_split.label, results);
        record_warnings(store, run_id, &scenario->warnings);
        record_warnings(store, run_id, &results->warnings);
    }
    return store_commit(store);
}
