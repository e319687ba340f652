/* Assembles the HTML page from an experiment's findings, charts and warnings, and what is needed to repeat its runs. */
#include "present/html_report.h"

#include <inttypes.h>

#include "present/capacity/answers.h"
#include "present/charts/chart.h"
#include "present/comparison.h"
#include "present/findings.h"
#include "present/html.h"
#include "present/payer_tables.h"
#include "scenario/recorded_settings.h"
#include "text/doc_reader.h"
#include "text/json_writer.h"
#include "text/yaml_writer.h"

/* With more variants than this, listing every metric and every variant's settings would make the page too long to
 * open. */
enum { DETAILED_VARIANTS = 12 };

/* Returns the chart as a data: URI, which the caller frees. Returns NULL if the chart does not suit the experiment,
 * or on an error. */
static char *render(const struct chart *chart, const struct chart_request *request, enum figure_width width,
                    struct warnings *warnings, struct error *err)
{
    struct figure figure;
    struct error unsuitable = {0};
    /* The occupancy chart has thousands of boxes, which would take megabytes as SVG. */
    figure_init(&figure, chart == &chart_occupancy ? FIGURE_PNG : FIGURE_SVG, width);
    char *uri =
        !failed(err) && chart_draw(chart, request, &figure, &unsuitable) ? figure_as_data_uri(&figure, err) : NULL;
    warnings_append(warnings, &figure.warnings);
    figure_free(&figure);
    return uri;
}

/* Adds a wide and a narrow version of the chart, or nothing if the chart does not suit the experiment. */
static void add_chart(GString *page, const struct chart *chart, struct chart_request request, size_t max_metrics,
                      const char *caption, struct error *err)
{
    struct warnings warnings = {0};

    request.metrics.count = MIN(request.metrics.count, max_metrics);
    g_autofree char *wide = render(chart, &request, WIDTH_TWO_COLUMNS, &warnings, err);
    g_autofree char *narrow = wide ? render(chart, &request, WIDTH_ONE_COLUMN, &warnings, err) : NULL;
    if (narrow)
        html_figure(page, wide, narrow,
                    warnings.texts.count ? FORMAT("%s Note: %s.", caption, warnings.texts.items[0]) : caption);
    warnings_free(&warnings);
}

static void add_charts(GString *page, const struct experiment *experiment, const struct metric_choice *chosen,
                       struct error *err)
{
    struct chart_request request = {experiment, *chosen};
    size_t variants = experiment->variants.count;
    bool is_settled = chart_window_is_empty(experiment);
    html_element(page, "h2", doc_get(experiment->answer, "question") ? "The runs behind the answer" : "Charts");
    if (experiment->is_autoscaled || largest_mean(experiment, metric_named("spot_interruptions")) > 0)
        add_chart(page, &chart_cost, request, 0,
                  is_settled ? "Nodes and their cost once the cluster has settled: means over the seeds."
                             : "Nodes and their cost over the window, on the first seed.",
                  err);
    if (experiment->is_autoscaled && !doc_get(experiment->answer, "question"))
        add_chart(page, &chart_types, request, 0, "The cores of each instance type, on the first seed.", err);
    if (variants > 1 && (variants <= SERIES_LIMIT || !doc_first(experiment->variants.items[0].swept)))
        add_chart(page, &chart_bars, request, 6, "Means over the seeds, with 95% intervals. The baseline is grey.",
                  err);
    add_chart(page, &chart_sweep, request, 4, "Means over the seeds against the swept value, with 95% intervals.", err);
    add_chart(page, &chart_heat_map, request, 1, "Means over the seeds on the sweep's grid.", err);
    if (variants > 2 || experiment->search_id)
        add_chart(page, &chart_trade_off, request, 2,
                  experiment->search_id ? "The search's candidates, on the training data."
                                        : "Two metrics against each other.",
                  err);
    add_chart(page, &chart_fill, request, 0,
              "Medians over the seeds, with the quartiles as bands. The dotted line is a perfect packing.", err);
    if (variants > SERIES_LIMIT)
        return;
    if (largest_mean(experiment, METRIC_WAIT_MAX) > 0 && !is_settled)
        add_chart(page, &chart_wait_cdf, request, 0,
                  "The distribution of the pods' waits. At the left edge are the pods that did not wait.", err);
    add_chart(page, &chart_timeline, request, 0,
              is_settled ? "The cluster once it has settled: means over the seeds."
                         : "The cluster over the window, on the first seed.",
              err);
    if (variants <= 4)
        add_chart(page, &chart_occupancy, request, 0,
                  is_settled ? "Each bar is a node once the cluster has settled, on the first seed."
                             : "Each row is a node, on the first seed. White is empty.",
                  err);
}

