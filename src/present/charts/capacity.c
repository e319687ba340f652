/* The chart `capacity`. For `size` and `headroom` it draws each required metric against the size or the load. For
 * `fit` and `survive` it draws bars. */
#include <math.h>
#include <stdlib.h>

#include "present/capacity/answers.h"
#include "present/charts/chart.h"
#include "present/charts/panel.h"
#include "present/charts/text_layout.h"
#include "study/requirement.h"

enum { PANEL_LIMIT = 4, BAR_LIMIT = 40, STYLE_MET = 1, STYLE_UNMET = 7 };

#define GUIDE "nohead front linecolor rgb '#555555' linewidth 1.2 dashtype "

/* What one panel plots: the paths of a value and its interval in the JSON of each trial, or of each step of growth. */
struct series {
    const char *path, *low_path, *high_path;
    struct short_text title;
    double factor, target;
};

struct plot_points {
    VEC(const struct doc *) items;
};

static double x_of(const struct doc *answer, const struct doc *point)
{
    return doc_first(doc_get(answer, "growth")) ? doc_number_at(point, "load") : answer_place_of(answer, point);
}

static int compare_points(const void *a, const void *b, void *answer)
{
    return COMPARE(x_of(answer, *(const struct doc *const *)a), x_of(answer, *(const struct doc *const *)b));
}

static double value_of(const struct doc *point, const struct series *series, const char *path)
{
    return series->factor * doc_number_at(point, path ? path : series->path);
}

/* Whether the trial ran on all the seeds. One that stopped early is drawn without an interval. */
static bool has_all_seeds(const struct doc *answer, const struct doc *point)
{
    return (double)doc_count(doc_get(point, "run_ids")) == doc_number_at(answer, "seeds");
}

/* Far from the answer, waits can be thousands of times the target. The axis is then logarithmic, so that the target
 * stays visible. */
static struct axis y_axis(const struct doc *answer, const struct plot_points *points, const struct series *series)
{
    struct extent extent = EXTENT_FROM_ZERO;
    extent_add(&extent, series->target);
    FOR_EACH (point, points->items) {
        extent_add(&extent, value_of(*point, series, NULL));
        extent_add(&extent, has_all_seeds(answer, *point) ? value_of(*point, series, series->high_path) : NAN);
    }
    if (series->target > 0 && extent.max > 20 * series->target)
        return axis_logarithmic(series->title.text, (struct extent){series->target / 10, extent.max}, 5);
    return axis_linear(series->title.text, extent, 4);
}

static void draw_points(struct panel *panel, const struct doc *answer, const struct plot_points *points,
                        const struct series *series)
{
    bool is_mix =
        doc_text_is(answer, "question", "size") && !answer_is_by_nodes(answer) && !doc_first(doc_get(answer, "growth"));
    if (!isnan(series->target))
        figure_line(panel->figure, "set arrow from graph 0, first %.10g to graph 1, first %.10g " GUIDE "(5,2)",
                    series->target, series->target);
    FOR_EACH (point, points->items)
        if (doc_text_is(answer, "variant", doc_text_at(*point, "variant")) && doc_text_is(*point, "met", "true"))
            figure_line(panel->figure, "set arrow from first %.10g, graph 0 to first %.10g, graph 1 " GUIDE "(1,2)",
                        x_of(answer, *point), x_of(answer, *point));
    panel_begin_layer(panel, "using 1:2 with lines linecolor rgb '#aaaaaa' linewidth 1.3");
    FOR_EACH (point, points->items)
        PANEL_ROW(panel, x_of(answer, *point), is_mix ? NAN : MAX(panel->y.min, value_of(*point, series, NULL)));
    for (int is_met = 0; is_met <= 1; is_met++) {
        panel_begin_layer(panel, FORMAT("using 1:2:3:4 with yerrorbars linestyle %d dashtype solid linewidth 1.3",
                                        is_met ? STYLE_MET : STYLE_UNMET));
        PANEL_ROW(panel, panel->x.min, NAN, NAN, NAN);
        FOR_EACH (point, points->items) {
            double mean = MAX(panel->y.min, value_of(*point, series, NULL));
            bool has_interval = has_all_seeds(answer, *point);
            if (!doc_text_is(*point, "met", "false") == is_met)
                PANEL_ROW(panel, x_of(answer, *point), mean,
                          has_interval ? fmax(fmin(value_of(*point, series, series->low_path), mean), panel->y.min)
                                       : mean,
                          has_interval ? fmax(value_of(*point, series, series->high_path), mean) : mean);
        }
    }
}

