/* The chart `bars`: a panel for each metric, with a bar and a 95% interval for each variant. The bars are
 * horizontal, so that the variants' names can be long. */
#include "present/charts/chart.h"

enum { BAR_LIMIT = 60, PANEL_LIMIT = 12 };
#define BAR_IN 0.11
#define BETWEEN_PANELS_IN 0.28

struct layout {
    const struct experiment *experiment;
    size_t count;
    double names_in, row_in;
    const char *names[BAR_LIMIT];
};

static struct layout lay_out(const struct chart_request *request, struct figure *figure)
{
    struct layout layout = {request->experiment, chart_variant_count(request, figure, BAR_LIMIT), 0, LINE_IN};
    for (size_t i = 0; i < layout.count; i++) {
        layout.names[i] = chart_name_of(figure, &layout.experiment->variants.items[i]);
        layout.names_in = MAX(layout.names_in, text_width_in(layout.names[i]));
    }
    layout.names_in = MIN(layout.names_in, figure->width_in * (figure_is_wide(figure) ? 0.4 : 0.52));
    for (size_t i = 0; i < layout.count; i++)
        layout.row_in = MAX(layout.row_in, text_height_in(layout.names[i], layout.names_in));
    layout.row_in += GAP_IN;
    return layout;
}

static void put_names(struct figure *figure, const struct layout *layout, double top_in)
{
    for (size_t i = 0; i < layout->count; i++) {
        const char *name = layout->names[i];
        text_put_wrapped(figure, name, layout->names_in + GAP_IN / 2,
                         top_in + ((double)i + 0.5) * layout->row_in - text_height_in(name, layout->names_in) / 2,
                         layout->names_in, "right");
    }
}

static void draw_panel(struct panel *panel, const struct layout *layout, const struct measure *measure)
{
    struct interval bars[BAR_LIMIT];
    struct extent extent = EXTENT_FROM_ZERO;
    struct short_text labels[BAR_LIMIT];
    double label_in = 0, half = BAR_IN / layout->row_in / 2;
    for (size_t i = 0; i < layout->count; i++) {
        bars[i] = measure_of(measure, &layout->experiment->variants.items[i]);
        labels[i] =
            isnan(bars[i].mean)
                ? short_text_format("none completed")
                : mark_lower_bound(variant_is_lower_bound(&layout->experiment->variants.items[i], measure->metric),
                                   humanize_number(bars[i].mean));
        bars[i] = isnan(bars[i].mean) ? (struct interval){0} : bars[i];
        extent_add(&extent, bars[i].high);
        label_in = MAX(label_in, text_width_in(labels[i].text) + GAP_IN);
    }
    extent.max /= MAX(1 - label_in / panel->width_in, 0.3);
    panel->x = axis_linear(measure->title.text, extent, panel->width_in * 2.6);
    panel->y = axis_of_places("", layout->count);

    for (size_t i = 0; i < layout->count; i++)
        text_put(panel->figure, labels[i].text,
                 panel->left_in + panel->width_in * bars[i].high / panel->x.max + GAP_IN / 2,
                 panel->top_in + ((double)i + 0.5) * layout->row_in, "left");

    /* The baseline's bar is grey, which also prints darker than the others. */
    panel_begin_layer(panel, "using 1:2:(0):1:3:4:5 with boxxyerror fillstyle solid noborder linecolor rgb variable");
    for (size_t i = 0; i < layout->count; i++) {
        double place = (double)(layout->count - 1 - i);
        PANEL_ROW(panel, bars[i].mean, place, place - half, place + half, i ? 0x7cc3ec : 0x999999);
    }
    panel_begin_layer(panel, "using 1:2:3:4 with xerrorbars linecolor rgb 'black' linewidth 1.3 pointsize 0");
    for (size_t i = 0; i < layout->count; i++)
        PANEL_ROW(panel, bars[i].mean, (double)(layout->count - 1 - i), bars[i].low, bars[i].high);

    panel_draw(panel);
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    struct layout layout = lay_out(request, figure);
    double left_in = layout.names_in + 2 * GAP_IN, space_in = figure->width_in - left_in + 0.08, top_in = 0;
    size_t abreast = (size_t)CLAMP(space_in / 1.35, 1, 3);
    struct measure measures[PANEL_LIMIT];
    size_t count = chart_measures(request, layout.count > 4 ? abreast : MAX(abreast, 2), PANEL_LIMIT, measures, err);
    abreast = MIN(abreast, count);
    for (size_t i = 0; i < count; i++) {
        if (i % abreast == 0)
            put_names(figure, &layout, top_in = figure->height_in + GAP_IN);
        struct panel panel = {figure, left_in + (double)(i % abreast) * space_in / (double)abreast, top_in,
                              space_in / (double)abreast - BETWEEN_PANELS_IN, (double)layout.count * layout.row_in};
        draw_panel(&panel, &layout, &measures[i]);
    }
}

const struct chart chart_bars = {"bars", "each variant's mean and 95% interval, for one or more --metric", draw,
                                 USES_METRICS};
