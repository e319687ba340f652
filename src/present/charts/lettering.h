/* Text on a figure. podsim places it itself, since gnuplot neither wraps it nor measures it alike in every format. */
#pragma once

#include "present/figure.h"

#define LINE_IN (1.25 * FIGURE_FONT_PT / 72)
#define GAP_IN 0.05

/* Roughly, and never much too little. */
double text_width_in(const char *text);

/* Breaks the text into lines, after spaces and punctuation where it can. Free it with g_strfreev. */
char **text_wrap(const char *text, double width_in);
double text_height_in(const char *text, double width_in);

/* One line, centred in height on `down_in`. `style` is gnuplot's, such as "right" or "center rotate by 90". */
void text_put(struct figure *figure, const char *text, double across_in, double down_in, const char *style);

/* Wrapped lines from `top_in` down. */
void text_put_wrapped(struct figure *figure, const char *text, double across_in, double top_in, double width_in,
                      const char *style);

struct legend_entry {
    const char *name;
    int style;
    bool has_line, has_mark;
};

/* Adds the entries, in as many columns as fit, at the bottom of what is drawn so far. */
void legend_put(struct figure *figure, const struct legend_entry *entries, size_t count, double left_in);
