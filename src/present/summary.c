/* Writes the summary that `podsim run` prints: a list of facts, and then small tables from the database. Facts and
 * tables that have nothing to say are left out. */
#include "present/summary.h"

#include <inttypes.h>
#include <math.h>

#include "present/humanize.h"
#include "present/job_tables.h"
#include "present/module_summary.h"
#include "present/payer_tables.h"
#include "present/refusals.h"
#include "present/sheet.h"
#include "present/version_note.h"
#include "text/json_writer.h"

enum { MAX_ROWS = 6 };

#define VALUE(metric) (metrics->values[METRIC_##metric])
#define WORDS(metric) (humanize_metric(metrics, METRIC_##metric).text)

static void add_pod_facts(struct sheet *sheet, const struct metrics *metrics, bool is_fill)
{
    if (VALUE(JOBS_OF_SEVERAL_PODS) > 0) {
        sheet_add_fact(sheet, "Jobs", "%s submitted, %s completed%s", WORDS(JOBS_SUBMITTED), WORDS(JOBS_COMPLETED),
                       VALUE(JOBS_UNSERVED) > 0 ? FORMAT(", %s unserved", WORDS(JOBS_UNSERVED)) : "");
        if (VALUE(JOB_COMPLETION_MEAN) >= 0)
            sheet_add_fact(sheet, "", "completion mean %s, p99 %s; slowdown mean %s, p99 %s",
                           WORDS(JOB_COMPLETION_MEAN), WORDS(JOB_COMPLETION_P99), WORDS(JOB_SLOWDOWN_MEAN),
                           WORDS(JOB_SLOWDOWN_P99));
    }
    sheet_add_fact(sheet, "Pods", "%s submitted, %s completed, %s never placed%s%s", WORDS(PODS_SUBMITTED),
                   WORDS(PODS_COMPLETED), WORDS(PODS_NEVER_PLACED),
                   VALUE(PODS_UNSERVED) > 0 && !is_fill ? FORMAT(", %s unserved", WORDS(PODS_UNSERVED)) : "",
                   VALUE(PODS_CUT_OFF) > 0 ? FORMAT(", %s cut off by the end", WORDS(PODS_CUT_OFF)) : "");
    if (VALUE(PODS_REFUSED) > 0)
        sheet_add_fact(sheet, "Refused", "%s never created", humanize_count(VALUE(PODS_REFUSED), "more pod").text);
    if (VALUE(WINDOW) == 0 || is_fill)
        sheet_add_fact(sheet, "Settled", "%s running, %s pending", WORDS(PODS_RUNNING_FINAL),
                       WORDS(PODS_PENDING_FINAL));
    else
        sheet_add_fact(sheet, "Wait", "mean %s, median %s, p99 %s, longest %s", WORDS(WAIT_MEAN), WORDS(WAIT_P50),
                       WORDS(WAIT_P99), WORDS(WAIT_MAX));
    if (VALUE(DISPLACED_WAIT) > 0)
        sheet_add_fact(sheet, "Displaced", "pods that were running at time zero waited %s in all",
                       WORDS(DISPLACED_WAIT));
    if (VALUE(QUEUE_PEAK) > 0 && VALUE(WINDOW) > 0 && !is_fill)
        sheet_add_fact(sheet, "Queue", "mean %s, peak %s", WORDS(QUEUE_MEAN), WORDS(QUEUE_PEAK));
    if (VALUE(COMPLETION_MEAN) > 0)
        sheet_add_fact(sheet, "Completion", "mean %s, slowdown %s, makespan %s", WORDS(COMPLETION_MEAN),
                       WORDS(SLOWDOWN_MEAN), WORDS(MAKESPAN));
    if (VALUE(PREEMPTIONS) + VALUE(EVICTIONS) + VALUE(PODS_LOST) > 0)
        sheet_add_fact(sheet, "Disruption", "%s preempted, %s evicted, %s lost with nodes; %s core-hours wasted",
                       WORDS(PREEMPTIONS), WORDS(EVICTIONS), WORDS(PODS_LOST),
                       humanize_number(VALUE(CPU_LOST_TO_PREEMPTION) + VALUE(CPU_LOST_TO_FAILURE)).text);
    if (VALUE(RECOVERY_MAX) + VALUE(WORKLOADS_UNRECOVERED) > 0)
        sheet_add_fact(
            sheet, "Recovery", "mean %s, longest %s%s", WORDS(RECOVERY_MEAN), WORDS(RECOVERY_MAX),
            VALUE(WORKLOADS_UNRECOVERED) > 0
                ? FORMAT("; %s still short at the end", humanize_count(VALUE(WORKLOADS_UNRECOVERED), "workload").text)
                : "");
    if (VALUE(WORKLOADS_SHORT) >= 0)
        sheet_add_fact(sheet, "Outage", "%s short at its deadline, and %s more that nodes cannot help",
                       humanize_count(VALUE(WORKLOADS_SHORT), "workload").text, WORDS(WORKLOADS_STUCK));
    if (VALUE(DEMAND_UNSERVED) >= 0)
        sheet_add_fact(sheet, "Demand", "%s of it was above the requests of the pods that were up",
                       WORDS(DEMAND_UNSERVED));
}

