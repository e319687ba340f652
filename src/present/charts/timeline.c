/* The charts `timeline` and `cost`: the cluster's state over the window, in each variant's first run. */
#include "present/charts/chart.h"

#include <math.h>

enum { PANELS = 3 };

struct series {
    const char *name, *column;
    int64_t run_id;
};

struct panel_spec {
    const char *title;
    double factor;
    struct series series[SERIES_LIMIT];
    size_t count;
};

static void add_series(struct panel_spec *spec, const char *name, const char *column, const struct stored_run *run)
{
    spec->series[spec->count++] = (struct series){name, column, run->id};
}

/* For a single variant, each panel shows several columns of the samples. */
static void plan_one(const struct stored_run *run, struct panel_spec *specs)
{
    const double *values = run->metrics.values;
    specs[0] = (struct panel_spec){"Allocated (%)", 100};
    add_series(&specs[0], "CPU", "cpu_allocation", run);
    add_series(&specs[0], "Memory", "memory_allocation", run);
    if (values[METRIC_GPU_ALLOCATION_PEAK] > 0)
        add_series(&specs[0], "GPU", "gpu_allocation", run);
    if (values[METRIC_CPU_USAGE] >= 0)
        add_series(&specs[0], "CPU really used", "cpu_usage", run);
    specs[1] = (struct panel_spec){"Pods", 1};
    add_series(&specs[1], "Running", "pods_running", run);
    add_series(&specs[1], "Pending", "pods_pending", run);
    specs[2] = (struct panel_spec){"Nodes", 1};
    add_series(&specs[2], "Used", "nodes_used", run);
    /* In a nearly empty cluster, a line for all nodes would flatten the line for the used ones. */
    if (values[METRIC_NODES_MEAN] < 4 * values[METRIC_NODES_USED_PEAK])
        add_series(&specs[2], "Up", "nodes_up", run);
}

/* For several variants, each panel shows one column of the samples, with a line for each variant. */
static void plan_many(const struct experiment *experiment, size_t count, struct panel_spec *specs)
{
    static const char *const titles[] = {"CPU allocated (%)", "Memory allocated (%)", "GPU allocated (%)"};
    static const char *const columns[] = {"cpu_allocation", "memory_allocation", "gpu_allocation"};
    const double *peaks = experiment->variants.items[0].runs.items[0].metrics.values + METRIC_CPU_ALLOCATION_PEAK;
    size_t fullest = peaks[GPU] > MAX(peaks[CPU], peaks[MEMORY]) ? GPU : peaks[MEMORY] > peaks[CPU] ? MEMORY : CPU;
    specs[0] = (struct panel_spec){titles[fullest], 100};
    specs[1] = (struct panel_spec){"Pods pending", 1};
    specs[2] = (struct panel_spec){"Nodes used", 1};
    for (size_t i = 0; i < count; i++)
        for (size_t panel = 0; panel < PANELS; panel++)
            add_series(&specs[panel], NULL, NAMES(columns[fullest], "pods_pending", "nodes_used")[panel],
                       experiment->variants.items[i].runs.items);
}

/* A sample is a mean over a period, so it is drawn at the middle of that period. */
static sqlite3_stmt *query_series(struct store *store, const struct series *series, double end_s)
{
    return store_query(store,
                       FORMAT("SELECT time_s + duration_s / 2, %s FROM samples WHERE run_id = ? AND time_s "
                              "< ? - 1e-6 ORDER BY time_s",
                              series->column),
                       "id", series->run_id, end_s);
}

static struct axis axis_of(struct store *store, const struct panel_spec *spec, double end_s)
{
    struct extent extent = EXTENT_FROM_ZERO;
    for (size_t i = 0; i < spec->count; i++)
        for (sqlite3_stmt *row = query_series(store, &spec->series[i], end_s); store_next(store, row);)
            extent_add(&extent, spec->factor * row_number(row, 1));
    return axis_linear(spec->title, extent, 4);
}

static void add_line(struct panel *panel, struct store *store, const struct panel_spec *spec, size_t index,
                     struct scale time)
{
    double last = 0;
    size_t count = 0;
    panel_begin_layer(panel, FORMAT("using 1:2 with lines linestyle %zu", index + 1));
    for (sqlite3_stmt *row = query_series(store, &spec->series[index], panel->x.max / time.factor);
         store_next(store, row);) {
        last = spec->factor * row_number(row, 1);
        if (!count++)
            PANEL_ROW(panel, 0, last);
        PANEL_ROW(panel, time.factor * row_number(row, 0), last);
    }
    /* A window may be so short that it has one sample. */
    if (count == 1)
        PANEL_ROW(panel, panel->x.max, last);
}

