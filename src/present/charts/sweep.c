/* The chart `sweep`: a metric against the values of one swept key, with a line for each combination of the other
 * settings. */
#include <math.h>

#include "present/charts/swept_key.h"

struct lines {
    struct swept_key key;
    GPtrArray *names;
    VEC(size_t) of_variant;
};

static void group_lines(const struct chart_request *request, struct figure *figure, struct lines *lines)
{
    FOR_EACH (variant, request->experiment->variants) {
        g_autofree char *name = variant_label(variant, lines->key.name);
        guint line = lines->names->len;
        if (!g_ptr_array_find_with_equal_func(lines->names, name, g_str_equal, &line))
            g_ptr_array_add(lines->names, g_steal_pointer(&name));
        vec_push(&lines->of_variant, line);
    }
    if (lines->names->len > SERIES_LIMIT) {
        warnings_add(&figure->warnings, "the chart shows the first %d of %u lines; choose others with --variant",
                     SERIES_LIMIT, lines->names->len);
        g_ptr_array_set_size(lines->names, SERIES_LIMIT);
    }
}

static double position_of(const struct swept_key *key, size_t place)
{
    return key->is_numeric ? swept_number(key->values->pdata[place]) : (double)place;
}

/* Values such as 1, 2, 5, 10, 50 read best on a logarithmic axis. Padding at both ends keeps the marks off the
 * frame. */
static struct axis x_axis(const struct swept_key *key, double tics)
{
    size_t count = key->values->len;
    if (!key->is_numeric || count < 2)
        return swept_axis(key);
    double min = position_of(key, 0), max = position_of(key, count - 1);
    bool is_logarithmic =
        min > 0 && max >= 10 * min && count > 2 && position_of(key, count / 2) < min + (max - min) / 3;
    struct axis round = axis_linear(key->title.text, (struct extent){min, max}, tics),
                axis = {round.title, .is_logarithmic = is_logarithmic};
    axis.min = is_logarithmic ? min / pow(max / min, 0.04) : min - (max - min) * 0.04;
    axis.max = is_logarithmic ? max * pow(max / min, 0.04) : max + (max - min) * 0.04;
    if (is_logarithmic || (double)count <= tics * 1.5) {
        for (size_t place = 0; place < count; place++)
            axis_add_tic(&axis, position_of(key, place), key->values->pdata[place]);
    } else {
        FOR_EACH (tic, round.tics)
            if (tic->value >= axis.min && tic->value <= axis.max)
                axis_add_tic(&axis, tic->value, tic->label.text);
    }
    return axis;
}

static void add_points(struct panel *panel, const struct experiment *experiment, const struct lines *lines, size_t line,
                       const struct measure *measure)
{
    for (size_t place = 0; place < lines->key.values->len; place++) {
        for (size_t i = 0; i < experiment->variants.count; i++) {
            if (lines->of_variant.items[i] != line || swept_place(&lines->key, &experiment->variants.items[i]) != place)
                continue;
            struct interval interval = measure_of(measure, &experiment->variants.items[i]);
            PANEL_ROW(panel, lines->key.values->len > 1 ? position_of(&lines->key, place) : 0, interval.mean,
                      interval.low, interval.high);
        }
    }
}

static struct axis y_axis(const struct experiment *experiment, const struct lines *lines, const struct measure *measure)
{
    struct extent extent = EXTENT_EMPTY;
    for (size_t i = 0; i < experiment->variants.count; i++) {
        struct interval interval = measure_of(measure, &experiment->variants.items[i]);
        extent_add(&extent, lines->of_variant.items[i] < lines->names->len ? interval.low : NAN);
        extent_add(&extent, lines->of_variant.items[i] < lines->names->len ? interval.high : NAN);
    }
    return axis_linear(measure->title.text, extent, 5);
}

static void draw_lines(const struct chart_request *request, struct figure *figure, const struct lines *lines,
                       struct error *err)
{
    enum { PANEL_LIMIT = 4 };
    struct measure measures[PANEL_LIMIT];
    struct axis ys[PANEL_LIMIT];
    size_t count = chart_measures(request, 1, PANEL_LIMIT, measures, err);
    chart_note_unserved(request, figure, measures, count);
    double left_in = 0, height_in = count > 1 ? 1.3 : figure_is_wide(figure) ? 2.1 : 1.7;
    for (size_t i = 0; i < count; i++) {
        ys[i] = y_axis(request->experiment, lines, &measures[i]);
        left_in = MAX(left_in, panel_margin_in(&ys[i], height_in));
    }
    struct legend_entry entries[SERIES_LIMIT];
    for (guint line = 0; line < lines->names->len; line++)
        entries[line] = (struct legend_entry){lines->names->pdata[line], (int)line + 1, lines->key.is_numeric, true};
    if (lines->names->len > 1)
        legend_put(figure, entries, lines->names->len, left_in);

    for (size_t i = 0; i < count; i++) {
        figure->height_in += GAP_IN;
        struct panel panel = {figure, .x = x_axis(&lines->key, figure->width_in * 2), .y = ys[i],
                              .shares_x = i + 1 < count};
        panel_place(&panel, left_in, height_in);
        for (size_t line = 0; line < lines->names->len; line++) {
            panel_begin_layer(
                &panel, FORMAT("using 1:2:3:4 with yerrorbars linestyle %zu dashtype solid linewidth 1.3", line + 1));
            add_points(&panel, request->experiment, lines, line, &measures[i]);
            if (lines->key.is_numeric)
                panel_repeat_layer(&panel, FORMAT("using 1:2 with lines linestyle %zu", line + 1));
        }
        panel_draw(&panel);
    }
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    struct lines lines = {.names = g_ptr_array_new_with_free_func(g_free)};
    if (swept_key_find(request, request->x_key, NULL, &lines.key, err)) {
        group_lines(request, figure, &lines);
        draw_lines(request, figure, &lines, err);
    }
    swept_key_free(&lines.key);
    g_ptr_array_free(lines.names, true);
    vec_free(&lines.of_variant);
}

const struct chart chart_sweep = {"sweep", "a --metric against the values of a swept key, --x", draw,
                                  USES_METRICS | USES_X};