static void begin_details(GString *page, const char *summary)
{
    html_element(g_string_append(page, "<details>"), "summary", summary);
}

static void add_every_metric(GString *page, const struct experiment *experiment)
{
    struct metric_choice all = all_metrics();
    struct report report = {0};
    comparison_write_tables(&report, experiment, &all, ACROSS_SEEDS);
    begin_details(page, "Every metric");
    html_blocks(page, &report);
    g_string_append(page, "</details>\n");
    report_free(&report);
}

/* Of the variants that a capacity question tried, only the size that it answers with is shown. */
static void add_who_pays(GString *page, const struct experiment *experiment, struct error *err)
{
    const char *question = doc_text_at(experiment->answer, "question");
    if (experiment->is_fill ||
        (*question && (strcmp(question, "size") != 0 || !doc_text_is(experiment->answer, "found", "true"))))
        return;
    struct chart_request request = {experiment,
                                    .variant = *question ? doc_text_at(experiment->answer, "variant") : NULL};
    struct payers payers = payers_load(experiment, request.variant);
    struct report report = {0};
    payer_table_add(&report, &payers);
    if (report.blocks.count) {
        html_element(page, "h2", "Who pays");
        add_chart(page, &chart_who_pays, request, 0,
                  FORMAT("The monthly cost of the whole cluster%s%s. Pods are charged for what they request, at the "
                         "price of their node. What no pod requests is idle.",
                         *question ? " at the size of the answer" : "",
                         payers.variants.items[0]->runs.count > 1 ? ", as means over the seeds" : ""),
                  err);
        begin_details(page, "Every payer");
        html_blocks(page, &report);
        g_string_append(page, "</details>\n");
    }
    report_free(&report);
    payers_free(&payers);
}

static void add_warnings(GString *page, const struct experiment *experiment)
{
    html_element(page, "h2", "Warnings");
    g_string_append(page, experiment->warnings.texts.count ? "<ul>\n" : "<p>None.</p>\n");
    FOR_EACH (text, experiment->warnings.texts)
        html_element(page, "li", *text);
    g_string_append(page, experiment->warnings.texts.count ? "</ul>\n" : "");
}

static void add_inputs(GString *page, const struct experiment *experiment)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Input", "XXH64 of its uncompressed content"));
    EACH_ROW (row, experiment->store,
              "SELECT DISTINCT json_extract(value, '$.path'), json_extract(value, '$.xxh64') FROM runs, "
              "json_each(inputs) WHERE experiment_id = ?",
              "i", experiment->id) {
        sheet_add(&sheet, CELL_TEXT, row_text(row, 0));
        sheet_add(&sheet, CELL_TEXT, row_text(row, 1));
    }
    if (sheet_rows(&sheet) > 1)
        html_table(page, &sheet);
    sheet_free(&sheet);
}

static void add_settings(GString *page, struct store *store, const struct stored_variant *variant, struct error *err)
{
    struct arena arena = {0};
    EACH_ROW (row, store, "SELECT settings FROM runs WHERE id = ?", "i", variant->runs.items[0].id) {
        const struct doc *settings = doc_read_text(row_text(row, 0), (struct where){store_path(store), 0}, &arena, err);
        /* A database of format 1 stored more of a configuration than is safe to share, so filter it again. */
        struct doc *shown = settings_for_record(&arena, settings);
        if (doc_get(shown, "resolvedConfig"))
            doc_put(shown, "resolvedConfig", config_for_record(&arena, doc_get(settings, "resolvedConfig")));
        g_autofree char *yaml = shown ? yaml_text(shown) : g_strdup("");
        begin_details(page, FORMAT("Settings of %s", variant->name));
        html_element(page, "pre", yaml);
        g_string_append(page, "</details>\n");
    }
    arena_free(&arena);
}

