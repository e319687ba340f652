/* Builds the tables of jobs from the database's job_breakdowns. */
#include "present/job_tables.h"

#include "present/humanize.h"

/* Adds the cell for one variant and one class of jobs, with means over the variant's seeds. */
static void add_cells(struct sheet *sheet, const struct experiment *experiment, const struct stored_variant *variant,
                      const char *dimension, int64_t position)
{
    EACH_ROW (row, experiment->store,
              "SELECT avg(completion_mean_s), avg(slowdown_mean), avg(jobs_unserved) FROM runs JOIN job_breakdowns ON "
              "run_id = id WHERE experiment_id = ? AND variant = ? AND seed BETWEEN ? AND ? AND dimension = ? AND "
              "position = ?",
              "isiisi", experiment->id, variant->name, variant->runs.items[0].seed, vec_last(&variant->runs).seed,
              dimension, position) {
        double unserved = row_number(row, 2);
        sheet_add(sheet, CELL_FIGURE,
                  FORMAT("%s, %s%s", humanize_value(UNIT_SECONDS, row_number(row, 0)).text,
                         humanize_value(UNIT_RATIO, row_number(row, 1)).text,
                         unserved > 0 ? FORMAT(" (%s unserved)", humanize_number(unserved).text) : ""));
    }
}

static struct sheet table_by(const struct experiment *experiment, const char *dimension, const char *heading)
{
    struct sheet sheet = {0};
    sheet_add(&sheet, CELL_TEXT, heading);
    sheet_add(&sheet, CELL_TEXT, "Jobs");
    FOR_EACH (variant, experiment->variants)
        sheet_add(&sheet, CELL_TEXT, variant->name);
    sheet_add_headings(&sheet, NAMES(NULL));
    EACH_ROW (row, experiment->store,
              "SELECT position, key, jobs FROM job_breakdowns WHERE run_id = ? AND dimension = ? AND jobs_completed + "
              "jobs_unserved ORDER BY position",
              "is", experiment->variants.items[0].runs.items[0].id, dimension) {
        sheet_add(&sheet, CELL_TEXT, row_text(row, 1));
        sheet_add(&sheet, CELL_FIGURE, humanize_number(row_number(row, 2)).text);
        FOR_EACH (variant, experiment->variants)
            add_cells(&sheet, experiment, variant, dimension, sqlite3_column_int64(row, 0));
    }
    return sheet;
}

void job_tables_write(struct report *report, const struct experiment *experiment)
{
    if (!(largest_mean(experiment, METRIC_JOBS_OF_SEVERAL_PODS) > 0 &&
          largest_known_mean(experiment, METRIC_JOB_COMPLETION_MEAN) > 0))
        return;
    bool has_heading = false;
    for (const char *const *dimension = NAMES("pods", "Pods in the job", "gpus", "GPUs", "length", "Run time");
         *dimension; dimension += 2) {
        struct sheet sheet = table_by(experiment, dimension[0], dimension[1]);
        /* A table with a single class of jobs would only repeat the overall figures. */
        if (sheet_rows(&sheet) > 2) {
            if (!has_heading)
                report_add(report, BLOCK_HEADING, "Mean completion time and slowdown, by the jobs' size and length");
            has_heading = true;
            report_add_table(report, &sheet);
        }
        sheet_free(&sheet);
    }
}
