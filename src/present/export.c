/* Builds the tables of `podsim export`. The first three are computed, and the others are copied from the database. */
#include "present/export.h"

#include <math.h>

#include "present/humanize.h"
#include "study/statistics.h"
#include "text/json_writer.h"

enum { TABLE_COMPARISON, TABLE_CROSSED, TABLE_RUNS, TABLE_PODS, TABLE_JOBS };
enum { ROWS_AT_ONCE = 1000, PAPER_METRICS = 3 };

const char *const export_tables[] = {
    "comparison",     "crossed",       "runs",       "pods",    "jobs",       "nodes",          "workloads",
    "events",         "shortfalls",    "tenants",    "samples", "breakdowns", "job_breakdowns", "wait_reasons",
    "wait_quantiles", "slice_metrics", "schedulers", "costs",   NULL};

static void add_interval(struct sheet *sheet, struct interval interval)
{
    sheet_add_number(sheet, interval.mean);
    sheet_add_number(sheet, interval.low);
    sheet_add_number(sheet, interval.high);
}

static void add_difference(struct sheet *sheet, struct difference difference, const char *finding)
{
    add_interval(sheet, difference.individual);
    sheet_add_number(sheet, difference.simultaneous.low);
    sheet_add_number(sheet, difference.simultaneous.high);
    sheet_add(sheet, CELL_TEXT, finding ? finding : finding_names[difference.finding]);
}

#define DIFFERENCE_HEADINGS \
    "difference", "difference_low", "difference_high", "simultaneous_low", "simultaneous_high", "finding"

static void add_comparison_rows(struct sheet *sheet, const struct experiment *experiment, const enum metric *metrics,
                                size_t count)
{
    FOR_EACH (variant, experiment->variants) {
        for (const enum metric *metric = metrics; metric < metrics + count; metric++) {
            sheet_add(sheet, CELL_TEXT, variant->name);
            sheet_add(sheet, CELL_TEXT, metric_info(*metric)->name);
            sheet_add_number(sheet, (double)variant->runs.count);
            add_interval(sheet, variant_interval(variant, *metric, ACROSS_SEEDS));
            add_difference(sheet, variant_difference(experiment, variant, *metric, ACROSS_SEEDS),
                           variant == experiment->variants.items ? "baseline" : NULL);
            sheet_add_number(sheet, variant_is_lower_bound(variant, *metric));
        }
    }
}

/* The first `asked` metrics are those that the user asked for. Rows for the others come last, so that they do not
 * shift the rows that the user expects. */
static void fill_comparison(struct sheet *sheet, const struct experiment *experiment,
                            const struct metric_choice *metrics, size_t asked)
{
    sheet_add_headings(sheet,
                       NAMES("variant", "metric", "seeds", "mean", "low", "high", DIFFERENCE_HEADINGS, "lower_bound"));
    add_comparison_rows(sheet, experiment, metrics->items, asked);
    add_comparison_rows(sheet, experiment, metrics->items + asked, metrics->count - asked);
}

static void fill_crossed(struct sheet *sheet, const struct experiment *experiment, const struct metric_choice *metrics)
{
    crossed_pair_array pairs = crossed_pairs(experiment);
    sheet_add_headings(sheet, NAMES("variant", "against", "metric", DIFFERENCE_HEADINGS));
    FOR_EACH (pair, pairs) {
        FOR_EACH (metric, *metrics) {
            sheet_add(sheet, CELL_TEXT, pair->variant->name);
            sheet_add(sheet, CELL_TEXT, pair->peer->name);
            sheet_add(sheet, CELL_TEXT, metric_info(*metric)->name);
            add_difference(sheet, variants_differ(experiment, pair->variant, pair->peer, *metric, ACROSS_SEEDS), NULL);
        }
    }
    vec_free(&pairs);
}

/* Adds the cells that identify a variant: its own name, if it has one, and its value for each swept key. If
 * `variant` is NULL, it adds the headings of those cells. */
