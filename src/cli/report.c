/* The command `podsim report`, which writes an experiment as one HTML page. */
#include "cli/stored_experiment.h"
#include "present/html_report.h"
#include "text/output_file.h"

static enum exit_status report(struct arguments *arguments, struct error *err)
{
    const struct doc *output = flag_required(arguments, "--output", err);
    format_of_file(output, NAMES(".html", ".htm"), err);
    struct metric_choice chosen = read_metric_choice(flag_value(arguments, "--metric"), err);
    struct experiment experiment;
    if (open_experiment(arguments, 0, &experiment, err)) {
        if (doc_get(experiment.answer, "question"))
            flags_refuse(arguments, NAMES("--metric"), "a capacity answer shows the metrics of its requirements", err);
        focus_on_answer(arguments, &experiment);
        if (!chosen.count)
            chosen = read_metric_choice(doc_get(experiment.answer, "shown_metrics"), err);
        g_autofree char *page = html_report_page(&experiment, &chosen, err);
        if (page)
            output_write(output->text, page, err);
    }
    close_experiment(&experiment, err);
    return EXIT_DONE;
}

const struct command command_report = {
    .name = "report",
    .operands = "[DATABASE]",
    .summary = "write an experiment as one self-contained HTML page",
    .description = "Writes the latest experiment as a page that can be mailed: the verdict, tables, charts, warnings,\n"
                   "and what is needed to repeat the runs.",
    .example = "podsim report results/podsim.db -o report.html",
    .max_operands = 1,
    .flags = {FLAGS({"--output", "FILE", "the page, ending in .html", .letter = 'o'}), experiment_flags},
    .run = report,
};
