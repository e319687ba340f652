/* The chart `occupancy`: how full each node's fullest resource is over time, in each variant's first run. */
#include <math.h>

#include "present/charts/chart.h"
#include "text/doc_reader.h"

enum { PANEL_LIMIT = 4, SHADES = 10 };

typedef VEC(double) time_array;

/* Returns the start of each sample, followed by the end of the last one. */
static time_array sample_times(struct store *store, int64_t run_id, struct scale time, double end)
{
    time_array times = {0};
    EACH_ROW (row, store, "SELECT time_s FROM samples WHERE run_id = ? ORDER BY time_s", "i", run_id)
        if (row_number(row, 0) * time.factor < end * (1 - 1e-9))
            vec_push(&times, row_number(row, 0) * time.factor);
    vec_push(&times, end);
    return times;
}

/* Rounds a percentage up to one of the shades. Returns -1 for a node that is down or absent, and 0 for an empty one. */
static double shade_of(const struct doc *percentage)
{
    return !percentage || percentage->kind != DOC_SCALAR
               ? -1
               : ceil(g_ascii_strtod(percentage->text, NULL) * SHADES / 100) * 100 / SHADES;
}

/* Adds the boxes of one node: those for when it is down if `is_down`, and otherwise those for when it has pods.
 * Consecutive samples of one shade become one box, which keeps the file small. */
static void add_node(struct panel *panel, const time_array *times, const struct doc *percentages, double place,
                     bool is_down)
{
    const struct doc *percentage = doc_first(percentages);
    for (size_t first = 0, last = 0; first + 1 < times->count; first = last) {
        double shade = shade_of(percentage);
        for (; last + 1 < times->count && shade_of(percentage) == shade; last++)
            percentage = percentage ? percentage->next : NULL;
        if (is_down ? shade < 0 : shade > 0)
            PANEL_ROW(panel, times->items[first], times->items[last], place, is_down ? 0 : shade);
    }
}

static void add_run(struct panel *panel, struct store *store, int64_t run_id, struct scale time, struct error *err)
{
    time_array times = sample_times(store, run_id, time, panel->x.max);
    struct arena arena = {0};
    for (int is_down = 0; is_down < 2; is_down++) {
        /* A thin border in the box's own colour hides the gaps between boxes. */
        panel_begin_layer(panel, FORMAT("using 1:3:1:2:($3-0.5):($3+0.5)%s linewidth 0.3 fillstyle solid border",
                                        is_down ? " with boxxyerror linecolor rgb '#E69F00'"
                                                : ":4 with boxxyerror linecolor palette"));
        /* gnuplot warns about a layer without data, so give each layer a box outside the panel. */
        PANEL_ROW(panel, -2, -1, 0, 0);
        double place = panel->y.max - 0.5;
        EACH_ROW (row, store, "SELECT percentages FROM occupancy WHERE run_id = ? ORDER BY rowid", "i", run_id)
            add_node(panel, &times, doc_read_text(row_text(row, 0), (struct where){store_path(store), 0}, &arena, err),
                     place--, is_down);
    }
    arena_free(&arena);
    vec_free(&times);
}

/* The axis has a label for each pool whose nodes are adjacent, where there is room for one. */
static struct axis axis_of_nodes(struct store *store, int64_t run_id, double height_in)
{
    int64_t shown = store_execute(store, "SELECT count(*) FROM occupancy WHERE run_id = ?", "i", run_id),
            all = store_execute(store, "SELECT count(*) FROM nodes WHERE run_id = ?", "i", run_id);
    struct axis axis =
        axis_of_places(shown < all ? FORMAT("%d of %s nodes", (int)shown, humanize_number((double)all).text)
                                   : humanize_count((double)all, "node").text,
                       (size_t)MAX(shown, 1));
    double above = INFINITY;
    EACH_ROW (row, store,
              "SELECT pool, avg(place) AS middle FROM (SELECT pool, row_number() OVER (ORDER BY occupancy.rowid DESC) "
              "- 1 AS place FROM occupancy "
              "JOIN nodes ON nodes.run_id = occupancy.run_id AND name = node WHERE occupancy.run_id = ?) WHERE pool "
              "NOTNULL GROUP BY pool HAVING max(place) - min(place) < count(*) ORDER BY middle DESC",
              "i", run_id) {
        if ((above - row_number(row, 1)) * height_in / (double)shown >= LINE_IN && text_width_in(row_text(row, 0)) < 1)
            axis_add_tic(&axis, above = row_number(row, 1), row_text(row, 0));
    }
    return axis;
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    const struct experiment *experiment = request->experiment;
    if (chart_window_is_empty(experiment)) {
        settled_draw_nodes(request, figure);
        return;
    }
    size_t count = chart_variant_count(request, figure, PANEL_LIMIT);
    struct scale time;
    struct axis x = chart_time_axis(experiment, figure, count, &time), ys[PANEL_LIMIT];
    double height_in = count > 1 ? 1.35 : 2.2, left_in = 0;
    bool any_down = false;
    for (size_t i = 0; i < count; i++) {
        int64_t run_id = experiment->variants.items[i].runs.items[0].id;
        ys[i] = axis_of_nodes(experiment->store, run_id, height_in);
        left_in = MAX(left_in, panel_margin_in(&ys[i], height_in));
        any_down |= store_execute(experiment->store,
                                  "SELECT count(*) FROM occupancy WHERE run_id = ? AND instr(percentages, 'null')", "i",
                                  run_id) > 0;
    }
    struct axis shades = axis_linear("Fullest resource, allocated (%)", (struct extent){0, 100}, 5);
    color_bar_put(figure, &shades, left_in);
    figure_line(figure, "unset grid\nset border 15 front\nset style line 1 linecolor rgb '#E69F00' linewidth 8");
    if (any_down)
        legend_put(figure, &(struct legend_entry){"Down, or not in the cluster", 1, true}, 1, left_in);
    for (size_t i = 0; i < count; i++) {
        const struct stored_variant *variant = &experiment->variants.items[i];
        if (count > 1) {
            const char *name = chart_name_of(figure, variant);
            text_put_wrapped(figure, name, left_in, figure->height_in, figure->width_in - left_in, "left");
            figure->height_in += text_height_in(name, figure->width_in - left_in) - GAP_IN / 2;
        }
        struct panel panel = {figure, .x = x, .y = ys[i], .shares_x = i + 1 < count};
        panel_place(&panel, left_in, height_in);
        add_run(&panel, experiment->store, variant->runs.items[0].id, time, err);
        panel_draw(&panel);
    }
}

const struct chart chart_occupancy = {"occupancy", "how full each node is over time, on the first seed", draw};