static size_t plan_series(const struct experiment *experiment, struct arena *arena, struct series *series)
{
    const struct doc *answer = experiment->answer;
    size_t count = 0;
    if (doc_first(doc_get(answer, "growth"))) {
        series[count++] = (struct series){"nodes", .title = short_text_format("Nodes"), 1, NAN};
        if (doc_get(answer, "cost_per_month"))
            series[count++] =
                (struct series){"cost_per_month", .title = short_text_format("Monthly cost (price units)"), 1, NAN};
        return count;
    }
    requirement_list requirements = requirements_of(arena, experiment);
    for (; count < MIN(requirements.count, PANEL_LIMIT - 1); count++) {
        const struct metric_info *info = metric_info(requirements.items[count].metric);
        struct scale scale = scale_for(info->unit, requirements.items[count].bound);
        series[count] = (struct series){arena_format(arena, "metrics.%s.mean", info->name),
                                        arena_format(arena, "metrics.%s.low", info->name),
                                        arena_format(arena, "metrics.%s.high", info->name),
                                        humanize_heading(requirements.items[count].metric, scale),
                                        scale.factor,
                                        scale.factor * requirements.items[count].bound};
    }
    if (doc_get(answer, "survive"))
        series[count++] = (struct series){"pods_short", .title = short_text_format("Pods short after a loss"), 1, NAN};
    return count;
}

static void draw_search(const struct experiment *experiment, struct figure *figure)
{
    const struct doc *answer = experiment->answer;
    bool has_growth = doc_first(doc_get(answer, "growth")),
         by_load = has_growth || !doc_text_is(answer, "question", "size");
    struct plot_points points = {0};
    struct extent across = EXTENT_EMPTY;
    DOC_EACH (point, doc_get(answer, has_growth ? "growth" : "probes")) {
        vec_push(&points.items, point);
        extent_add(&across, x_of(answer, point));
    }
    if (!points.items.count)
        return;
    g_qsort_with_data(points.items.items, (int)points.items.count, sizeof(const struct doc *), compare_points,
                      (void *)answer);
    const struct doc *pools = doc_get(points.items.items[0], "pools");
    bool by_nodes = !by_load && answer_is_by_nodes(answer);
    double margin = (across.max - across.min) / 50, tics = figure->width_in * 1.6;
    struct axis x = axis_linear(by_load    ? "Load (times today's)"
                                : by_nodes ? FORMAT("Nodes of %s", pools->first->key)
                                : doc_get(points.items.items[0], "pools_cost_per_hour")
                                    ? "Monthly cost of the sized pools (price units)"
                                    : "Nodes of the sized pools",
                                (struct extent){MAX(across.min - margin, 0), across.max + margin},
                                by_nodes ? MIN(tics, across.max - across.min + margin) : tics);
    struct arena arena = {0};
    struct series series[PANEL_LIMIT];
    struct axis ys[PANEL_LIMIT];
    size_t count = plan_series(experiment, &arena, series);
    double left_in = 0, height_in = count > 1 ? 1.3 : figure_is_wide(figure) ? 2.1 : 1.7;
    for (size_t i = 0; i < count; i++) {
        ys[i] = y_axis(answer, &points, &series[i]);
        left_in = MAX(left_in, panel_margin_in(&ys[i], height_in));
    }
    if (!has_growth)
        legend_put(figure,
                   (struct legend_entry[]){{"Meets all targets", STYLE_MET, false, true},
                                           {"Does not", STYLE_UNMET, false, true}},
                   2, left_in);
    for (size_t i = 0; i < count; i++) {
        figure->height_in += GAP_IN;
        struct panel panel = {figure, .x = x, .y = ys[i], .shares_x = i + 1 < count};
        panel_place(&panel, left_in, height_in);
        draw_points(&panel, answer, &points, &series[i]);
        panel_draw(&panel);
    }
    vec_free(&points.items);
    arena_free(&arena);
}

/* Draws a bar for each loss or each node. If some workload never recovers from a loss, its bar reaches the edge of
 * the panel. */
