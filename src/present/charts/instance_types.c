/* The chart `types`: the cores of each instance type over the window, stacked, in each variant's first run. */
#include "present/charts/chart.h"

#include <math.h>

enum { NAMED_TYPES = 7, BANDS = NAMED_TYPES + 1, STEPS = 240, PANEL_LIMIT = 4, FIRST_STYLE = SERIES_LIMIT + 1 };

/* Dark and light alternate, so that neighbours can be told apart in greyscale. The last is for all other types. */
static const unsigned colours[BANDS] = {0x0072B2, 0xE69F00, 0x009E73, 0xA6D8F4, 0xD55E00, 0xF0E442, 0xCC79A7, 0xBBBBBB};

/* For each step of the window: the mean cores of each band, added to those of the bands below it. */
struct stack {
    double tops[STEPS][BANDS];
};

typedef VEC(char *) type_names;

/* Returns the types that had the most core-hours in all the runs. */
static type_names list_leading_types(const struct experiment *experiment, size_t variants)
{
    g_autoptr(GString) runs = g_string_new("0");
    for (size_t i = 0; i < variants; i++)
        g_string_append_printf(runs, ",%" G_GINT64_FORMAT, experiment->variants.items[i].runs.items->id);
    type_names names = {0};
    EACH_ROW (row, experiment->store,
              FORMAT("SELECT instance_type FROM nodes WHERE run_id IN (%s) AND instance_type NOTNULL GROUP BY 1 "
                     "ORDER BY total(cpu * hours) DESC, total(cpu * (removed_s ISNULL)) DESC, 1",
                     runs->str),
              "")
        if (names.count < NAMED_TYPES)
            vec_push(&names, g_strdup(row_text(row, 0)));
    return names;
}

static void add_node(struct stack *stack, size_t band, double cores, double from, double to)
{
    for (size_t step = (size_t)MAX(from, 0); step < STEPS && (double)step < to; step++)
        for (size_t above = band; above < BANDS; above++)
            stack->tops[step][above] += cores * (MIN(to, (double)step + 1) - MAX(from, (double)step));
}

/* With an empty window the chart shows how the cluster settles, up to a little after its last change. */
static double end_of_chart_s(const struct experiment *experiment, size_t variants)
{
    double end_s = 0;
    for (size_t i = 0; i < variants; i++) {
        const struct stored_run *run = experiment->variants.items[i].runs.items;
        end_s = MAX(end_s, run->metrics.values[METRIC_WINDOW_START] + run->metrics.values[METRIC_WINDOW]);
        EACH_ROW (row, experiment->store,
                  "SELECT max(max(added_s, coalesce(removed_s, 0))) FROM nodes WHERE run_id = ?", "i", run->id)
            end_s = chart_window_is_empty(experiment) ? fmax(end_s, MAX(1.1 * row_number(row, 0), 60)) : end_s;
    }
    return end_s;
}

/* Returns whether some node is in the last band. */
static bool fill_stack(struct store *store, int64_t run_id, const type_names *names, double end_s, struct stack *stack)
{
    bool has_others = false;
    EACH_ROW (row, store,
              "SELECT coalesce(instance_type, ''), cpu, added_s, coalesce(removed_s, 1e18) FROM nodes WHERE run_id = ? "
              "AND added_s NOTNULL",
              "i", run_id) {
        size_t band = 0;
        while (band < names->count && strcmp(names->items[band], row_text(row, 0)) != 0)
            band++;
        has_others |= band == names->count;
        add_node(stack, band < names->count ? band : NAMED_TYPES, row_number(row, 1),
                 row_number(row, 2) / end_s * STEPS, row_number(row, 3) / end_s * STEPS);
    }
    return has_others;
}

static void put_legend(struct figure *figure, const type_names *names, bool has_others, double left_in)
{
    struct legend_entry entries[BANDS];
    for (size_t i = 0; i < names->count + has_others; i++) {
        figure_line(figure, "set style line %zu linecolor rgb '#%06x' pointtype 5 pointsize 0.8", FIRST_STYLE + i,
                    colours[i < names->count ? i : NAMED_TYPES]);
        entries[i] = (struct legend_entry){i < names->count ? names->items[i] : "other types", FIRST_STYLE + (int)i,
                                           .has_mark = true};
    }
    legend_put(figure, entries, names->count + has_others, left_in);
}

/* The highest band is drawn first, and each lower one over it. */
static void add_bands(struct panel *panel, const struct stack *stack, double end)
{
    for (size_t band = BANDS; band--;) {
        panel_begin_layer(
            panel,
            FORMAT("using 1:2 with filledcurves y=0 fillstyle solid noborder linecolor rgb '#%06x'", colours[band]));
        for (size_t step = 0; step < STEPS; step++) {
            PANEL_ROW(panel, end * (double)step / STEPS, stack->tops[step][band]);
            PANEL_ROW(panel, end * (double)(step + 1) / STEPS, stack->tops[step][band]);
        }
    }
}

static void draw_stacks(const struct chart_request *request, struct figure *figure, size_t variants,
                        const type_names *names)
{
    const struct experiment *experiment = request->experiment;
    struct stack *stacks = g_new0(struct stack, variants);
    struct extent cores = EXTENT_FROM_ZERO;
    double end_s = end_of_chart_s(experiment, variants), height_in = variants > 2 ? 1.1 : 1.6;
    bool has_others = false;
    for (size_t i = 0; i < variants; i++) {
        has_others |=
            fill_stack(experiment->store, experiment->variants.items[i].runs.items->id, names, end_s, &stacks[i]);
        for (size_t step = 0; step < STEPS; step++)
            extent_add(&cores, stacks[i].tops[step][NAMED_TYPES]);
    }
    struct scale time;
    struct axis x = chart_time_axis_to(figure, end_s, &time), y = axis_linear("Allocatable cores", cores, 4);
    double left_in = panel_margin_in(&y, height_in);
    put_legend(figure, names, has_others, left_in);
    for (size_t i = 0; i < variants; i++) {
        struct panel panel = {figure, .x = x, .y = y, .shares_x = i + 1 < variants};
        if (variants > 1) {
            text_put(figure, chart_name_of(figure, &experiment->variants.items[i]), left_in,
                     figure->height_in + LINE_IN / 2 + GAP_IN, "left");
            figure->height_in += LINE_IN + GAP_IN;
        }
        panel_place(&panel, left_in, height_in);
        add_bands(&panel, &stacks[i], end_s * time.factor);
        panel_draw(&panel);
    }
    g_free(stacks);
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    size_t variants = chart_variant_count(request, figure, PANEL_LIMIT);
    type_names names = list_leading_types(request->experiment, variants);
    if (names.count)
        draw_stacks(request, figure, variants, &names);
    else
        chart_refuse(request, err,
                     "give the pools an instanceType, or the nodes the label node.kubernetes.io/instance-type",
                     "no node has an instance type");
    FOR_EACH (name, names)
        g_free(*name);
    vec_free(&names);
}

const struct chart chart_types = {"types", "the cores of each instance type over time, on the first seed", draw};