static void add_policy_facts(struct sheet *sheet, const struct metrics *metrics, bool is_fill)
{
    if (VALUE(GANGS_SUBMITTED) > 0) {
        enum metric held = VALUE(GPU_HELD) > 0 ? METRIC_GPU_HELD : METRIC_CPU_HELD;
        sheet_add_fact(sheet, "Gangs", "%s submitted, %s completed, %s never started%s", WORDS(GANGS_SUBMITTED),
                       WORDS(GANGS_COMPLETED), WORDS(GANGS_NEVER_STARTED),
                       VALUE(GANGS_DEADLOCKED) > 0 ? FORMAT(", %s in a deadlock", WORDS(GANGS_DEADLOCKED)) : "");
        sheet_add_fact(sheet, "", "mean wait %s%s; incomplete ones held %s of the %s", WORDS(GANG_WAIT_MEAN),
                       VALUE(GANGS_COMPLETED) > 0 ? FORMAT(", completion %s", WORDS(GANG_COMPLETION_MEAN)) : "",
                       humanize_metric(metrics, held).text, held == METRIC_GPU_HELD ? "GPUs" : "CPU");
    }
    module_summary_add_facts(sheet, metrics);
    if (VALUE(CPU_USAGE) >= 0)
        sheet_add_fact(sheet, "Real usage", "%s of CPU, %s of memory; nodes were overloaded %s of the time",
                       WORDS(CPU_USAGE), WORDS(MEMORY_USAGE), WORDS(OVERLOAD_SHARE));
    if (VALUE(SCHEDULER_BUSY) > 0)
        sheet_add_fact(sheet, "Jobs", "fully placed after a mean of %s", WORDS(JOB_WAIT));
    if (VALUE(EXTENDER_CALLS) > 0)
        sheet_add_fact(sheet, "Extenders", "%s, of which %s failed", humanize_count(VALUE(EXTENDER_CALLS), "call").text,
                       WORDS(EXTENDER_CALLS_FAILED));
    if (VALUE(CPU_LOCKED) > 0)
        sheet_add_fact(sheet, "Locked but idle", "%s of CPU, %s of memory", WORDS(CPU_LOCKED), WORDS(MEMORY_LOCKED));
    if (VALUE(DATA_LOCAL) >= 0)
        sheet_add_fact(sheet, "Data-local", "%s of the pods with input", WORDS(DATA_LOCAL));
    if (VALUE(GPU_FRAGMENTATION) > 0)
        sheet_add_fact(sheet, "Fragmentation", "%s of the GPUs",
                       is_fill ? WORDS(GPU_FRAGMENTATION_FINAL) : WORDS(GPU_FRAGMENTATION));
}

static void add_node_facts(struct sheet *sheet, const struct metrics *metrics, bool is_fill)
{
    sheet_add_fact(sheet, "Nodes used", "mean %s of %s, peak %s", WORDS(NODES_USED_MEAN), WORDS(NODES_MEAN),
                   WORDS(NODES_USED_PEAK));
    if (VALUE(NODES_ADDED) + VALUE(NODES_REMOVED) > 0)
        sheet_add_fact(sheet, "Autoscaler", "%s added, %s removed, at most %s at once",
                       humanize_count(VALUE(NODES_ADDED), "node").text, WORDS(NODES_REMOVED), WORDS(NODES_PEAK));
    if (VALUE(ENERGY) > 0)
        sheet_add_fact(sheet, "Energy", "%s", WORDS(ENERGY));
    if (isnan(VALUE(COST)) && !is_fill)
        sheet_add_fact(sheet, "Cost", "unknown without prices; %s node-hours", humanize_number(VALUE(NODE_HOURS)).text);
    else if (!is_fill)
        sheet_add_fact(sheet, "Cost", "%s a month, at %s an hour%s", WORDS(COST_PER_MONTH), WORDS(COST_PER_HOUR),
                       VALUE(WINDOW) > 0 ? FORMAT("; %s over the window", WORDS(COST)) : "");
    if (VALUE(REPLICA_NODE_SHARE_MEAN) > 0)
        sheet_add_fact(sheet, "Replicas", "on average a workload has %s on one node and %s in one zone",
                       WORDS(REPLICA_NODE_SHARE_MEAN), WORDS(REPLICA_ZONE_SHARE_MEAN));
    if (VALUE(CPU_LIMITS_PEAK) > 1)
        sheet_add_fact(sheet, "CPU limits", "up to %s of a node's allocatable", WORDS(CPU_LIMITS_PEAK));
    if (VALUE(MEMORY_LIMITS_PEAK) > 1)
        sheet_add_fact(sheet, "Memory limits", "up to %s of a node's allocatable", WORDS(MEMORY_LIMITS_PEAK));
    if (VALUE(PODS_WITHOUT_REQUESTS) > 0)
        sheet_add_fact(sheet, "No requests", "%s", humanize_count(VALUE(PODS_WITHOUT_REQUESTS), "pod").text);
}