static void add_names(struct sheet *sheet, const struct experiment *experiment, const struct stored_variant *variant)
{
    const struct stored_variant *first = experiment->variants.items;
    g_autofree char *stem = variant_stem(first), *own = variant ? variant_stem(variant) : NULL;
    if (strcmp(stem, first->name) == 0) {
        sheet_add(sheet, CELL_TEXT, variant ? variant->name : "Variant");
        return;
    }
    if (*stem)
        sheet_add(sheet, CELL_TEXT, variant ? own : "Variant");
    DOC_EACH (entry, first->swept) {
        g_autofree char *text = variant ? doc_as_text(doc_get(variant->swept, entry->key)) : shorten_keys(entry->key);
        sheet_add(sheet, CELL_TEXT, text);
    }
}

/* The comparison as a person reads it: a row for each variant, and a column with a single unit for each metric. */
static void fill_for_reading(struct sheet *sheet, const struct experiment *experiment,
                             const struct metric_choice *metrics)
{
    struct scale scales[METRIC_LIMIT];
    add_names(sheet, experiment, NULL);
    FOR_EACH (metric, *metrics) {
        scales[*metric] = scale_of(experiment, *metric);
        sheet_add(sheet, CELL_TEXT, humanize_heading(*metric, scales[*metric]).text);
    }
    sheet_add_headings(sheet, NAMES(NULL));
    FOR_EACH (variant, experiment->variants) {
        add_names(sheet, experiment, variant);
        FOR_EACH (metric, *metrics) {
            struct interval interval = variant_interval(variant, *metric, ACROSS_SEEDS);
            double factor = scales[*metric].factor;
            sheet_add(sheet, CELL_FIGURE,
                      mark_lower_bound(
                          variant_is_lower_bound(variant, *metric),
                          humanize_mean(UNIT_RATIO, factor * interval.mean, factor * (interval.high - interval.mean)))
                          .text);
        }
    }
}

static void begin_run_headings(struct sheet *sheet)
{
    for (const char *const *heading = NAMES("run_id", "variant", "seed"); *heading; heading++)
        sheet_add(sheet, CELL_TEXT, *heading);
}

static void begin_run_row(struct sheet *sheet, const struct stored_variant *variant, const struct stored_run *run)
{
    sheet_add_number(sheet, (double)run->id);
    sheet_add(sheet, CELL_TEXT, variant->name);
    sheet_add_number(sheet, (double)run->seed);
}

static void fill_runs(struct sheet *sheet, const struct experiment *experiment, const struct metric_choice *metrics)
{
    begin_run_headings(sheet);
    FOR_EACH (metric, *metrics)
        sheet_add(sheet, CELL_TEXT, metric_info(*metric)->name);
    sheet_add_headings(sheet, NAMES(NULL));
    FOR_EACH (variant, experiment->variants) {
        FOR_EACH (run, variant->runs) {
            begin_run_row(sheet, variant, run);
            FOR_EACH (metric, *metrics)
                sheet_add_number(sheet, run->metrics.values[*metric]);
        }
    }
}

static void restart_sheet(struct sheet *sheet, sqlite3_stmt *rows)
{
    sheet_free(sheet);
    begin_run_headings(sheet);
    for (int column = 1; column < sqlite3_column_count(rows); column++)
        sheet_add(sheet, CELL_TEXT, sqlite3_column_name(rows, column));
    sheet_add_headings(sheet, NAMES(NULL));
}

