#include "cli/commands.h"
#include "present/charts/chart.h"

static const struct chart *find_chart(const struct doc *kind, struct error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct chart *const *chart = charts; *chart; chart++) {
        if (strcmp((*chart)->name, kind->text) == 0)
            return *chart;
        g_ptr_array_add(names, (char *)(*chart)->name);
    }
    g_ptr_array_add(names, NULL);
    error_unknown(err, kind->where, "kind of chart", kind->text, (const char *const *)names->pdata);
    return NULL;
}

static enum figure_format format_of(const struct doc *output, struct error *err)
{
    static const char *const suffixes[] = {".pdf", ".svg", ".png", ".tex"};
    for (enum figure_format format = 0; output && format < COUNT_OF(suffixes); format++)
        if (strrchr(output->text, '.') && g_ascii_strcasecmp(strrchr(output->text, '.'), suffixes[format]) == 0)
            return format;
    if (output)
        error_at(err, output->where, "end the name in .pdf, .svg, .png or .tex", "the format of '%s' is unknown",
                 output->text);
    return FIGURE_PDF;
}

static enum exit_status plot(struct arguments *arguments, struct error *err)
{
    const struct chart *chart = find_chart(arguments_operand(arguments, 0), err);
    const struct doc *output = flag_required(arguments, "--output", err);
    struct figure figure;
    figure_init(
        &figure, format_of(output, err),
        (enum figure_width)field_choice(flag_value(arguments, "--columns"), WIDTH_TWO_COLUMNS, NAMES("1", "2"), err));
    struct experiment_choice choice = {field_integer(flag_value(arguments, "--experiment"), 0, 1, INT32_MAX, err),
                                       field_integer(flag_value(arguments, "--run"), 0, 1, INT32_MAX, err)};
    struct store *store =
        failed(err) ? NULL
                    : store_open(field_text(arguments_operand(arguments, 1), DEFAULT_DATABASE, err), STORE_READ, err);
    struct experiment experiment = {0};
    if (store && experiment_load(store, choice, &experiment, err) &&
        chart_draw(chart, &(struct chart_request){&experiment}, &figure, err))
        figure_save(&figure, output->text, flag_value(arguments, "--keep-script"), err);
    experiment_free(&experiment);
    store_close(store, err);
    figure_free(&figure);
    return EXIT_DONE;
}

const struct command command_plot = {
    .name = "plot",
    .operands = "KIND [DATABASE]",
    .summary = "draw a chart from a database",
    .description = "Draws the latest experiment with gnuplot. KIND is timeline.",
    .example = "podsim plot timeline results/podsim.db -o timeline.pdf",
    .least_operands = 1,
    .most_operands = 2,
    .flags = {FLAGS({"--output", "FILE", "the figure: .pdf, .svg, .png or .tex", .letter = 'o'},
                    {"--columns", "1|2", "its width on a two-column page: 3.33 or 7 inches (default: 2)"},
                    {"--experiment", "ID", "draw this experiment"}, {"--run", "ID", "draw this run alone"},
                    {"--keep-script", NULL, "also write FILE.gp, which holds the data and redraws the figure"})},
    .run = plot,
};
