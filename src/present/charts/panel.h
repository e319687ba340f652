/* A panel is one pair of axes at a position on the figure, with the layers of data that are drawn in it. */
#pragma once

#include "present/charts/axis.h"
#include "present/charts/text_layout.h"

struct panel {
    struct figure *figure;
    double left_in, top_in, width_in, height_in;
    struct axis x, y;
    /* Whether the panel below has the same x axis and shows its labels. */
    bool shares_x;
    GString *layers;
};

/* Puts the panel below everything drawn so far, from `left_in` to the right margin. */
void panel_place(struct panel *panel, double left_in, double height_in);

/* Returns the width that a vertical axis needs to its left for its title and labels. */
double panel_margin_in(const struct axis *y, double height_in);

/* Starts a layer of data. `how` is the rest of gnuplot's plot clause, such as "using 1:2 with lines". From the first
 * layer until panel_draw, add nothing to the script except layers and their rows. */
void panel_begin_layer(struct panel *panel, const char *how);

/* Draws the last layer's data a second time, in another style. */
void panel_repeat_layer(struct panel *panel, const char *how);
void panel_add_row(struct panel *panel, const double *values, size_t count);
#define PANEL_ROW(panel, ...) \
    panel_add_row(panel, (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

/* Draws the panel, and makes the figure tall enough for it. */
void panel_draw(struct panel *panel);

/* Maps the axis's values to colours from light to dark, and draws a colour bar below everything drawn so far. */
void color_bar_put(struct figure *figure, const struct axis *axis, double left_in);
