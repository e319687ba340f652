/* When the window is empty, the charts over time show the state in which the cluster settled instead. */
#include <math.h>

#include "present/charts/chart.h"
#include "present/charts/panel.h"
#include "present/charts/text_layout.h"

enum { PANEL_LIMIT = 4 };

bool chart_window_is_empty(const struct experiment *experiment)
{
    return largest_mean(experiment, METRIC_WINDOW) == 0;
}

static void put_heading(struct figure *figure, const char *text, double left_in)
{
    text_put_wrapped(figure, text, left_in, figure->height_in, figure->width_in - left_in, "left");
    figure->height_in += text_height_in(text, figure->width_in - left_in);
}

void settled_draw_bars(const struct chart_request *request, const enum metric *metrics, struct figure *figure,
                       struct error *err)
{
    struct chart_request bars = {request->experiment};
    for (; *metrics != METRIC_NONE; metrics++) {
        double largest = largest_mean(request->experiment, *metrics);
        if (*metrics == METRIC_GPU_ALLOCATION ? largest > 0 : !isnan(largest))
            metric_choice_add(&bars.metrics, *metrics);
    }
    put_heading(figure, "Once the cluster has settled", GAP_IN);
    chart_bars.draw(&bars, figure, err);
}

/* Adds a bar for each remaining node, fullest first. A node that was removed has no allocation, and sorts with the
 * empty ones. */
static void add_nodes(struct panel *panel, struct store *store, int64_t run_id, int64_t nodes)
{
    panel_begin_layer(
        panel, "using 1:2:($1-0.42):($1+0.42):(0):2 with boxxyerror fillstyle solid noborder linecolor rgb '#7cc3ec'");
    double place = 1;
    PANEL_ROW(panel, place, 0);
    EACH_ROW (row, store,
              "SELECT 100 * min(max(cpu_allocation, memory_allocation, gpu_allocation), 1) AS fullest FROM nodes "
              "WHERE run_id = ? ORDER BY fullest DESC LIMIT ?",
              "ii", run_id, nodes) {
        PANEL_ROW(panel, place, row_number(row, 0));
        place++;
    }
}

void settled_draw_nodes(const struct chart_request *request, struct figure *figure)
{
    const struct experiment *experiment = request->experiment;
    size_t count = chart_variant_count(request, figure, PANEL_LIMIT);
    double max = 1, height_in = count > 1 ? 1.1 : 1.8;
    for (size_t i = 0; i < count; i++)
        max = MAX(max, experiment->variants.items[i].runs.items[0].metrics.values[METRIC_NODES_MEAN]);
    struct axis x = axis_linear("Nodes once the cluster has settled, fullest first", (struct extent){0, max + 1},
                                MIN(max + 1, figure->width_in * 1.8)),
                y = axis_linear("Fullest resource, allocated (%)", (struct extent){0, 100}, 4);
    axis_cut(&x, (struct extent){0.5, max + 0.5});
    double left_in = panel_margin_in(&y, height_in);
    for (size_t i = 0; i < count; i++) {
        const struct stored_variant *variant = &experiment->variants.items[i];
        double nodes = variant->runs.items[0].metrics.values[METRIC_NODES_MEAN];
        put_heading(figure, FORMAT("%s: %s", chart_name_of(figure, variant), humanize_count(nodes, "node").text),
                    left_in);
        struct panel panel = {figure, .x = x, .y = y, .shares_x = i + 1 < count};
        panel_place(&panel, left_in, height_in);
        add_nodes(&panel, experiment->store, variant->runs.items[0].id, (int64_t)nodes);
        panel_draw(&panel);
    }
}
