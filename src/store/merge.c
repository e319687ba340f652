/* Copies experiments and runs from one database to another, and gives them new ids on the way. */
#include "store/merge.h"

#include "base/vec.h"
#include "store/records.h"
#include "store/schema.h"

struct source_run {
    struct store *source;
    size_t order; /* The order in which the runs were found, which breaks ties. */
    /* `id` is the run's id in the source, and `experiment_id` is its experiment's id in the target. `position` is
     * the index of its variant. */
    int64_t id, experiment_id, seed, position;
};

typedef VEC(struct source_run) source_runs;

/* Inserts each row that the source's statement `rows` yields into the target's table. */
static void copy_rows(struct store *target, const char *table, struct store *source, sqlite3_stmt *rows)
{
    g_autoptr(GString) sql = g_string_new(FORMAT("INSERT OR IGNORE INTO %s VALUES (?", table));
    for (int column = 1; column < sqlite3_column_count(rows); column++)
        g_string_append(sql, ",?");
    sqlite3_stmt *insert = rows ? store_query(target, g_string_append_c(sql, ')')->str, "") : NULL;
    while (store_next(source, rows)) {
        for (int column = 0; insert && column < sqlite3_column_count(rows); column++)
            sqlite3_bind_value(insert, column + 1, sqlite3_column_value(rows, column));
        store_repeat(target, insert, "");
    }
    sqlite3_finalize(insert);
}

/* Copies the rows of a table that match the SQL `condition`, with the SQL expression `first` in place of their first
 * column. In both, ?1 stands for the old id and ?2 for the new one. */
static void copy_renumbered(struct store *target, struct store *source, const char *table, const char *first,
                            const char *condition, int64_t old_id, int64_t new_id)
{
    g_autoptr(GString) sql = g_string_new("SELECT ");
    g_string_append(sql, first);
    EACH_ROW (column, target, "SELECT name FROM pragma_table_info(?) WHERE cid > 0 ORDER BY cid", "s", table)
        g_string_append_printf(sql, ", %s", row_text(column, 0));
    g_string_append_printf(sql, " FROM %s WHERE %s", table, condition);
    copy_rows(target, table, source, store_query(source, sql->str, "ii", old_id, new_id));
}

/* Finds the target's experiment with the same command and fingerprint, or copies this one if there is none. Then
 * copies its answer and variants, and returns its id in the target. */
static int64_t import_experiment(struct store *target, struct store *source, sqlite3_stmt *experiment)
{
    int64_t old_id = sqlite3_column_int64(experiment, 0);
    int64_t id = store_execute(target, "SELECT max(id) FROM experiments WHERE command = ? AND fingerprint = ?", "ss",
                               row_text(experiment, 1), row_text(experiment, 2));
    if (!id) {
        id = store_execute(target, "SELECT coalesce(max(id), 0) + 1 FROM experiments", "");
        copy_renumbered(target, source, "experiments", "?2", "id = ?1", old_id, id);
    }
    if (*row_text(experiment, 3))
        store_execute(target, "UPDATE experiments SET answer = ?, planned_runs = ? WHERE id = ?", "sii",
                      row_text(experiment, 3), sqlite3_column_int64(experiment, 4), id);
    copy_renumbered(target, source, "variants", "?2", "experiment_id = ?1", old_id, id);
    return id;
}

/* Copies the source's experiments, and appends its finished runs to `runs`. */
static void list_runs(struct store *target, struct store *source, source_runs *runs)
{
    EACH_ROW (experiment, source, "SELECT id, command, fingerprint, answer, planned_runs FROM experiments ORDER BY id",
              "") {
        int64_t id = import_experiment(target, source, experiment);
        EACH_ROW (run, source,
                  "SELECT runs.id, seed, position FROM variants JOIN runs USING (experiment_id) WHERE experiment_id = "
                  "? AND variant = name AND status = 'complete'",
                  "i", sqlite3_column_int64(experiment, 0))
            vec_push(runs, (struct source_run){source, runs->count, sqlite3_column_int64(run, 0), id,
                                               sqlite3_column_int64(run, 1), sqlite3_column_int64(run, 2)});
    }
}

static int compare_runs(const void *a, const void *b)
{
    const struct source_run *left = a, *right = b;
    return left->experiment_id != right->experiment_id ? COMPARE(left->experiment_id, right->experiment_id)
           : left->seed != right->seed                 ? COMPARE(left->seed, right->seed)
           : left->position != right->position         ? COMPARE(left->position, right->position)
                                                       : COMPARE(left->order, right->order);
}

/* Copies a run with all its rows. Returns false if the target already has it as a finished run. */
static bool copy_run(struct store *target, const struct source_run *run)
{
    int64_t id = 0;
    EACH_ROW (row, run->source, "SELECT scenario, variant, version, settings, inputs FROM runs WHERE id = ?", "i",
              run->id) {
        if (record_finished_run(target, run->experiment_id, row_text(row, 1), (uint64_t)run->seed))
            continue;
        id = store_execute(
            target,
            "INSERT OR REPLACE INTO runs VALUES ((SELECT id FROM runs WHERE experiment_id = ?1 AND variant "
            "= ?3 AND seed = ?4), ?1, ?2, ?3, ?4, 'complete', ?5, ?6, ?7) RETURNING id",
            "ississs", run->experiment_id, row_text(row, 0), row_text(row, 1), run->seed, row_text(row, 2),
            row_text(row, 3), row_text(row, 4));
    }
    for (const char *const *table = schema_run_tables; id && *table; table++)
        copy_renumbered(target, run->source, *table, "?2", "run_id = ?1", run->id, id);
    for (const char *const *table = NAMES("pod_rows", "job_rows"); id && *table; table++)
        copy_renumbered(target, run->source, *table, "id - ?1 + ?2",
                        "id >= ?1 AND id < ?1 + (1 << " G_STRINGIFY(POD_ROW_SHIFT) ")", run->id << POD_ROW_SHIFT,
                        id << POD_ROW_SHIFT);
    return id;
}

struct merge_counts store_merge(struct store *target, struct store *const *sources, size_t count)
{
    struct merge_counts counts = {0};
    source_runs runs = {0};
    store_begin(target);
    for (size_t i = 0; i < count; i++)
        list_runs(target, sources[i], &runs);
    vec_sort(&runs, compare_runs);
    counts.last_experiment_id = runs.count ? vec_last(&runs).experiment_id : 0;
    FOR_EACH (run, runs)
        ++*(copy_run(target, run) ? &counts.copied : &counts.already_there);
    for (size_t i = 0; i < count; i++)
        store_copy_error(target, sources[i]);
    store_commit(target);
    vec_free(&runs);
    return counts;
}