static void add_resources(const struct experiment *experiment, const struct stored_run *run, struct report *report)
{
    static const char *const names[] = {"CPU", "Memory", "GPU"};
    const enum metric columns[] = {experiment->is_fill ? METRIC_CPU_ALLOCATION_FINAL : METRIC_CPU_ALLOCATION,
                                   METRIC_CPU_ALLOCATION_PEAK, METRIC_CPU_STRANDED, METRIC_CPU_IMBALANCE};
    bool has_gpus = store_execute(experiment->store, "SELECT max(gpu) FROM nodes WHERE run_id = ?", "i", run->id);
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Resource", "allocated", "peak", "stranded", "imbalance"));
    for (unsigned resource = CPU; resource <= (has_gpus ? GPU : MEMORY); resource++) {
        sheet_add(&sheet, CELL_TEXT, names[resource]);
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            sheet_add(&sheet, CELL_FIGURE,
                      resource == GPU && columns[i] == METRIC_CPU_IMBALANCE
                          ? ""
                          : humanize_metric(&run->metrics, columns[i] + resource).text);
    }
    report_add_table(report, &sheet);
}

enum { MAX_FIGURES = 5 };

/* Adds a table of the statement's rows, if it has at least `min_rows`. Each row is a text and then figures in
 * these units. If the last column counts unserved pods and has any, the row's times are marked as lower bounds. */
static void add_query(struct store *store, sqlite3_stmt *rows, const char *const *headings,
                      const enum unit units[MAX_FIGURES], size_t min_rows, struct report *report)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, headings);
    while (store_next(store, rows)) {
        int last = sqlite3_column_count(rows) - 1;
        bool has_unserved = strcmp(headings[last], "unserved") == 0 && row_number(rows, last) > 0;
        sheet_add(&sheet, CELL_TEXT, row_text(rows, 0));
        for (size_t column = 1; column <= MAX_FIGURES && headings[column]; column++)
            sheet_add(&sheet, CELL_FIGURE,
                      mark_lower_bound(has_unserved && units[column - 1] == UNIT_SECONDS,
                                       humanize_value(units[column - 1], row_number(rows, (int)column)))
                          .text);
    }
    if (sheet_rows(&sheet) > min_rows)
        report_add_table(report, &sheet);
    sheet_free(&sheet);
}

static void add_waits(struct store *store, const struct stored_run *run, struct report *report)
{
    static const enum unit breakdown_units[] = {UNIT_PODS, UNIT_SECONDS, UNIT_SECONDS, UNIT_PODS, UNIT_PODS};
    static const char breakdown_sql[] =
        "SELECT * FROM (SELECT key, pods, wait_mean_s, wait_p99_s, preemptions, coalesce(pods_unserved, "
        "pods_never_placed) FROM breakdowns "
        "WHERE run_id = ? AND dimension = ? AND pods + preemptions ORDER BY pods DESC LIMIT ?) ORDER BY CAST(key AS "
        "INTEGER) DESC, pods DESC";
    add_query(
        store,
        store_query(
            store,
            "SELECT reason, pods, wait_s FROM wait_reasons WHERE run_id = ? ORDER BY wait_s DESC, pods DESC LIMIT ?",
            "ii", run->id, (int64_t)MAX_ROWS),
        NAMES("Why pods waited", "pods", "total wait"), breakdown_units, 1, report);
    for (const char *const *dimension = NAMES("priority", "Priority", "namespace", "Namespace");
         *dimension && run->metrics.values[METRIC_WAIT_MAX] > 0; dimension += 2)
        add_query(store, store_query(store, breakdown_sql, "isi", run->id, dimension[0], (int64_t)MAX_ROWS),
                  NAMES(dimension[1], "pods", "mean wait", "p99 wait", "preempted", "unserved"), breakdown_units, 2,
                  report);
}