static void write_stored_rows(struct sheet_writer *writer, struct store *store, const char *table,
                              const struct stored_variant *variant, const struct stored_run *run)
{
    struct sheet sheet = {0};
    /* The reader of the output may be slow, so read the rows from a temporary copy, which holds no lock on the
     * database. */
    store_execute(store, FORMAT("CREATE TEMP TABLE exported AS SELECT * FROM %s WHERE run_id = ?", table), "i",
                  run->id);
    sqlite3_stmt *rows = store_query(store, "SELECT * FROM temp.exported", "");
    restart_sheet(&sheet, rows);
    while (store_next(store, rows)) {
        begin_run_row(&sheet, variant, run);
        for (int column = 1; column < sqlite3_column_count(rows); column++) {
            if (sqlite3_column_type(rows, column) == SQLITE_TEXT)
                sheet_add(&sheet, CELL_TEXT, row_text(rows, column));
            else
                sheet_add_number(&sheet, row_number(rows, column));
        }
        if (sheet_rows(&sheet) == ROWS_AT_ONCE) {
            sheet_write(writer, &sheet);
            restart_sheet(&sheet, rows);
        }
    }
    sheet_write(writer, &sheet);
    sheet_free(&sheet);
    store_execute(store, "DROP TABLE temp.exported", "");
}

bool export_check(const struct experiment *experiment, const struct export_request *request, struct error *err)
{
    const struct stored_run *run = experiment->variants.items[0].runs.items;
    if (request->table >= TABLE_PODS && request->metrics.count)
        error_at(err, (struct where){"--metric", 0}, "leave it out, or export the table comparison, crossed or runs",
                 "the table %s has fixed columns", export_tables[request->table]);
    if (request->table == TABLE_JOBS && isnan(run->metrics.values[METRIC_JOBS_SUBMITTED]))
        error_at(err, (struct where){store_path(experiment->store), 0}, "make the runs again",
                 "this experiment is from before podsim stored jobs");
    if ((request->table == TABLE_PODS || request->table == TABLE_JOBS) &&
        run->metrics.values[METRIC_PODS_SUBMITTED] > 0 &&
        !store_execute(experiment->store, "SELECT 1 FROM pods WHERE run_id = ? LIMIT 1", "i", run->id))
        error_at(err, (struct where){store_path(experiment->store), 0},
                 "use 'podsim run', or 'podsim compare --keep-pods'", "this experiment did not store its %s",
                 export_tables[request->table]);
    crossed_pair_array pairs = crossed_pairs(experiment);
    if (request->table == TABLE_CROSSED && !pairs.count)
        error_at(err, (struct where){store_path(experiment->store), 0},
                 "the table 'comparison' has its differences from the baseline",
                 "this experiment does not cross variants with a sweep");
    vec_free(&pairs);
    return !failed(err);
}

void export_write(const struct experiment *experiment, const struct export_request *request, FILE *out)
{
    struct sheet_writer writer = {request->format, out};
    bool is_for_reading = request->table == TABLE_COMPARISON && request->format >= SHEET_MARKDOWN;
    struct metric_choice metrics = request->metrics.count ? request->metrics
                                   : is_for_reading       ? leading_metrics(experiment, PAPER_METRICS)
                                                          : all_metrics();
    size_t asked = metrics.count;
    metric_choice_add_unserved(&metrics, experiment);
    if (largest_mean(experiment, METRIC_EXTENDER_CALLS_FAILED) > 0)
        metric_choice_add(&metrics, METRIC_EXTENDER_CALLS_FAILED);

    if (request->table >= TABLE_PODS) {
        FOR_EACH (variant, experiment->variants)
            FOR_EACH (run, variant->runs)
                write_stored_rows(&writer, experiment->store, export_tables[request->table], variant, run);
    } else {
        struct sheet sheet = {0};
        if (request->table == TABLE_COMPARISON && !is_for_reading)
            fill_comparison(&sheet, experiment, &metrics, asked);
        else
            (is_for_reading                 ? fill_for_reading
             : request->table == TABLE_RUNS ? fill_runs
                                            : fill_crossed)(&sheet, experiment, &metrics);
        sheet_write(&writer, &sheet);
        sheet_free(&sheet);
    }
    sheet_write_end(&writer);
}