static void add_reproduction(GString *page, const struct experiment *experiment, struct error *err)
{
    const struct stored_variant *first = experiment->variants.items;
    html_element(page, "h2", "To repeat these runs");
    html_element(page, "pre", experiment->command_line);
    EACH_ROW (row, experiment->store, "SELECT version FROM runs WHERE id = ?", "i", first->runs.items[0].id)
        html_element(page, "p",
                     FORMAT("Made by podsim %s at %s, on seeds %" PRId64 " to %" PRId64
                            ". The same version, inputs and settings give the same results on any machine.",
                            row_text(row, 0), experiment->created_at, first->runs.items[0].seed,
                            vec_last(&first->runs).seed));
    add_inputs(page, experiment);
    /* If there are many variants, show only those at the first point of the sweep. The others differ from them only
     * in the values that their names give. */
    g_autofree char *first_values = doc_as_pairs(first->swept);
    size_t shown = 0;
    FOR_EACH (variant, experiment->variants) {
        g_autofree char *values = doc_as_pairs(variant->swept);
        if ((experiment->variants.count <= DETAILED_VARIANTS || strcmp(values, first_values) == 0) &&
            shown++ < DETAILED_VARIANTS)
            add_settings(page, experiment->store, variant, err);
    }
}

static void add_capacity_chart(GString *page, const struct experiment *experiment, struct error *err)
{
    const struct doc *answer = experiment->answer;
    add_chart(page, &chart_capacity, (struct chart_request){experiment}, 0,
              doc_text_is(answer, "question", "fit") ? "Where the further pods go."
              : doc_text_is(answer, "question", "survive")
                  ? "The slowest workload after each loss. A dashed line is the time allowed."
              : doc_first(doc_get(answer, "growth"))
                  ? "What each step of growth needs."
                  : "Each probe, with its 95% interval. The dashed line is the target, and the dotted one the answer.",
              err);
}

/* A capacity answer is read by people who decide. So today's cluster follows the opening verdicts, and the probes come
 * after everything else that concerns the answer. */
static void add_capacity_answer(GString *page, const struct experiment *experiment, const struct report *report,
                                struct error *err)
{
    size_t opening = 0;
    while (opening < report->blocks.count && report->blocks.items[opening].kind == BLOCK_VERDICT)
        opening++;
    struct report overview = {0};
    answer_add_overview(&overview, experiment->answer);
    html_block_range(page, report, 0, opening);
    html_blocks(page, &overview);
    report_free(&overview);
    html_block_range(page, report, opening, report->evidence_from);
    html_block_range(page, report, MAX(report->evidence_to, opening), report->blocks.count);
    add_chart(page, &chart_savings, (struct chart_request){experiment}, 0, "Each pool today, and in the answer.", err);
    if (!report->evidence_to || doc_first(doc_get(experiment->answer, "growth")))
        add_capacity_chart(page, experiment, err);
    add_warnings(page, experiment);
    if (!report->evidence_to)
        return;
    html_element(page, "h2", "Probes");
    html_block_range(page, report, report->evidence_from, report->evidence_to);
    if (!doc_first(doc_get(experiment->answer, "growth")))
        add_capacity_chart(page, experiment, err);
}

char *html_report_page(const struct experiment *experiment, const struct metric_choice *chosen, struct error *err)
{
    GString *page = g_string_new(NULL);
    struct report report = {0};
    findings_write(&report, experiment, chosen);
    html_begin(page, report.title);
    bool is_capacity = doc_get(experiment->answer, "question");
    if (is_capacity)
        add_capacity_answer(page, experiment, &report, err);
    else
        html_blocks(page, &report);
    report_free(&report);
    if (experiment->variants.count <= DETAILED_VARIANTS)
        add_every_metric(page, experiment);
    add_who_pays(page, experiment, err);
    add_charts(page, experiment, chosen, err);
    if (!is_capacity)
        add_warnings(page, experiment);
    add_reproduction(page, experiment, err);
    html_end(page);
    return g_string_free(page, failed(err) || store_failed(experiment->store));
}
