/* The chart `wait-cdf`: the share of pods that waited no longer than each time, as a mean over the seeds. A curve
 * ends below 100% by the share of pods that are unserved. */
#include <math.h>

#include "present/charts/chart.h"

enum { POINTS = 400 };

/* An axis over more than six powers of ten would squeeze the waits that matter. */
#define SHORTEST_SHARE 1e-6

struct curve {
    double percent[POINTS + 1];
};

static sqlite3_stmt *query_quantiles(struct store *store, const struct stored_run *run)
{
    return store_query(store, "SELECT wait_s, 100 * fraction FROM wait_quantiles WHERE run_id = ? ORDER BY fraction",
                       "i", run->id);
}

static struct axis axis_of_waits(const struct experiment *experiment, size_t count, double tics)
{
    struct extent waits = EXTENT_EMPTY;
    for (size_t i = 0; i < count; i++)
        FOR_EACH (run, experiment->variants.items[i].runs)
            for (sqlite3_stmt *row = query_quantiles(experiment->store, run); store_next(experiment->store, row);)
                extent_add(&waits, row_number(row, 0) > 0 ? row_number(row, 0) : NAN);
    waits = isfinite(waits.max) ? (struct extent){MAX(waits.min, waits.max * SHORTEST_SHARE), waits.max}
                                : (struct extent){1, 10};
    return axis_logarithmic("Wait (s)", waits, tics);
}

static double wait_at(const struct axis *axis, size_t point)
{
    return axis->min * pow(axis->max / axis->min, (double)point / POINTS);
}

static struct curve curve_of(struct store *store, const struct stored_variant *variant, const struct axis *axis)
{
    struct curve curve = {0};
    FOR_EACH (run, variant->runs) {
        size_t point = 0;
        double percent = 0, weight = 1 / (double)variant->runs.count;
        for (sqlite3_stmt *row = query_quantiles(store, run); store_next(store, row);) {
            for (; point <= POINTS && wait_at(axis, point) < row_number(row, 0) * (1 - 1e-9); point++)
                curve.percent[point] += weight * percent;
            percent = row_number(row, 1);
        }
        for (; point <= POINTS; point++)
            curve.percent[point] += weight * (metrics_unserved(&run->metrics) > 0 ? percent : 100);
    }
    return curve;
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    const struct experiment *experiment = request->experiment;
    size_t count = chart_variant_count(request, figure, SERIES_LIMIT);
    if (experiment->is_fill)
        chart_refuse(request, err, "draw bars or a timeline", "pods do not wait in a --fill experiment");
    if (largest_mean(experiment, METRIC_PODS_SUBMITTED) == 0)
        warnings_add(&figure->warnings, "no pod arrived, so the chart has no waits to show; add --repack or a trace");
    struct panel panel = {figure, .x = axis_of_waits(experiment, count, figure->width_in * 1.6)};
    struct curve curves[SERIES_LIMIT];
    struct extent shares = {99, 100};
    for (size_t i = 0; i < count; i++) {
        curves[i] = curve_of(experiment->store, &experiment->variants.items[i], &panel.x);
        extent_add(&shares, curves[i].percent[0]);
    }
    panel.y = axis_linear("Pods that waited no longer (%)", shares, 6);

    double height_in = figure_is_wide(figure) ? 2.1 : 1.8, left_in = panel_margin_in(&panel.y, height_in);
    chart_list_unserved(request, figure, "Pods left unserved");
    chart_put_variants(request, figure, count, false, left_in);
    panel_place(&panel, left_in, height_in);
    for (size_t i = 0; i < count; i++) {
        panel_begin_layer(&panel, FORMAT("using 1:2 with lines linestyle %zu", i + 1));
        for (size_t point = 0; point <= POINTS; point++)
            PANEL_ROW(&panel, wait_at(&panel.x, point), curves[i].percent[point]);
    }
    panel_draw(&panel);
}

const struct chart chart_wait_cdf = {"wait-cdf", "the distribution of the pods' waits", draw};
