/* The command `podsim export`, which writes a table from a results database. */
#include "present/export.h"
#include "cli/stored_experiment.h"
#include "text/output_file.h"

static enum exit_status export_table(struct arguments *arguments, struct error *err)
{
    const struct doc *output = flag_value(arguments, "--output"), *format = flag_value(arguments, "--format");
    struct export_request request = {
        .table = field_choice(flag_value(arguments, "--table"), 0, export_tables, err),
        .format = format ? field_choice(format, 0, NAMES("csv", "json", "markdown", "latex"), err)
                  : flag_value(arguments, "--json")
                      ? SHEET_JSON
                      : format_of_file(output, NAMES(".csv", ".json", ".md", ".tex"), err),
        .metrics = read_metric_choice(flag_value(arguments, "--metric"), err),
    };
    if (request.format != SHEET_JSON)
        flags_refuse(arguments, NAMES("--json"), "--format names another format", err);
    struct experiment experiment;
    FILE *out = NULL;
    if (open_experiment(arguments, 0, &experiment, err) && export_check(&experiment, &request, err))
        out = output ? output_open(output->text, err) : stdout;
    if (out)
        export_write(&experiment, &request, out);
    /* Closing the experiment reports any read error. Do that first, so that half a table never replaces the file. */
    close_experiment(&experiment, err);
    if (out && output)
        output_close(out, output->text, err);
    return EXIT_DONE;
}

const struct command command_export = {
    .name = "export",
    .operands = "[DATABASE]",
    .summary = "write a table as CSV, JSON, Markdown or LaTeX",
    .description =
        "Writes a table of the latest experiment. The comparison has every digit in CSV and JSON, and is rounded\n"
        "for reading in Markdown and LaTeX (which needs the booktabs package).",
    .example = "podsim export results/podsim.db -o table.tex --metric wait_p99_s --metric nodes_used_mean\n"
               "podsim export results/podsim.db --table runs --format csv",
    .max_operands = 1,
    .flags = {FLAGS({"--output", "FILE", "a .csv, .json, .md or .tex file (default: standard output)", .letter = 'o'},
                    {"--format", "NAME", "csv (default), json, markdown or latex"},
                    {"--table", "NAME",
                     "comparison (default), crossed, runs, pods, jobs, nodes, workloads, events, shortfalls, tenants, "
                     "costs, schedulers, samples, breakdowns, job_breakdowns, wait_reasons, wait_quantiles or "
                     "slice_metrics"},
                    JSON_FLAG),
              experiment_flags},
    .run = export_table,
};
