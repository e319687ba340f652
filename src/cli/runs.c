/* The command `podsim runs`, which lists the runs or the experiments in a database. */
#include "base/address.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "present/humanize.h"
#include "present/sheet_writer.h"
#include "store/store.h"
#include "text/json_writer.h"

enum { PLAIN_COLUMNS = 7 };

static const enum metric shown[] = {METRIC_PODS_SUBMITTED, METRIC_PODS_UNSERVED, METRIC_WAIT_P99,
                                    METRIC_CPU_ALLOCATION};

static sqlite3_stmt *query_runs(struct store *store)
{
    return store_query(
        store,
        "SELECT runs.id AS id, experiment_id, seed, created_at, scenario, variant, status FROM runs JOIN "
        "experiments ON experiments.id = experiment_id ORDER BY runs.id",
        "");
}

static void print_table(struct store *store)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Run", "Experiment", "Seed", "Started", "Scenario", "Variant", "Status", "Pods",
                                     "Unserved", "p99 wait", "CPU"));
    for (sqlite3_stmt *row = query_runs(store); store_next(store, row);) {
        for (int column = 0; column < PLAIN_COLUMNS; column++)
            sheet_add(&sheet, sqlite3_column_type(row, column) == SQLITE_TEXT ? CELL_TEXT : CELL_FIGURE,
                      row_text(row, column));
        struct metrics metrics = stored_metrics(store, sqlite3_column_int64(row, 0));
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            sheet_add(&sheet, CELL_FIGURE, humanize_metric(&metrics, shown[i]).text);
    }
    sheet_print(&sheet, "", stdout);
    sheet_free(&sheet);
}

static void print_json(struct store *store)
{
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_begin_list(json, "runs");
    for (sqlite3_stmt *row = query_runs(store); store_next(store, row);) {
        json_begin_map(json, NULL);
        for (int column = 0; column < PLAIN_COLUMNS; column++) {
            if (sqlite3_column_type(row, column) == SQLITE_TEXT)
                json_string(json, sqlite3_column_name(row, column), row_text(row, column));
            else
                json_integer(json, sqlite3_column_name(row, column), sqlite3_column_int64(row, column));
        }
        json_end_map(json);
    }
    json_end_list(json);
    json_end_map(json);
    json_print_line(json, stdout);
}

static void print_experiments(struct store *store, bool as_json)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, as_json ? NAMES("id", "created_at", "runs", "command_line")
                                       : NAMES("Experiment", "Started", "Runs", "Command"));
    EACH_ROW (row, store,
              "SELECT id, created_at, (SELECT count(*) FROM runs WHERE experiment_id = e.id AND status = 'complete'), "
              "command_line FROM experiments AS e ORDER BY id",
              "") {
        sheet_add_number(&sheet, row_number(row, 0));
        sheet_add(&sheet, CELL_TEXT, row_text(row, 1));
        sheet_add_number(&sheet, row_number(row, 2));
        g_autofree char *command_line = text_without_credentials(row_text(row, 3));
        sheet_add(&sheet, CELL_TEXT, command_line);
    }
    if (as_json) {
        struct sheet_writer writer = {SHEET_JSON, stdout};
        sheet_write(&writer, &sheet);
        sheet_write_end(&writer);
    } else {
        sheet_print(&sheet, "", stdout);
    }
    sheet_free(&sheet);
}

static enum exit_status runs(struct arguments *arguments, struct error *err)
{
    struct store *store =
        open_database(field_text(arguments_operand(arguments, 0), DEFAULT_DATABASE, err), STORE_READ, err);
    if (store && flag_value(arguments, "--experiments"))
        print_experiments(store, flag_value(arguments, "--json"));
    else if (store)
        (flag_value(arguments, "--json") ? print_json : print_table)(store);
    store_close(store, err);
    return EXIT_DONE;
}

const struct command command_runs = {
    .name = "runs",
    .operands = "[DATABASE]",
    .summary = "list the runs in a database",
    .description = "Lists the runs in a database (default: " DEFAULT_DATABASE ").",
    .example = "podsim runs results/podsim.db",
    .max_operands = 1,
    .flags = {FLAGS({"--experiments", NULL, "list each command in place of its runs"}, JSON_FLAG)},
    .run = runs,
};