static void draw_bars(const struct doc *answer, struct figure *figure, bool are_losses)
{
    const struct doc *rows = doc_get(answer, are_losses ? "losses" : "nodes");
    const char *name_key = are_losses ? "loss" : "name", *value_key = are_losses ? "time_to_recover_max_s" : "fits";
    size_t count = MIN(doc_count(rows), BAR_LIMIT), index = 0;
    double deadline = doc_number_at(answer, "survive.recover_within_s"), names_in = 0, row_in = LINE_IN + GAP_IN / 2;
    struct extent extent = {0, are_losses ? fmax(1.2 * deadline, 60) : 1};
    DOC_EACH (row, rows) {
        extent_add(&extent, doc_number_at(row, value_key));
        names_in = MAX(names_in, MIN(text_width_in(doc_text_at(row, name_key)), figure->width_in / 2));
    }
    if (doc_count(rows) > count)
        warnings_add(&figure->warnings, "the chart shows the first %zu of %zu", count, doc_count(rows));
    struct scale scale = are_losses ? scale_for(UNIT_SECONDS, extent.max) : (struct scale){1};
    struct panel panel = {figure,
                          .x = axis_linear(are_losses ? FORMAT("Time until every workload is back (%s)", scale.symbol)
                                                      : "More pods that fit",
                                           (struct extent){0, extent.max * scale.factor},
                                           MIN(figure->width_in * 1.4, extent.max)),
                          .y = axis_of_places("", count)};
    DOC_EACH (row, rows)
        row_in = MAX(row_in, text_height_in(doc_text_at(row, name_key), names_in));
    panel_place(&panel, names_in + 2 * GAP_IN, (double)count * row_in);
    if (are_losses && !isnan(deadline))
        figure_line(figure, "set arrow from first %.10g, graph 0 to first %.10g, graph 1 " GUIDE "(5,2)",
                    deadline * scale.factor, deadline * scale.factor);
    VEC(double) values = {0};
    for (const struct doc *row = doc_first(rows); index < count; row = row->next, index++) {
        bool is_endless = loss_is_endless(row);
        double middle_in = panel.top_in + ((double)index + 0.5) * row_in;
        text_put_wrapped(figure, doc_text_at(row, name_key), names_in + GAP_IN,
                         middle_in - text_height_in(doc_text_at(row, name_key), names_in) / 2, names_in, "right");
        if (is_endless)
            text_put(figure, doc_first(doc_get(row, "short")) ? "never: too few nodes" : "never: some are stuck",
                     panel.left_in + GAP_IN, middle_in, "left");
        vec_push(&values, is_endless ? INFINITY : scale.factor * doc_number_at(row, value_key));
    }
    panel_begin_layer(&panel, "using 1:2:(0):1:3:4:5 with boxxyerror fillstyle solid noborder linecolor rgb variable");
    for (size_t i = 0; i < values.count; i++) {
        double place = (double)(count - 1 - i);
        PANEL_ROW(&panel, MIN(values.items[i], panel.x.max), place, place - 0.42, place + 0.42,
                  isinf(values.items[i]) || values.items[i] > deadline * scale.factor ? 0xf3c77a : 0x7cc3ec);
    }
    panel_draw(&panel);
    vec_free(&values);
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    const struct doc *answer = request->experiment->answer;
    bool are_losses = doc_text_is(answer, "question", "survive");
    bool has_size = !doc_first(doc_get(answer, "growth"));
    DOC_EACH (step, doc_get(answer, "growth"))
        has_size |= doc_get(step, "nodes") != NULL;
    if (!has_size)
        chart_refuse(request, err, "size for one load, to see its probes", "no size was found at any of the loads");
    else if (doc_first(doc_get(answer, "probes")))
        draw_search(request->experiment, figure);
    else if (doc_first(doc_get(answer, are_losses ? "losses" : "nodes")) && !doc_get(answer, "eligible_nodes"))
        draw_bars(answer, figure, are_losses);
    else
        chart_refuse(request, err, "ask 'podsim capacity' first, or choose its experiment with --experiment",
                     doc_get(answer, "question") ? "the answer has nothing to draw"
                                                 : "this chart needs the answer to a capacity question");
}

const struct chart chart_capacity = {
    "capacity", "the answer of 'podsim capacity': targets against size or load, fits, or losses", draw};
