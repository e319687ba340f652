/* Loads an experiment's variants, runs and metrics from the database, and takes means over the seeds. */
#include "store/experiment.h"

#include <math.h>

#include "base/address.h"
#include "base/hash.h"
#include "text/doc_reader.h"

static const char *keep(struct experiment *experiment, sqlite3_stmt *row, int column)
{
    return arena_format(&experiment->arena, "%s", row_text(row, column));
}

static const char *keep_if_any(struct experiment *experiment, sqlite3_stmt *row, int column)
{
    return *row_text(row, column) ? keep(experiment, row, column) : NULL;
}

static const struct doc *keep_json(struct experiment *experiment, sqlite3_stmt *row, int column, struct error *err)
{
    return *row_text(row, column)
               ? doc_read_text(row_text(row, column), (struct where){store_path(experiment->store), 0},
                               &experiment->arena, err)
               : NULL;
}

static struct metrics unknown_metrics(void)
{
    struct metrics metrics = {0};
    for (size_t metric = 0; metric < metric_count(); metric++)
        metrics.values[metric] = NAN;
    return metrics;
}

static struct metrics read_metrics(struct store *store, sqlite3_stmt *rows)
{
    struct metrics metrics = unknown_metrics();
    while (store_next(store, rows)) {
        enum metric metric = metric_named(row_text(rows, 0));
        if (metric != METRIC_NONE)
            metrics.values[metric] = row_number(rows, 1);
    }
    /* Format 1 has only the cost per hour. */
    metrics.values[METRIC_COST_PER_MONTH] = HOURS_PER_MONTH * metrics.values[METRIC_COST_PER_HOUR];
    return metrics;
}

struct metrics stored_metrics(struct store *store, int64_t run_id)
{
    return read_metrics(store, store_query(store, "SELECT name, value FROM metrics WHERE run_id = ?", "i", run_id));
}

void stored_run_load_refusals(struct store *store, struct arena *arena, struct stored_run *run)
{
    if (!(run->metrics.values[METRIC_WORKLOADS_REFUSED] > 0))
        return;
    VEC(struct stored_refusal) rows = {0};
    EACH_ROW (row, store,
              "SELECT subject, detail, count_after, count_before, event != 'refused' FROM events WHERE run_id = ? AND "
              "event IN ('refused', 'already-refused') ORDER BY count_after = 0, 5, count_after DESC, subject",
              "i", run->id)
        vec_push(&rows, (struct stored_refusal){
                            arena_format(arena, "%s", row_text(row, 0)), arena_format(arena, "%s", row_text(row, 1)),
                            sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3), sqlite3_column_int(row, 4)});
    arena_keep(arena, &run->refusals, &rows);
}

static struct stored_run load_run(struct experiment *experiment, int64_t id, int64_t seed)
{
    struct store *store = experiment->store;
    struct stored_run run = {id, seed, stored_metrics(store, id)};
    stored_run_load_refusals(store, &experiment->arena, &run);
    EACH_ROW (row, store, "SELECT DISTINCT slice FROM slice_metrics WHERE run_id = ? ORDER BY slice", "i", id)
        vec_push(&run.slices,
                 read_metrics(store,
                              store_query(store, "SELECT name, value FROM slice_metrics WHERE run_id = ? AND slice = ?",
                                          "ii", id, sqlite3_column_int64(row, 0))));
    /* Of the variants that a search tried, only the one that it settled on has its warnings shown. */
    bool matters = !doc_get(experiment->answer, "variant") ||
                   doc_text_is(experiment->answer, "variant", vec_last(&experiment->variants).name);
    EACH_ROW (row, experiment->store, "SELECT text FROM warnings WHERE run_id = ? AND ? ORDER BY position", "ii", id,
              (int64_t)matters)
        warnings_add(&experiment->warnings, "%s", row_text(row, 0));
    return run;
}

