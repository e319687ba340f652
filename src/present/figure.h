/* A figure is a gnuplot script with its data inline. This builds the script and runs gnuplot on it. Names that end
 * in _in are lengths in inches. */
#pragma once

#include "base/error.h"
#include "base/warnings.h"

enum figure_format { FIGURE_PDF, FIGURE_SVG, FIGURE_PNG, FIGURE_TEX };

enum figure_width { WIDTH_ONE_COLUMN, WIDTH_TWO_COLUMNS };

struct figure {
    enum figure_format format;
    double width_in, height_in; /* The height grows as a chart is drawn from the top down. */
    int data_blocks;
    GString *script;
    GPtrArray *strings;
    struct warnings warnings; /* These say what the figure leaves out. */
};

void figure_init(struct figure *figure, enum figure_format format, enum figure_width width);
void figure_free(struct figure *figure);
bool figure_is_wide(const struct figure *figure);

/* Adds a line to the script. In it, X() and Y() convert inches from the top left corner to screen coordinates. Any
 * text that is not podsim's own must first go through figure_text. */
void figure_line(struct figure *figure, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns a quoted gnuplot string that a label displays as `text`. The figure owns the string. */
const char *figure_text(struct figure *figure, const char *text);

/* Writes the figure to `path`. With `keeps_script` it also writes the script, to the same path with .gp appended. */
bool figure_save(const struct figure *figure, const char *path, bool keeps_script, struct error *err);

/* Renders an SVG or PNG figure as a data: URI, which the caller frees. Returns NULL on an error. */
char *figure_as_data_uri(const struct figure *figure, struct error *err);

enum { FIGURE_FONT_PT = 8 };
