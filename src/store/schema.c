/* The SQL that creates the results database, as one step for each version of its format. */
#include "store/schema.h"

#include <glib.h>

#define SHIFT G_STRINGIFY(POD_ROW_SHIFT)
#define OF_RUN "run_id INTEGER NOT NULL REFERENCES runs, "

/* clang-format off */
static const char format_1[] =
    "PRAGMA application_id = " G_STRINGIFY(SCHEMA_APPLICATION_ID) ";"
    "PRAGMA user_version = 1;"
    "CREATE TABLE experiments (id INTEGER PRIMARY KEY, command TEXT NOT NULL, command_line TEXT NOT NULL,"
    " fingerprint TEXT NOT NULL, planned_runs INTEGER NOT NULL, created_at TEXT NOT NULL, answer TEXT);"
    "CREATE TABLE variants (experiment_id INTEGER NOT NULL REFERENCES experiments, position INTEGER NOT NULL,"
    " name TEXT NOT NULL, swept TEXT NOT NULL, PRIMARY KEY (experiment_id, position),"
    " UNIQUE (experiment_id, name)) WITHOUT ROWID;"
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, experiment_id INTEGER NOT NULL REFERENCES experiments,"
    " scenario TEXT NOT NULL, variant TEXT NOT NULL, seed INTEGER NOT NULL, status TEXT NOT NULL,"
    " version TEXT NOT NULL, settings TEXT NOT NULL, inputs TEXT NOT NULL);"
    "CREATE INDEX runs_by_experiment ON runs (experiment_id, variant, seed);"
    "CREATE TABLE metrics (" OF_RUN "name TEXT NOT NULL, value REAL, PRIMARY KEY (run_id, name)) WITHOUT ROWID;"
    "CREATE TABLE slice_metrics (" OF_RUN "slice INTEGER NOT NULL, name TEXT NOT NULL, value REAL,"
    " PRIMARY KEY (run_id, slice, name)) WITHOUT ROWID;"
    "CREATE TABLE warnings (" OF_RUN "position INTEGER NOT NULL, text TEXT NOT NULL,"
    " PRIMARY KEY (run_id, position)) WITHOUT ROWID;"
    "CREATE TABLE samples (" OF_RUN "time_s REAL NOT NULL, duration_s REAL NOT NULL,"
    " cpu_allocation REAL, memory_allocation REAL, gpu_allocation REAL,"
    " cpu_stranded REAL, memory_stranded REAL, gpu_stranded REAL, pods_running REAL, pods_pending REAL,"
    " nodes REAL, nodes_up REAL, nodes_used REAL, preemptions INTEGER, cost_per_hour REAL,"
    " gpu_fragmentation REAL, cpu_usage REAL, memory_usage REAL,"
    " PRIMARY KEY (run_id, time_s)) WITHOUT ROWID;"
    "CREATE TABLE events (" OF_RUN "position INTEGER NOT NULL, time_s REAL NOT NULL, event TEXT NOT NULL,"
    " subject TEXT NOT NULL, count_before INTEGER, count_after INTEGER, detail TEXT,"
    " PRIMARY KEY (run_id, position)) WITHOUT ROWID;"
    "CREATE TABLE shortfalls (" OF_RUN "workload TEXT NOT NULL, replicas INTEGER, missing INTEGER, cause TEXT,"
    " reason TEXT, fewest_up INTEGER, short_s REAL, recovered INTEGER, PRIMARY KEY (run_id, workload)) WITHOUT ROWID;"
    "CREATE TABLE nodes (" OF_RUN "name TEXT NOT NULL, pool TEXT, zone TEXT, cpu REAL, memory_bytes INTEGER,"
    " gpu INTEGER, cpu_allocation REAL, memory_allocation REAL, gpu_allocation REAL, hours REAL, used_hours REAL,"
    " cost REAL, pods_placed INTEGER, PRIMARY KEY (run_id, name)) WITHOUT ROWID;"
    "CREATE TABLE workloads (" OF_RUN "namespace TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,"
    " replicas INTEGER, available INTEGER, unavailable_replica_s REAL, disruptions INTEGER, time_to_recover_s REAL,"
    " recovered INTEGER, PRIMARY KEY (run_id, namespace, kind, name)) WITHOUT ROWID;"
    "CREATE TABLE tenants (" OF_RUN "namespace TEXT NOT NULL, dominant_share REAL, dominant_share_peak REAL,"
    " PRIMARY KEY (run_id, namespace)) WITHOUT ROWID;"
    "CREATE TABLE schedulers (" OF_RUN "name TEXT NOT NULL, busy_share REAL, commits INTEGER, conflicts INTEGER,"
    " conflicts_per_commit REAL, pods_placed INTEGER, pods_refused INTEGER, PRIMARY KEY (run_id, name)) WITHOUT ROWID;"
    "CREATE TABLE occupancy (" OF_RUN "node TEXT NOT NULL, percentages TEXT NOT NULL, UNIQUE (run_id, node));"
    "CREATE TABLE breakdowns (" OF_RUN "dimension TEXT NOT NULL, key TEXT NOT NULL, pods INTEGER,"
    " pods_never_placed INTEGER, preemptions INTEGER, wait_mean_s REAL, wait_p50_s REAL, wait_p99_s REAL,"
    " PRIMARY KEY (run_id, dimension, key)) WITHOUT ROWID;"
    "CREATE TABLE wait_reasons (" OF_RUN "reason TEXT NOT NULL, pods INTEGER, wait_s REAL,"
    " PRIMARY KEY (run_id, reason)) WITHOUT ROWID;"
    "CREATE TABLE wait_quantiles (" OF_RUN "fraction REAL NOT NULL, wait_s REAL,"
    " PRIMARY KEY (run_id, fraction)) WITHOUT ROWID;"
    "CREATE TABLE pod_rows (id INTEGER PRIMARY KEY, namespace TEXT, name TEXT, attempt INTEGER, node TEXT,"
    " arrived_us INTEGER, bound_us INTEGER, ended_us INTEGER, outcome TEXT, priority INTEGER, millicpu INTEGER,"
    " memory_bytes INTEGER, gpu_milli INTEGER, wait_reason TEXT);"
    "CREATE VIEW pods AS SELECT runs.id AS run_id, namespace, name, attempt, node, arrived_us / 1e6 AS arrived_s,"
    " bound_us / 1e6 AS bound_s, ended_us / 1e6 AS ended_s, outcome, priority, millicpu / 1e3 AS cpu, memory_bytes,"
    " gpu_milli / 1e3 AS gpu, wait_reason FROM runs CROSS JOIN pod_rows"
    " ON pod_rows.id >= runs.id << " SHIFT " AND pod_rows.id < (runs.id + 1) << " SHIFT ";";

