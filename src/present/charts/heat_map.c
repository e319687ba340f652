/* The chart `heat-map`: a metric's mean over the grid of two swept keys. */
#include <math.h>

#include "present/charts/swept_key.h"

struct grid {
    struct swept_key across, down;
    struct measure measure;
    double *means;    /* Row by row. NaN where no run has finished. */
    bool *are_bounds; /* For each mean, whether it is only a lower bound. */
    struct extent extent;
};

static bool fill_grid(const struct chart_request *request, struct grid *grid, struct error *err)
{
    size_t cells = (size_t)grid->across.values->len * grid->down.values->len;
    grid->means = g_new(double, cells);
    grid->are_bounds = g_new0(bool, cells);
    for (size_t i = 0; i < cells; i++)
        grid->means[i] = NAN;
    FOR_EACH (variant, request->experiment->variants) {
        double *mean = &grid->means[swept_place(&grid->down, variant) * grid->across.values->len +
                                    swept_place(&grid->across, variant)];
        if (!isnan(*mean))
            chart_refuse(request, err, "keep one for each cell with --variant, in which * stands for any text",
                         FORMAT("several variants fall in the cell of '%s'", variant->name));
        extent_add(&grid->extent, *mean = measure_of(&grid->measure, variant).mean);
        grid->are_bounds[mean - grid->means] = variant_is_lower_bound(variant, grid->measure.metric);
    }
    return !failed(err);
}

/* Writes each cell's value in it, unless any of them would not fit. */
static void put_values(const struct panel *panel, const struct grid *grid, const struct axis *shades)
{
    size_t columns = grid->across.values->len, rows = grid->down.values->len;
    double cell_width_in = panel->width_in / (double)columns, cell_height_in = panel->height_in / (double)rows;
    for (size_t i = 0; i < rows * columns; i++)
        if (cell_height_in < LINE_IN ||
            (!isnan(grid->means[i]) &&
             text_width_in(mark_lower_bound(grid->are_bounds[i], humanize_number(grid->means[i])).text) >
                 cell_width_in - 0.02))
            return;
    for (size_t i = 0; i < rows * columns; i++) {
        size_t row = i / columns;
        bool is_dark = grid->means[i] > shades->min + 0.58 * (shades->max - shades->min);
        if (!isnan(grid->means[i]))
            text_put(panel->figure, mark_lower_bound(grid->are_bounds[i], humanize_number(grid->means[i])).text,
                     panel->left_in + ((double)(i % columns) + 0.5) * cell_width_in,
                     panel->top_in + panel->height_in - ((double)row + 0.5) * cell_height_in,
                     is_dark ? "center textcolor rgb 'white'" : "center textcolor rgb 'black'");
    }
}

static void draw_grid(struct figure *figure, const struct grid *grid)
{
    size_t columns = grid->across.values->len, rows = grid->down.values->len;
    struct panel panel = {figure, .x = swept_axis(&grid->across), .y = swept_axis(&grid->down)};
    double height_in = CLAMP(0.28 * (double)rows, MIN(text_width_in(grid->down.title.text) + GAP_IN, 1.9), 3.6),
           left_in = panel_margin_in(&panel.y, height_in);
    struct axis shades = axis_linear(grid->measure.title.text, grid->extent, 5);
    color_bar_put(figure, &shades, left_in);
    panel_place(&panel, left_in, height_in);
    put_values(&panel, grid, &shades);
    figure_line(figure, "unset grid");
    panel_begin_layer(
        &panel,
        "using 1:2:(0.5):(0.5):3 with boxxyerror fillcolor palette fillstyle solid border linecolor rgb 'white'");
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            if (!isnan(grid->means[row * columns + column]))
                PANEL_ROW(&panel, (double)column, (double)row, grid->means[row * columns + column]);
    panel_draw(&panel);
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    struct grid grid = {.extent = EXTENT_EMPTY};
    /* Find a key that the user named first, so that the other axis gets one of the remaining keys. */
    bool has_keys = request->y_key && !request->x_key
                        ? swept_key_find(request, request->y_key, NULL, &grid.down, err) &&
                              swept_key_find(request, NULL, grid.down.name, &grid.across, err)
                        : swept_key_find(request, request->x_key, NULL, &grid.across, err) &&
                              swept_key_find(request, request->y_key, grid.across.name, &grid.down, err);
    if (has_keys && chart_measures(request, 1, 1, &grid.measure, err) && fill_grid(request, &grid, err)) {
        chart_note_unserved(request, figure, &grid.measure, 1);
        draw_grid(figure, &grid);
    }
    swept_key_free(&grid.across);
    swept_key_free(&grid.down);
    g_free(grid.means);
    g_free(grid.are_bounds);
}

const struct chart chart_heat_map = {"heat-map", "a --metric over the grid of two swept keys, --x and --y", draw,
                                     USES_METRICS | USES_X | USES_Y};
