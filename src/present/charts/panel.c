/* Writes the gnuplot commands for a panel's data, axes and labels. */
#include "present/charts/panel.h"

#include <math.h>

#include "base/error.h"

#define TIC_IN 0.035

void panel_place(struct panel *panel, double left_in, double height_in)
{
    /* Half of the last label sticks out beyond the panel. */
    double right_in = GAP_IN + (panel->x.tics.count ? text_width_in(vec_last(&panel->x.tics).label.text) / 2 : 0);
    panel->left_in = left_in;
    panel->top_in = panel->figure->height_in + GAP_IN;
    panel->width_in = panel->figure->width_in - left_in - MIN(right_in, 0.35);
    panel->height_in = height_in;
}

double panel_margin_in(const struct axis *y, double height_in)
{
    return text_height_in(y->title.text, height_in) + axis_widest_label_in(y) + 2 * GAP_IN + TIC_IN;
}

void panel_repeat_layer(struct panel *panel, const char *how)
{
    panel->layers = panel->layers ? g_string_append(panel->layers, ", \\\n    ") : g_string_new(NULL);
    g_string_append_printf(panel->layers, "$data%d %s", panel->figure->data_blocks, how);
}

void panel_begin_layer(struct panel *panel, const char *how)
{
    figure_line(panel->figure, "%s$data%d << END", panel->layers ? "END\n" : "", ++panel->figure->data_blocks);
    panel_repeat_layer(panel, how);
}

void panel_add_row(struct panel *panel, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(panel->figure->script, "%s%c", isnan(values[i]) ? "NaN" : FORMAT("%.8g", values[i]),
                               i + 1 < count ? ' ' : '\n');
}

static double share_along(const struct axis *axis, double value)
{
    return axis->is_logarithmic ? log(value / axis->min) / log(axis->max / axis->min)
                                : (value - axis->min) / (axis->max - axis->min);
}

/* gnuplot draws numeric labels itself, so that they follow the range if someone edits the script. podsim places all
 * other labels, because gnuplot would read them as format strings. */
static bool is_number(const struct tic *tic)
{
    return !tic->label.text[strspn(tic->label.text, "0123456789.,+-e")];
}

static void set_axis(struct figure *figure, char name, const struct axis *axis, bool has_labels)
{
    g_autoptr(GString) tics = g_string_new(NULL);
    FOR_EACH (tic, axis->tics)
        g_string_append_printf(tics, "%s'%s' %.10g", tics->len ? ", " : "",
                               has_labels && is_number(tic) ? tic->label.text : "", tic->value);
    figure_line(figure, "%s logscale %c\nset %crange [%.10g:%.10g]", axis->is_logarithmic ? "set" : "unset", name, name,
                axis->min, axis->max);
    if (tics->len)
        figure_line(figure, "set %ctics nomirror out scale 0.5 textcolor rgb 'black' offset %s (%s)", name,
                    name == 'y'                    ? "0.5, 0"
                    : figure->format == FIGURE_SVG ? "0, 0.6"
                                                   : "0, 0.35",
                    tics->str);
    else
        figure_line(figure, "unset %ctics", name);
}

/* Returns the axis without the labels that would touch the previous label. */
static struct axis thinned(struct axis x, double width_in)
{
    double free_from_in = -INFINITY;
    FOR_EACH (tic, x.tics) {
        double x_in = width_in * share_along(&x, tic->value), half_in = text_width_in(tic->label.text) / 2;
        if (half_in == 0 || x_in - half_in < free_from_in)
            *tic->label.text = '\0';
        else
            free_from_in = x_in + half_in + GAP_IN / 2;
    }
    return x;
}

/* Draws the title and labels of a horizontal axis, and returns their height. Numeric labels are left to gnuplot
 * unless `sets_numbers` is true. */
static double label_x_axis(struct figure *figure, const struct axis *x, double left_in, double width_in, double top_in,
                           bool sets_numbers)
{
    double title_in = MIN(2 * MIN(left_in + width_in / 2, figure->width_in - left_in - width_in / 2), width_in + 0.2);
    FOR_EACH (tic, x->tics)
        if (sets_numbers || !is_number(tic))
            text_put(figure, tic->label.text, left_in + width_in * share_along(x, tic->value),
                     top_in + TIC_IN + LINE_IN / 2, "center");
    text_put_wrapped(figure, x->title.text, left_in + width_in / 2, top_in + TIC_IN + LINE_IN, title_in, "center");
    return TIC_IN + LINE_IN + text_height_in(x->title.text, title_in);
}

static void label_y_axis(const struct panel *panel)
{
    FOR_EACH (tic, panel->y.tics)
        if (!is_number(tic))
            text_put(panel->figure, tic->label.text, panel->left_in - TIC_IN - GAP_IN / 2,
                     panel->top_in + panel->height_in * (1 - share_along(&panel->y, tic->value)), "right");
    g_auto(GStrv) lines = text_wrap(panel->y.title.text, panel->height_in);
    for (int line = 0; lines[line]; line++)
        text_put(panel->figure, lines[line], (line + 0.5) * LINE_IN + 0.01, panel->top_in + panel->height_in / 2,
                 "center rotate by 90");
}

void panel_draw(struct panel *panel)
{
    struct figure *figure = panel->figure;
    double bottom_in = panel->top_in + panel->height_in;
    if (panel->layers)
        figure_line(figure, "END");
    figure_line(figure,
                "set lmargin at screen X(%g)\nset rmargin at screen X(%g)\nset tmargin at screen Y(%g)\nset bmargin at "
                "screen Y(%g)",
                panel->left_in, panel->left_in + panel->width_in, panel->top_in, bottom_in);
    struct axis x = thinned(panel->x, panel->width_in);
    set_axis(figure, 'x', &x, !panel->shares_x);
    set_axis(figure, 'y', &panel->y, true);
    label_y_axis(panel);
    bottom_in += panel->shares_x ? GAP_IN : label_x_axis(figure, &x, panel->left_in, panel->width_in, bottom_in, false);
    figure_line(figure, "plot %s\nunset label\nunset arrow\nunset object", panel->layers ? panel->layers->str : "NaN");
    figure->height_in = MAX(figure->height_in, bottom_in + GAP_IN / 2);
    if (panel->layers)
        g_string_free(g_steal_pointer(&panel->layers), true);
}

void color_bar_put(struct figure *figure, const struct axis *axis, double left_in)
{
    enum { STEPS = 50 };
    double width_in = MIN(figure->width_in - left_in - 0.25, 2.6), top_in = figure->height_in + GAP_IN,
           bottom_in = top_in + 0.08;
    /* The lightness falls evenly, so that the order is still visible in greyscale. */
    figure_line(figure,
                "set palette defined (0 '#f4f9fd', 1 '#b7d4ea', 2 '#5fa5d4', 3 '#1d6cb1', 4 '#08306b')\nset cbrange "
                "[%.10g:%.10g]\nunset colorbox",
                axis->min, axis->max);
    /* Each rectangle extends to the end of the bar, under the next one, so that no gaps show. */
    for (int step = 0; step < STEPS; step++)
        figure_line(figure,
                    "set object rectangle from screen X(%g), Y(%g) to screen X(%g), Y(%g) front fillcolor palette "
                    "fraction %g fillstyle solid noborder",
                    left_in + width_in * step / STEPS, top_in, left_in + width_in, bottom_in, (step + 0.5) / STEPS);
    struct axis shown = thinned(*axis, width_in);
    figure->height_in =
        bottom_in + label_x_axis(figure, &shown, left_in, width_in, bottom_in - TIC_IN / 2, true) + GAP_IN;
}