/* Most jobs are a single pod with a single instance. Such a job gets no row in job_rows. Instead, is_job is set in
 * the pod's row. */
static const char format_2[] =
    "PRAGMA user_version = 2;"
    "ALTER TABLE breakdowns ADD COLUMN pods_unserved INTEGER;"
    "ALTER TABLE nodes ADD COLUMN instance_type TEXT;"
    "ALTER TABLE nodes ADD COLUMN added_s REAL;"
    "ALTER TABLE nodes ADD COLUMN removed_s REAL;"
    "CREATE TABLE job_breakdowns (" OF_RUN "dimension TEXT NOT NULL, position INTEGER NOT NULL, key TEXT NOT NULL,"
    " jobs INTEGER, jobs_completed INTEGER, jobs_unserved INTEGER, wait_mean_s REAL, completion_mean_s REAL,"
    " completion_p99_s REAL, slowdown_mean REAL, slowdown_p99 REAL,"
    " PRIMARY KEY (run_id, dimension, position)) WITHOUT ROWID;"
    "CREATE TABLE costs (" OF_RUN "cost_by TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, cost_per_month REAL,"
    " cpu_cost_per_month REAL, memory_cost_per_month REAL, gpu_cost_per_month REAL, cost REAL,"
    " PRIMARY KEY (run_id, kind, name)) WITHOUT ROWID;"
    "ALTER TABLE pod_rows ADD COLUMN is_job INTEGER;"
    "CREATE TABLE job_rows (id INTEGER PRIMARY KEY, namespace TEXT, name TEXT, pods INTEGER, millicpu INTEGER,"
    " gpu_milli INTEGER, arrived_us INTEGER, started_us INTEGER, ended_us INTEGER, outcome TEXT);"
    "CREATE VIEW jobs AS SELECT runs.id AS run_id, namespace, name, pods, millicpu / 1e3 AS cpu, gpu_milli / 1e3 AS gpu,"
    " arrived_us / 1e6 AS arrived_s, started_us / 1e6 AS started_s, ended_us / 1e6 AS ended_s, outcome"
    " FROM runs CROSS JOIN job_rows ON job_rows.id >= runs.id << " SHIFT " AND job_rows.id < (runs.id + 1) << " SHIFT
    " UNION ALL SELECT runs.id, namespace, name, 1, millicpu / 1e3, gpu_milli / 1e3, arrived_us / 1e6, bound_us / 1e6,"
    " ended_us / 1e6, outcome FROM runs CROSS JOIN pod_rows"
    " ON pod_rows.id >= runs.id << " SHIFT " AND pod_rows.id < (runs.id + 1) << " SHIFT " WHERE is_job;";
/* clang-format on */

const char *const schema_steps[SCHEMA_VERSION] = {format_1, format_2};

const char *const schema_run_tables[] = {
    "metrics",        "slice_metrics", "warnings",   "samples",      "nodes",          "workloads", "events",
    "shortfalls",     "occupancy",     "breakdowns", "wait_reasons", "wait_quantiles", "tenants",   "schedulers",
    "job_breakdowns", "costs",         NULL};