static void load_runs(struct experiment *experiment, int64_t only_run, struct error *err)
{
    EACH_ROW (
        row, experiment->store,
        "SELECT runs.id, seed, name, swept, scenario, settings, json_extract(settings, '$.workload', '$.controllers', "
        "'$.until', '$.warmup'), json_extract(settings, '$.resolvedAutoscaler'), "
        "json_extract(settings, '$.resolvedTenants'), json_extract(settings, '$.resolvedSchedulers'), "
        "json_extract(settings, '$.resolvedKubernetes'), json_extract(settings, '$.resolvedUnknownKubernetes') "
        "FROM variants "
        "JOIN runs ON runs.experiment_id = ?1 AND variant = name "
        "WHERE variants.experiment_id = ?1 AND status = 'complete' AND ?2 IN (0, runs.id) ORDER BY position, seed",
        "ii", experiment->id, only_run) {
        if (!experiment->variants.count || strcmp(vec_last(&experiment->variants).name, row_text(row, 2)) != 0)
            vec_push(&experiment->variants,
                     (struct stored_variant){keep(experiment, row, 2), keep_json(experiment, row, 3, err),
                                             .kubernetes = keep_if_any(experiment, row, 10),
                                             .unknown_kubernetes = keep_if_any(experiment, row, 11),
                                             .workload = hash_text(0, row_text(row, 6))});
        experiment->is_autoscaled |= sqlite3_column_int(row, 7);
        experiment->has_tenants |= sqlite3_column_int(row, 8);
        experiment->has_schedulers |= sqlite3_column_int(row, 9);
        if (!experiment->run_count++) {
            const struct doc *settings = keep_json(experiment, row, 5, err);
            experiment->scenario = keep(experiment, row, 4);
            experiment->is_fill = doc_at(settings, "workload.fill");
            experiment->is_generated = doc_at(settings, "workload.generate");
            experiment->is_scaled = doc_at(settings, "workload.load");
            experiment->asks_who_pays = doc_get(settings, "costBy");
        }
        vec_push(&vec_last(&experiment->variants).runs,
                 load_run(experiment, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)));
    }
}

/* A run cannot know that another variant, say with larger nodes, could place pods that it found unplaceable. This
 * compares each run with the best of the runs that have the same workload and seed. */
static void find_pods_placed_elsewhere(struct experiment *experiment)
{
    struct map fewest = {0};
    FOR_EACH (variant, experiment->variants) {
        FOR_EACH (run, variant->runs) {
            uint64_t key = hash_mix(variant->workload, (uint64_t)run->seed);
            const double *own = &run->metrics.values[METRIC_PODS_UNPLACEABLE], *known = map_get(&fewest, key);
            map_put(&fewest, key, known && *known <= *own ? known : own);
        }
    }
    FOR_EACH (variant, experiment->variants) {
        FOR_EACH (run, variant->runs) {
            const double *min_unplaceable = map_get(&fewest, hash_mix(variant->workload, (uint64_t)run->seed));
            run->metrics.pods_placed_elsewhere =
                fmax(run->metrics.values[METRIC_PODS_UNPLACEABLE] - *min_unplaceable, 0);
        }
    }
    map_free(&fewest);
}

