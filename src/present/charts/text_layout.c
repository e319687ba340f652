/* Measures, wraps and places the text of a figure. */
#include "present/charts/text_layout.h"

#include <math.h>
#include <string.h>

#define SAMPLE_IN 0.3
enum { MAX_LINES = 6 };

/* Returns the letter's width in ems of DejaVu Sans, the widest of the fonts that are likely to be used. */
static double width_of(gunichar letter)
{
    if (letter >= 128)
        return g_unichar_iswide(letter) ? 1 : 0.7;
    return strchr("ijl.,:;|!' ", (int)letter)     ? 0.32
           : strchr("ftrI()[]/-", (int)letter)    ? 0.4
           : strchr("mwMW%@=<>+#&~", (int)letter) ? 0.92
           : g_ascii_isupper(letter)              ? 0.7
                                                  : 0.62;
}

static double width_in(const char *from, const char *to)
{
    double ems = 0;
    for (; from < to; from = g_utf8_next_char(from))
        ems += width_of(g_utf8_get_char(from));
    return ems * FIGURE_FONT_PT / 72;
}

double text_width_in(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return width_in(valid, valid + strlen(valid));
}

static const char *line_end(const char *line, double max_in)
{
    const char *end = g_utf8_next_char(line), *after_space = NULL, *after_mark = NULL;
    for (; *end && width_in(line, g_utf8_next_char(end)) <= max_in + 1e-9; end = g_utf8_next_char(end)) {
        after_space = *end == ' ' ? end : after_space;
        bool starts_word = (strchr("-_./=,", end[-1]) && !g_ascii_isdigit(*end)) ||
                           (g_ascii_islower(end[-1]) && g_ascii_isupper(*end));
        after_mark = starts_word ? end : after_mark;
    }
    if (!*end || *end == ' ')
        return end;
    bool word_fits_a_line = after_space && width_in(after_space + 1, strchrnul(end, ' ')) <= max_in;
    return word_fits_a_line ? after_space : after_mark ? after_mark : after_space ? after_space : end;
}

char **text_wrap(const char *text, double width_in)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GPtrArray *lines = g_ptr_array_new();
    for (const char *line = valid; *line;) {
        const char *end = line_end(line, width_in);
        g_ptr_array_add(lines, g_strndup(line, (size_t)(end - line)));
        line = end + strspn(end, " ");
    }
    /* Names differ most at their ends, so drop lines from the middle. */
    if (lines->len > MAX_LINES) {
        while (lines->len >= MAX_LINES)
            g_free(g_ptr_array_remove_index(lines, MAX_LINES / 2));
        g_ptr_array_insert(lines, MAX_LINES / 2, g_strdup("..."));
    }
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, false);
}

double text_height_in(const char *text, double width_in)
{
    g_auto(GStrv) lines = text_wrap(text, width_in);
    return g_strv_length(lines) * LINE_IN;
}

void text_put(struct figure *figure, const char *text, double x_in, double y_in, const char *style)
{
    figure_line(figure, "set label %s at screen X(%g), Y(%g) front %s", figure_text(figure, text), x_in, y_in, style);
}

void text_put_wrapped(struct figure *figure, const char *text, double x_in, double top_in, double width_in,
                      const char *style)
{
    g_auto(GStrv) lines = text_wrap(text, width_in);
    for (int line = 0; lines[line]; line++)
        text_put(figure, lines[line], x_in, top_in + (line + 0.5) * LINE_IN, style);
}

static void put_sample(struct figure *figure, const struct legend_entry *entry, double x_in, double y_in)
{
    if (entry->has_line)
        figure_line(figure, "set arrow from screen X(%g), Y(%g) to screen X(%g), Y(%g) nohead linestyle %d", x_in, y_in,
                    x_in + SAMPLE_IN, y_in, entry->style);
    if (entry->has_mark)
        figure_line(figure, "set label '' at screen X(%g), Y(%g) front point linestyle %d", x_in + SAMPLE_IN / 2, y_in,
                    entry->style);
}

void legend_put(struct figure *figure, const struct legend_entry *entries, size_t count, double left_in)
{
    const double beside_in = SAMPLE_IN + 3 * GAP_IN;
    double widest_in = 0;
    for (size_t i = 0; i < count; i++)
        widest_in = MAX(widest_in, text_width_in(entries[i].name));
    if (left_in + beside_in + widest_in > figure->width_in)
        left_in = GAP_IN;
    double space_in = figure->width_in - left_in;
    /* On a wide figure two columns of wrapped names take less height than one of whole names. */
    double column_in = MIN(beside_in + widest_in, space_in / (figure_is_wide(figure) && count > 6 ? 2 : 1));
    size_t columns = (size_t)(space_in / column_in + 1e-9);
    for (size_t first = 0; first < count; first += columns) {
        double row_in = LINE_IN;
        for (size_t i = first; i < MIN(first + columns, count); i++) {
            double x_in = left_in + (double)(i - first) * column_in;
            put_sample(figure, &entries[i], x_in, figure->height_in + LINE_IN / 2);
            text_put_wrapped(figure, entries[i].name, x_in + SAMPLE_IN + GAP_IN, figure->height_in,
                             column_in - beside_in, "left");
            row_in = MAX(row_in, text_height_in(entries[i].name, column_in - beside_in));
        }
        figure->height_in += row_in + 0.01;
    }
    figure->height_in += GAP_IN;
}
