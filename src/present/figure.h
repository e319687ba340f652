/* A gnuplot script with its data inside, and the running of it. */
#pragma once

#include "base/error.h"

enum figure_format { FIGURE_PDF, FIGURE_SVG, FIGURE_PNG, FIGURE_TEX };

enum figure_width { WIDTH_ONE_COLUMN, WIDTH_TWO_COLUMNS };

struct figure {
    enum figure_format format;
    double width_in, height_in; /* A chart sets the height. */
    GString *script;
    GPtrArray *strings;
};

void figure_init(struct figure *figure, enum figure_format format, enum figure_width width);
void figure_free(struct figure *figure);

/* Adds a line to the script. Text from anywhere else must come through one of the two functions below. */
void figure_line(struct figure *figure, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A quoted string that shows as `text`. It lasts as long as the figure. gnuplot takes a tic's label for a format. */
const char *figure_text(struct figure *figure, const char *text);
const char *figure_tic_text(struct figure *figure, const char *text);

/* Writes the figure, and with `keeps_script` the script too, as the same name with .gp added. */
bool figure_save(const struct figure *figure, const char *path, bool keeps_script, struct error *err);

/* The caller frees the image. NULL on an error. */
char *figure_render_svg(const struct figure *figure, struct error *err);

enum { FIGURE_FONT_PT = 8 };

/* Room that a line of text takes, and that a text takes across, roughly. */
#define LINE_IN (1.3 * FIGURE_FONT_PT / 72)
double text_width_in(const char *text);
