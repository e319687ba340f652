/* The chart `trade-off`: two metrics against each other. A few variants get a mark each. Many are drawn as a cloud
 * of points with its Pareto front. */
#include "present/charts/chart.h"

struct point {
    struct interval at[2];
    /* It serves fewer pods than some other variant, so it cannot be on the front. */
    bool serves_less;
    bool is_on_front;
};

typedef VEC(struct point) point_array;

enum { STYLE_FRONT = 1, STYLE_BASELINE = 3, STYLE_CLOUD = SERIES_LIMIT + 1 };

/* Returns 1 if more is better and -1 if less is. The goal of a search overrides the metric's own direction. */
static int direction_of(const struct experiment *experiment, enum metric metric)
{
    DOC_EACH (objective, doc_get(experiment->answer, "objectives"))
        if (doc_text_is(objective, "metric", metric_info(metric)->name))
            return doc_text_is(objective, "goal", "maximize") ? 1 : -1;
    return metric_info(metric)->direction == LOWER_IS_BETTER ? -1 : 1;
}

static void mark_front(point_array *points, int across, int up)
{
    FOR_EACH (point, *points) {
        point->is_on_front = !point->serves_less;
        FOR_EACH (other, *points) {
            double gain_across = across * (other->at[0].mean - point->at[0].mean),
                   gain_up = up * (other->at[1].mean - point->at[1].mean);
            point->is_on_front &=
                other->serves_less || !(gain_across >= 0 && gain_up >= 0 && gain_across + gain_up > 0);
        }
    }
}

static int compare_x(const void *a, const void *b)
{
    return COMPARE(((const struct point *)a)->at[0].mean, ((const struct point *)b)->at[0].mean);
}

static void add_point(struct panel *panel, const struct point *point)
{
    PANEL_ROW(panel, point->at[0].mean, point->at[1].mean, point->at[0].low, point->at[0].high, point->at[1].low,
              point->at[1].high);
}

static void add_marked_point(struct panel *panel, const struct point *point, size_t style)
{
    panel_begin_layer(panel,
                      FORMAT("using 1:2:3:4:5:6 with xyerrorbars linestyle %zu dashtype solid linewidth 1.3", style));
    add_point(panel, point);
}

static void add_cloud(struct panel *panel, point_array *points)
{
    struct point baseline = points->items[0];
    vec_sort(points, compare_x);
    panel_begin_layer(panel, FORMAT("using 1:2 with points linestyle %d", STYLE_CLOUD));
    FOR_EACH (point, *points)
        add_point(panel, point);
    panel_begin_layer(panel, FORMAT("using 1:2 with linespoints linestyle %d", STYLE_FRONT));
    FOR_EACH (point, *points)
        if (point->is_on_front)
            add_point(panel, point);
    add_marked_point(panel, &baseline, STYLE_BASELINE);
}

static struct axis axis_of(const point_array *points, size_t side, const struct measure *measure, double tics)
{
    struct extent extent = EXTENT_EMPTY;
    FOR_EACH (point, *points) {
        bool shows_interval = points->count <= SERIES_LIMIT || point == points->items;
        extent_add(&extent, shows_interval ? point->at[side].low : point->at[side].mean);
        extent_add(&extent, shows_interval ? point->at[side].high : point->at[side].mean);
    }
    struct axis axis = axis_linear(measure->title.text, extent, tics);
    /* Padding at both ends keeps the marks off the frame. */
    double space = (axis.max - axis.min) * 0.03;
    axis.min -= space;
    axis.max += space;
    return axis;
}

static void draw_variants(const struct chart_request *request, struct figure *figure, const struct measure *measures)
{
    const struct experiment *experiment = request->experiment;
    point_array points = {0};
    double min_unserved = INFINITY;
    FOR_EACH (variant, experiment->variants)
        min_unserved = MIN(min_unserved, variant_unserved(variant));
    bool plots_unserved =
        experiment->is_fill || measures[0].metric == METRIC_PODS_UNSERVED || measures[1].metric == METRIC_PODS_UNSERVED;
    FOR_EACH (variant, experiment->variants)
        vec_push(&points, (struct point){{measure_of(&measures[0], variant), measure_of(&measures[1], variant)},
                                         !plots_unserved && variant_unserved(variant) > min_unserved});
    chart_note_unserved(request, figure, measures, 2);
    struct panel panel = {figure, .x = axis_of(&points, 0, &measures[0], figure->width_in * 1.6),
                          .y = axis_of(&points, 1, &measures[1], 6)};
    double height_in = figure_is_wide(figure) ? 2.5 : 1.9, left_in = panel_margin_in(&panel.y, height_in);

    bool is_cloud = points.count > SERIES_LIMIT;
    figure_line(figure, "set grid xtics ytics\nset style line %d linecolor rgb '#999999' pointtype 6 pointsize 0.45",
                STYLE_CLOUD);
    if (is_cloud)
        legend_put(figure,
                   (struct legend_entry[]){
                       {"Baseline", STYLE_BASELINE, false, true},
                       {doc_first(doc_get(experiment->answer, "requirements")) ? "Front, ignoring limits" : "Front",
                        STYLE_FRONT, true, true},
                       {"Others", STYLE_CLOUD, false, true}},
                   3, left_in);
    else
        chart_put_variants(request, figure, points.count, true, left_in);
    panel_place(&panel, left_in, height_in);
    if (is_cloud) {
        mark_front(&points, direction_of(experiment, measures[0].metric), direction_of(experiment, measures[1].metric));
        add_cloud(&panel, &points);
    }
    for (size_t i = 0; !is_cloud && i < points.count; i++)
        add_marked_point(&panel, &points.items[i], i + 1);
    panel_draw(&panel);
    vec_free(&points);
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    const struct experiment *experiment = request->experiment;
    struct chart_request shown = *request;
    struct experiment search = {0};
    /* For `podsim tune`, draw the search's candidates in place of the two variants of its test. */
    if (experiment->search_id &&
        experiment_load(experiment->store, (struct experiment_choice){experiment->search_id}, &search, err)) {
        search.answer = experiment->answer;
        shown.experiment = &search;
    }
    struct measure measures[2];
    if (!failed(err) && chart_measures(&shown, 2, 2, measures, err))
        draw_variants(&shown, figure, measures);
    experiment_free(&search);
}

const struct chart chart_trade_off = {
    "trade-off", "two --metric against each other, for the variants or a search's candidates", draw, USES_METRICS};