bool experiment_load(struct store *store, struct experiment_choice choice, struct experiment *experiment,
                     struct error *err)
{
    *experiment = (struct experiment){.store = store};
    experiment->id =
        store_execute(store,
                      "SELECT experiment_id FROM runs WHERE status = 'complete' AND ?1 IN (0, experiment_id) "
                      "AND ?2 IN (0, id) ORDER BY id DESC LIMIT 1",
                      "ii", choice.experiment_id, choice.run_id);
    EACH_ROW (row, store,
              "SELECT command, command_line, created_at, planned_runs, answer, (SELECT max(id) FROM experiments WHERE "
              "fingerprint = e.fingerprint AND command = e.command || '-search' AND id < e.id) FROM experiments AS e "
              "WHERE id = ?",
              "i", experiment->id) {
        experiment->command = keep(experiment, row, 0);
        /* Format 1 kept passwords in addresses. */
        g_autofree char *command_line = text_without_credentials(row_text(row, 1));
        experiment->command_line = arena_format(&experiment->arena, "%s", command_line);
        experiment->created_at = keep(experiment, row, 2);
        experiment->planned_runs = choice.run_id ? 1 : (size_t)sqlite3_column_int64(row, 3);
        experiment->answer = choice.run_id ? NULL : keep_json(experiment, row, 4, err);
        experiment->search_id = sqlite3_column_int64(row, 5);
    }
    load_runs(experiment, choice.run_id, err);
    find_pods_placed_elsewhere(experiment);
    if (store_failed(store))
        return false;
    if (!experiment->run_count)
        error_at(err, (struct where){store_path(store), 0}, "'podsim runs' lists what the database holds",
                 "there is no finished run%s",
                 choice.run_id          ? " of that number"
                 : choice.experiment_id ? " in that experiment"
                                        : "");
    return !failed(err);
}

void experiment_keep_variants(struct experiment *experiment, size_t count)
{
    for (; experiment->variants.count > count; experiment->variants_left_out++) {
        struct stored_variant *variant = &experiment->variants.items[--experiment->variants.count];
        FOR_EACH (run, variant->runs)
            vec_free(&run->slices);
        vec_free(&variant->runs);
    }
}

void experiment_free(struct experiment *experiment)
{
    experiment_keep_variants(experiment, 0);
    vec_free(&experiment->variants);
    warnings_free(&experiment->warnings);
    arena_free(&experiment->arena);
}

size_t fewest_seeds(const struct experiment *experiment)
{
    size_t fewest = SIZE_MAX;
    FOR_EACH (variant, experiment->variants)
        fewest = MIN(fewest, variant->runs.count);
    return fewest;
}

double variant_mean(const struct stored_variant *variant, enum metric metric)
{
    double first = variant->runs.items[0].metrics.values[metric], sum = 0;
    /* Summing offsets keeps the mean of equal values exact. */
    FOR_EACH (run, variant->runs)
        sum += run->metrics.values[metric] - first;
    return first + sum / (double)variant->runs.count;
}

double largest_mean(const struct experiment *experiment, enum metric metric)
{
    double largest = 0;
    FOR_EACH (variant, experiment->variants)
        largest = isnan(largest) ? largest : MAX(largest, variant_mean(variant, metric));
    return largest;
}

double largest_known_mean(const struct experiment *experiment, enum metric metric)
{
    double largest = NAN;
    FOR_EACH (variant, experiment->variants)
        largest = fmax(largest, variant_mean(variant, metric));
    return largest;
}

const struct stored_run *variant_most_refused(const struct stored_variant *variant)
{
    const struct stored_run *worst = variant->runs.items;
    FOR_EACH (run, variant->runs)
        if (run->metrics.values[METRIC_PODS_REFUSED] > worst->metrics.values[METRIC_PODS_REFUSED])
            worst = run;
    return worst;
}

double variant_unserved(const struct stored_variant *variant)
{
    double sum = 0;
    FOR_EACH (run, variant->runs)
        sum += metrics_unserved(&run->metrics);
    return sum / (double)variant->runs.count;
}

bool variant_lacks_policy(const struct stored_variant *variant)
{
    return variant_mean(variant, METRIC_EXTENDER_VERBS_UNANSWERED) > 0;
}

bool variant_is_unbounded(const struct stored_variant *variant, enum metric metric)
{
    FOR_EACH (run, variant->runs)
        if (metric_is_unbounded(&run->metrics, metric))
            return true;
    return false;
}

bool variant_is_lower_bound(const struct stored_variant *variant, enum metric metric)
{
    FOR_EACH (run, variant->runs)
        if (metric_is_lower_bound(&run->metrics, metric))
            return true;
    return false;
}
