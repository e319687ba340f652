/* Lays out text and legends on a figure. podsim does this itself, because gnuplot does not wrap text, and measures
 * it differently in each format. */
#pragma once

#include "present/figure.h"

#define LINE_IN (1.25 * FIGURE_FONT_PT / 72)
#define GAP_IN 0.05

/* Estimates the width of the text. The estimate is never much too small. */
double text_width_in(const char *text);

/* Breaks the text into lines, after spaces or punctuation where it can. Free the result with g_strfreev. */
char **text_wrap(const char *text, double width_in);
double text_height_in(const char *text, double width_in);

/* Draws one line of text, centred vertically on `y_in`. `style` holds gnuplot's options, such as "right" or "center
 * rotate by 90". */
void text_put(struct figure *figure, const char *text, double x_in, double y_in, const char *style);

/* Draws the text wrapped to `width_in`, from `top_in` downwards. */
void text_put_wrapped(struct figure *figure, const char *text, double x_in, double top_in, double width_in,
                      const char *style);

struct legend_entry {
    const char *name;
    int style;
    bool has_line, has_mark;
};

/* Draws a legend below everything drawn so far, in as many columns as fit. */
void legend_put(struct figure *figure, const struct legend_entry *entries, size_t count, double left_in);
