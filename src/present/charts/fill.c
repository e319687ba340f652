/* The chart `fill`, after the one in the FGD paper: what stays unallocated as demand arrives, as the median and the
 * quartiles over the seeds. */
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

#include "present/charts/chart.h"

/* The chart starts at this demand, because below it every policy places nearly all the pods that arrive. */
#define FIRST_PERCENT 75.0

struct point {
    double arrived, low, median, high;
};
typedef VEC(struct point) point_array;

/* Returns the quartiles of a column of the samples. Every run of a fill samples at the same demands, so the rows can
 * be grouped by x. */
static point_array read_points(const struct experiment *experiment, const struct stored_variant *variant,
                               const char *column, struct extent arrived)
{
    point_array points = {0};
    VEC(double) values = {0};
    sqlite3_stmt *row = store_query(
        experiment->store,
        FORMAT("SELECT time_s + duration_s / 2 AS x, 100 * (%s) FROM runs JOIN samples ON run_id = id WHERE "
               "experiment_id = ? AND variant = ? AND status = 'complete' AND x BETWEEN ? AND ? ORDER BY x",
               column),
        "isdd", experiment->id, variant->name, arrived.min, arrived.max + 1e-6);
    double x = 0;
    for (bool has_row = true; has_row;) {
        has_row = store_next(experiment->store, row);
        if (values.count && (!has_row || row_number(row, 0) != x)) {
            gsl_sort(values.items, 1, values.count);
            vec_push(&points,
                     (struct point){x, gsl_stats_quantile_from_sorted_data(values.items, 1, values.count, 0.25),
                                    gsl_stats_median_from_sorted_data(values.items, 1, values.count),
                                    gsl_stats_quantile_from_sorted_data(values.items, 1, values.count, 0.75)});
            values.count = 0;
        }
        if (has_row) {
            x = row_number(row, 0);
            vec_push(&values, row_number(row, 1));
        }
    }
    vec_free(&values);
    return points;
}

static void add_layers(struct panel *panel, const point_array *points, size_t index)
{
    panel_begin_layer(
        panel,
        FORMAT("using 1:2:4 with filledcurves linestyle %zu fillstyle transparent solid 0.2 noborder", index + 1));
    FOR_EACH (point, *points)
        PANEL_ROW(panel, point->arrived, point->low, point->median, point->high);
    panel_repeat_layer(panel, FORMAT("using 1:3 with lines linestyle %zu", index + 1));
}

struct panel_spec {
    const char *title, *column;
    point_array points[SERIES_LIMIT];
    struct axis y;
};

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    const struct experiment *experiment = request->experiment;
    if (!experiment->is_fill) {
        chart_refuse(request, err, "run with --fill 1.3, or draw a timeline", "this is not a packing experiment");
        return;
    }
    bool has_gpus = !isnan(largest_mean(experiment, METRIC_GPU_FRAGMENTATION));
    struct panel_spec specs[] = {{has_gpus ? "Unallocated GPU (%)" : "Unallocated CPU (%)",
                                  has_gpus ? "1 - gpu_allocation" : "1 - cpu_allocation"},
                                 {"Fragmented GPU (%)", "gpu_fragmentation"}};
    size_t count = chart_variant_count(request, figure, SERIES_LIMIT), panels = 1 + has_gpus;
    double end = largest_mean(experiment, METRIC_WINDOW), left_in = 0, height_in = figure_is_wide(figure) ? 1.7 : 1.35;
    struct extent arrived = {end > 100 ? FIRST_PERCENT : 0, end};
    for (struct panel_spec *spec = specs; spec < specs + panels; spec++) {
        struct extent extent = EXTENT_FROM_ZERO;
        for (size_t i = 0; i < count; i++) {
            spec->points[i] = read_points(experiment, &experiment->variants.items[i], spec->column, arrived);
            FOR_EACH (point, spec->points[i])
                extent_add(&extent, point->high);
        }
        spec->y = axis_linear(spec->title, extent, 5);
        left_in = MAX(left_in, panel_margin_in(&spec->y, height_in));
    }
    chart_put_variants(request, figure, count, false, left_in);
    for (struct panel_spec *spec = specs; spec < specs + panels; spec++) {
        struct panel panel = {figure,
                              .x = axis_linear("Arrived demand (% of the cluster)", arrived, figure->width_in * 2.5),
                              .y = spec->y, .shares_x = spec + 1 < specs + panels};
        axis_cut(&panel.x, arrived);
        panel_place(&panel, left_in, height_in);
        if (spec == specs) {
            panel_begin_layer(&panel, "using 1:2 with lines linecolor rgb '#999999' dashtype (1,2)");
            PANEL_ROW(&panel, arrived.min, 100 - arrived.min);
            PANEL_ROW(&panel, 100, 0);
        }
        for (size_t i = 0; i < count; i++) {
            add_layers(&panel, &spec->points[i], i);
            vec_free(&spec->points[i]);
        }
        panel_draw(&panel);
        figure->height_in += panel.shares_x ? GAP_IN : 0;
    }
}

const struct chart chart_fill = {"fill", "what stays unallocated, and fragmented, as the demand of a --fill arrives",
                                 draw};
