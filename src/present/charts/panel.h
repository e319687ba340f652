/* One pair of axes at a place on the figure, and the layers of data inside it. */
#pragma once

#include "present/charts/axis.h"
#include "present/charts/lettering.h"

struct panel {
    struct figure *figure;
    double left_in, top_in, width_in, height_in;
    struct axis x, y;
    bool shares_x; /* With the panel below, which shows the labels. */
    GString *layers;
};

/* Puts the panel below what is drawn so far, from `left_in` to the right margin. */
void panel_place(struct panel *panel, double left_in, double height_in);

/* The room that a vertical axis needs on its left. */
double panel_margin_in(const struct axis *y, double height_in);

/* `how` is the rest of gnuplot's plot clause, such as "using 1:2 with lines". From the first layer until panel_draw,
 * the script takes only rows. */
void panel_begin_layer(struct panel *panel, const char *how);
/* Draws the last layer's data once more, in another way. */
void panel_repeat_layer(struct panel *panel, const char *how);
void panel_add_row(struct panel *panel, const double *values, size_t count);
#define PANEL_ROW(panel, ...) \
    panel_add_row(panel, (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

/* Draws it, and makes the figure tall enough. */
void panel_draw(struct panel *panel);

/* Colours values from light to dark, with a key at the bottom of what is drawn so far. */
void shades_put(struct figure *figure, const struct axis *axis, double left_in);
