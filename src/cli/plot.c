/* The command `podsim plot`, which draws a chart from a results database. */
#include "cli/outputs.h"
#include "cli/stored_experiment.h"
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

static bool file_contains(const char *path, const char *text)
{
    g_autofree char *content = NULL;
    size_t length = 0;
    return g_file_get_contents(path, &content, &length, NULL) && memmem(content, length, text, strlen(text));
}

/* A LaTeX figure keeps its drawing in a PDF of the same name, which the user did not name. Returns false, with an
 * error, if that would overwrite a PDF that is not a chart. */
static bool check_drawing(struct figure *figure, const char *path, struct error *err)
{
    g_autofree char *drawing = g_strdup_printf("%.*s.pdf", (int)(strlen(path) - strlen(".tex")), path);
    if (figure->format != FIGURE_TEX || !g_file_test(drawing, G_FILE_TEST_EXISTS))
        return true;
    if (file_contains(path, "% GNUPLOT"))
        return true;
    /* Recognise gnuplot's PDFs: cairo produces them and, unlike other programs that use cairo, gnuplot sets no
     * /Creator. */
    if (!file_contains(drawing, "/Producer (cairo") || file_contains(drawing, "/Creator"))
        return error_at(err, (struct where){drawing, 0}, "give the figure another name",
                        "the drawing for %s would replace this file, which is not a chart", path);
    warnings_add(&figure->warnings, "%s is replaced by the drawing for %s, which has no text", drawing, path);
    return true;
}

static void refuse_unused_flags(const struct arguments *arguments, const struct chart *chart, struct error *err)
{
    const char *const *flags = NAMES("--metric", "--x", "--y");
    for (size_t i = 0; flags[i]; i++)
        if (!(chart->uses >> i & 1))
            flags_refuse(arguments, NAMES(flags[i]),
                         FORMAT("the chart %s has no such choice; see 'podsim plot --help'", chart->name), err);
    if (chart == &chart_capacity)
        flags_refuse(arguments, NAMES("--variant"), "this chart shows the whole answer", err);
}

static enum exit_status plot(struct arguments *arguments, struct error *err)
{
    const struct chart *chart = find_chart(arguments_operand(arguments, 0), err);
    const struct doc *output = flag_required(arguments, "--output", err);
    if (chart)
        refuse_unused_flags(arguments, chart, err);
    struct figure figure;
    figure_init(
        &figure, (enum figure_format)format_of_file(output, NAMES(".pdf", ".svg", ".png", ".tex"), err),
        (enum figure_width)field_choice(flag_value(arguments, "--columns"), WIDTH_TWO_COLUMNS, NAMES("1", "2"), err));
    struct experiment experiment;
    struct warnings printed = {0};
    struct chart_request request = {&experiment, read_metric_choice(flag_value(arguments, "--metric"), err),
                                    field_text(flag_value(arguments, "--x"), NULL, err),
                                    field_text(flag_value(arguments, "--y"), NULL, err)};
    bool is_open = open_experiment(arguments, 1, &experiment, err) && chart;
    if (is_open && chart == &chart_trade_off && experiment.search_id)
        flags_refuse(arguments, NAMES("--variant"), "this chart shows all of a search's candidates", err);
    if (is_open &&
        g_strv_contains(NAMES("timeline", "cost", "types", "who-pays", "occupancy", "wait-cdf"), chart->name))
        focus_on_answer(arguments, &experiment);
    if (is_open && chart_draw(chart, &request, &figure, err) && !store_failed(experiment.store) &&
        check_drawing(&figure, output->text, err) &&
        (!flag_value(arguments, "--keep-script") ||
         outputs_check_not_recorded_input(arena_format(&arguments->arena, "%s.gp", output->text), experiment.store,
                                          err))) {
        print_warnings(&figure.warnings, &printed);
        figure_save(&figure, output->text, flag_value(arguments, "--keep-script"), err);
    }
    close_experiment(&experiment, err);

    warnings_free(&printed);
    figure_free(&figure);
    return EXIT_DONE;
}

static void print_kinds(FILE *out)
{
    for (const struct chart *const *chart = charts; *chart; chart++)
        fprintf(out, "  %-10s %s\n", (*chart)->name, (*chart)->summary);
}

const struct command command_plot = {
    .name = "plot",
    .operands = "KIND [DATABASE]",
    .summary = "draw a chart from a database",
    .description = "Draws the latest experiment with gnuplot. KIND is one of:",
    .print_choices = print_kinds,
    .example = "podsim plot timeline results/podsim.db -o timeline.pdf\n"
               "podsim plot bars --metric wait_p99_s --columns 1 -o waits.tex",
    .min_operands = 1,
    .max_operands = 2,
    .flags = {FLAGS({"--output", "FILE", "the figure: .pdf, .svg, .png or .tex", .letter = 'o'},
                    {"--columns", "1|2", "its width on a two-column page: 3.33 or 7 inches (default: 2)"},
                    {"--x", "KEY", "the swept key that runs across"},
                    {"--y", "KEY", "the swept key that runs up a heat map"},
                    {"--keep-script", NULL, "also write FILE.gp, which holds the data and redraws the figure"}),
              experiment_flags},
    .run = plot,
};