static void add_workloads(struct store *store, const struct stored_run *run, struct report *report)
{
    static const enum unit units[MAX_FIGURES] = {UNIT_PODS, UNIT_PODS, UNIT_SECONDS, UNIT_SECONDS};
    static const char sql[] = "SELECT namespace || '/' || name || iif(recovered, '', ' (not recovered)'), replicas, "
                              "available, unavailable_replica_s, time_to_recover_s FROM workloads "
                              "WHERE run_id = ? AND (unavailable_replica_s >= 1 OR available < replicas) ORDER BY "
                              "available >= replicas, unavailable_replica_s DESC, replicas - available DESC LIMIT ?";
    add_query(store, store_query(store, sql, "ii", run->id, (int64_t)MAX_ROWS),
              NAMES("Workloads that lacked replicas", "wanted", "up at the end", "replica time lost", "to recover"),
              units, 1, report);
}

static void add_tenants(struct store *store, const struct stored_run *run, struct report *report)
{
    static const enum unit units[MAX_FIGURES] = {UNIT_SHARE, UNIT_SHARE};
    static const char sql[] = "SELECT namespace, dominant_share, dominant_share_peak FROM tenants WHERE run_id = ? "
                              "ORDER BY dominant_share DESC LIMIT ?";
    const struct metrics *metrics = &run->metrics;
    /* If no pod waits, no tenant's share comes at another's cost, so the table is left out. */
    if (VALUE(FAIRNESS) >= 0 && VALUE(QUEUE_PEAK) > 0)
        add_query(store, store_query(store, sql, "ii", run->id, (int64_t)MAX_ROWS),
                  NAMES(FORMAT("Tenants (Jain's index %s)", WORDS(FAIRNESS)), "dominant share", "peak"), units, 1,
                  report);
}

static void add_schedulers(struct store *store, const struct stored_run *run, struct report *report)
{
    static const enum unit units[MAX_FIGURES] = {UNIT_PODS, UNIT_SHARE, UNIT_COUNT, UNIT_RATIO};
    static const char sql[] =
        "SELECT name, pods_placed, busy_share, commits, conflicts_per_commit FROM schedulers WHERE run_id = ? "
        "ORDER BY busy_share DESC, name LIMIT ?";
    add_query(store, store_query(store, sql, "ii", run->id, (int64_t)MAX_ROWS),
              NAMES("Schedulers", "pods placed", "busy", "commits", "conflicts per commit"), units, 1, report);
}

void summary_write(struct report *report, const struct experiment *experiment, const struct stored_variant *variant,
                   const struct stored_run *run)
{
    const struct metrics *metrics = &run->metrics;
    double nodes =
        (double)store_execute(experiment->store, "SELECT count(*) FROM nodes WHERE run_id = ?", "i", run->id);
    /* The pods that a dump shows as running were never submitted, but they are on its nodes. */
    double pods = MAX(VALUE(PODS_SUBMITTED), VALUE(PODS_RUNNING_FINAL) + VALUE(PODS_PENDING_FINAL));
    report->title = g_strdup_printf("%s (%s, seed %" PRId64 "): %s on %s %s", experiment->scenario, variant->name,
                                    run->seed, humanize_count(pods, "pod").text, humanize_count(nodes, "node").text,
                                    experiment->is_fill
                                        ? FORMAT("asking for %s%% of the cluster", humanize_number(VALUE(WINDOW)).text)
                                        : FORMAT("over %s", WORDS(WINDOW)));
    struct sheet facts = {0};
    sheet_add_headings(&facts, NAMES("", ""));
    add_pod_facts(&facts, metrics, experiment->is_fill);
    add_policy_facts(&facts, metrics, experiment->is_fill);
    add_node_facts(&facts, metrics, experiment->is_fill);
    report_add_table(report, &facts);
    add_resources(experiment, run, report);
    payer_table_write(report, experiment);
    module_summary_add_baselines(report, metrics);
    if (!experiment->is_fill) {
        job_tables_write(report, experiment);
        add_waits(experiment->store, run, report);
        add_schedulers(experiment->store, run, report);
        add_tenants(experiment->store, run, report);
        add_workloads(experiment->store, run, report);
    }
    g_autofree char *remark = remark_on_load(metrics);
    if (remark)
        report_add(report, BLOCK_REMARK, "%s", remark);
}

void summary_print_json(struct store *store, const struct stored_variant *variant, const struct stored_run *run,
                        const struct doc *change, FILE *out)
{
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_integer(json, "run_id", run->id);
    json_integer(json, "seed", run->seed);
    version_note_put(json, variant);
    if (change)
        json_doc(json, "change", change);
    json_begin_map(json, "metrics");
    for (size_t metric = 0; metric < metric_count(); metric++)
        json_number(json, metric_info(metric)->name, run->metrics.values[metric]);
    json_end_map(json);
    refusals_put(json, run);
    json_begin_list(json, "lower_bounds");
    for (enum metric metric = 0; metric < metric_count(); metric++)
        if (metric_is_lower_bound(&run->metrics, metric))
            json_string(json, NULL, metric_info(metric)->name);
    json_end_list(json);
    payers_put_json(json, payers_of_run(store, run->id));
    json_end_map(json);
    json_print_line(json, out);
}