static void put_panel_legend(struct figure *figure, const struct panel_spec *spec, const struct stored_run *run,
                             double left_in)
{
    struct legend_entry entries[SERIES_LIMIT] = {0};
    for (size_t i = 0; i < spec->count; i++)
        entries[i] = (struct legend_entry){spec->series[i].name, (int)i + 1, true};
    struct short_text of_all = short_text_format("Used, of %s", humanize_metric(&run->metrics, METRIC_NODES_MEAN).text);
    entries[0].name = spec->count == 1 ? of_all.text : entries[0].name;
    legend_put(figure, entries, spec->count, left_in);
    figure->height_in -= GAP_IN;
}

static void draw_panels(const struct chart_request *request, struct figure *figure, size_t count,
                        const struct panel_spec *specs, size_t panels)
{
    const struct experiment *experiment = request->experiment;
    const struct stored_run *first = experiment->variants.items[0].runs.items;

    struct scale time;
    struct axis x = chart_time_axis(experiment, figure, count, &time), ys[PANELS];
    double left_in = 0, height_in = figure_is_wide(figure) ? 1.05 : 0.85;
    for (size_t i = 0; i < panels; i++) {
        ys[i] = axis_of(experiment->store, &specs[i], x.max / time.factor);
        left_in = MAX(left_in, panel_margin_in(&ys[i], height_in));
    }
    if (!experiment->is_fill)
        chart_list_unserved(request, figure, "Pods left unserved");
    if (count > 1)
        chart_put_variants(request, figure, count, false, left_in);
    for (size_t i = 0; i < panels; i++) {
        struct panel panel = {figure, .x = x, .y = ys[i], .shares_x = i + 1 < panels};
        if (count == 1 && specs[i].series[0].name)
            put_panel_legend(figure, &specs[i], first, left_in);
        panel_place(&panel, left_in, height_in);
        for (size_t series = 0; series < specs[i].count; series++)
            add_line(&panel, experiment->store, &specs[i], series, time);
        panel_draw(&panel);
        figure->height_in += !specs[i].series[0].name && panel.shares_x ? GAP_IN : 0;
    }
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    if (chart_window_is_empty(request->experiment)) {
        settled_draw_bars(request,
                          (const enum metric[]){METRIC_CPU_ALLOCATION, METRIC_MEMORY_ALLOCATION, METRIC_GPU_ALLOCATION,
                                                METRIC_NODES_USED_MEAN, METRIC_PODS_RUNNING_FINAL,
                                                METRIC_PODS_PENDING_FINAL, METRIC_NONE},
                          figure, err);
        return;
    }
    size_t count = chart_variant_count(request, figure, SERIES_LIMIT);
    struct panel_spec specs[PANELS];
    if (count == 1)
        plan_one(request->experiment->variants.items[0].runs.items, specs);
    else
        plan_many(request->experiment, count, specs);
    draw_panels(request, figure, count, specs, PANELS);
}

static void draw_cost(const struct chart_request *request, struct figure *figure, struct error *err)
{
    if (chart_window_is_empty(request->experiment)) {
        settled_draw_bars(
            request,
            (const enum metric[]){METRIC_COST_PER_MONTH, METRIC_NODES_MEAN, METRIC_PODS_PENDING_FINAL, METRIC_NONE},
            figure, err);
        return;
    }
    size_t count = chart_variant_count(request, figure, SERIES_LIMIT);
    struct panel_spec specs[PANELS] = {{"Nodes paid for", 1}, {"Pods pending", 1}, {"Cost per hour (price units)", 1}};
    for (size_t i = 0; i < count; i++)
        for (size_t panel = 0; panel < PANELS; panel++)
            add_series(&specs[panel], NULL, NAMES("nodes", "pods_pending", "cost_per_hour")[panel],
                       request->experiment->variants.items[i].runs.items);
    draw_panels(request, figure, count, specs,
                isnan(largest_mean(request->experiment, METRIC_COST)) ? PANELS - 1 : PANELS);
}

const struct chart chart_cost = {"cost", "nodes, pending pods and cost over time, on the first seed", draw_cost};
const struct chart chart_timeline = {"timeline", "allocation, pods and nodes over time, on the first seed", draw};
