/* The share of pods that waited no longer than each time, from the quantiles' means over the seeds. */
#include <math.h>

#include "present/charts/chart.h"

/* A range of more than six decades would squeeze the waits that matter. */
#define SHORTEST_SHARE 1e-6

static sqlite3_stmt *query_quantiles(const struct experiment *experiment, size_t index)
{
    const struct stored_variant *variant = &experiment->variants.items[index];
    return store_query(
        experiment->store,
        "SELECT avg(wait_s), 100 * fraction FROM runs JOIN wait_quantiles ON run_id = id WHERE experiment_id = ? "
        "AND variant = ? AND seed BETWEEN ? AND ? GROUP BY fraction ORDER BY fraction",
        "isii", experiment->id, variant->name, variant->runs.items[0].seed, vec_last(&variant->runs).seed);
}

static struct axis axis_of_waits(const struct experiment *experiment, size_t count, double tics)
{
    struct extent waits = EXTENT_EMPTY;
    for (size_t i = 0; i < count; i++)
        for (sqlite3_stmt *row = query_quantiles(experiment, i); store_next(experiment->store, row);)
            extent_add(&waits, row_number(row, 0) > 0 ? row_number(row, 0) : NAN);
    waits = isfinite(waits.most) ? (struct extent){MAX(waits.least, waits.most * SHORTEST_SHARE), waits.most}
                                 : (struct extent){1, 10};
    return axis_logarithmic("Wait (s)", waits, tics);
}

/* Where the curve meets the left edge: the share of pods that waited less than the axis shows. */
static double share_at(const struct experiment *experiment, size_t index, double wait_s)
{
    double share = 0;
    for (sqlite3_stmt *row = query_quantiles(experiment, index); store_next(experiment->store, row);)
        share = row_number(row, 0) <= wait_s ? row_number(row, 1) : share;
    return share;
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    const struct experiment *experiment = request->experiment;
    size_t count = chart_variant_count(request, SERIES_LIMIT);
    if (experiment->is_fill)
        chart_refuse(request, err, "draw bars or a timeline", "pods do not wait in a --fill experiment");
    struct panel panel = {figure, .x = axis_of_waits(experiment, count, figure->width_in * 1.6)};
    struct extent shares = {99, 100};
    for (size_t i = 0; i < count; i++)
        extent_add(&shares, share_at(experiment, i, panel.x.least));
    panel.y = axis_linear("Pods that waited no longer (%)", shares, 6);

    double height_in = figure->width_in > 5 ? 2.1 : 1.8, left_in = panel_margin_in(&panel.y, height_in);
    chart_put_variants(request, figure, count, false, left_in);
    panel_place(&panel, left_in, height_in);
    for (size_t i = 0; i < count; i++) {
        panel_begin_layer(&panel, FORMAT("using 1:2 with steps linestyle %zu", i + 1));
        PANEL_ROW(&panel, panel.x.least, share_at(experiment, i, panel.x.least));
        for (sqlite3_stmt *row = query_quantiles(experiment, i); store_next(experiment->store, row);)
            if (row_number(row, 0) > panel.x.least)
                PANEL_ROW(&panel, row_number(row, 0), row_number(row, 1));
        PANEL_ROW(&panel, panel.x.most, 100);
    }
    panel_draw(&panel);
}

const struct chart chart_wait_cdf = {"wait-cdf", "the distribution of the pods' waits", draw};
