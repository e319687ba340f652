/* A gnuplot script with its data inside, and the running of it. */
#pragma once

#include "base/error.h"
#include "base/warnings.h"

enum figure_format { FIGURE_PDF, FIGURE_SVG, FIGURE_PNG, FIGURE_TEX };

enum figure_width { WIDTH_ONE_COLUMN, WIDTH_TWO_COLUMNS };

struct figure {
    enum figure_format format;
    double width_in, height_in; /* The height grows as a chart is drawn, from the top down. */
    int data_blocks;
    GString *script;
    GPtrArray *strings;
    struct warnings warnings; /* Of what the figure leaves out. */
};

void figure_init(struct figure *figure, enum figure_format format, enum figure_width width);
void figure_free(struct figure *figure);
bool figure_is_wide(const struct figure *figure);

/* Adds a line to the script, in which X() and Y() turn inches from the top left into screen coordinates. Text from
 * anywhere else must come through figure_text. */
void figure_line(struct figure *figure, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A quoted string that a label shows as `text`. It lasts as long as the figure. */
const char *figure_text(struct figure *figure, const char *text);

/* Writes the figure, and with `keeps_script` the script too, as the same name with .gp added. */
bool figure_save(const struct figure *figure, const char *path, bool keeps_script, struct error *err);

/* An SVG or PNG figure as a data: address, which the caller frees. NULL on an error. */
char *figure_as_address(const struct figure *figure, struct error *err);

enum { FIGURE_FONT_PT = 8 };
