/* The chart `who-pays`: a row for each payer, with the cost that no pod is charged for below a gap. With one variant
 * the row's bar is split by resource, and otherwise the row has a bar for each variant. */
#include "present/charts/chart.h"
#include "store/payers.h"

enum { TENANT_LIMIT = 15, FIRST_STYLE = SERIES_LIMIT + 1 };
#define BAR_IN 0.11

/* These differ in lightness, so that they can be told apart in greyscale. */
static const unsigned resource_colours[MEASURED_RESOURCES] = {0x0072B2, 0xA6D8F4, 0xE69F00};
static const unsigned variant_colours[PAYER_VARIANT_LIMIT] = {0x999999, 0x0072B2, 0xA6D8F4, 0xD55E00};

/* Returns how far below the panel's top the row ends. */
static double bottom_in(const struct payers *payers, size_t index, double names_in)
{
    double bars_in = (double)payers->variants.count * LINE_IN, depth_in = 0;
    for (size_t i = 0; i <= index; i++)
        depth_in += MAX(bars_in, text_height_in(payers->rows.items[i].name, names_in)) + GAP_IN;
    return depth_in + (payers->rows.items[index].kind >= PAYER_BOOTING ? LINE_IN : 0);
}

/* Returns how far below the panel's top the middle of the row is. */
static double middle_in(const struct payers *payers, size_t index, double names_in)
{
    double bars_in = (double)payers->variants.count * LINE_IN;
    return bottom_in(payers, index, names_in) -
           (MAX(bars_in, text_height_in(payers->rows.items[index].name, names_in)) + GAP_IN) / 2;
}

static double offset_in(const struct payers *payers, size_t variant)
{
    return ((double)variant - (double)(payers->variants.count - 1) / 2) * LINE_IN;
}

static void put_legend(struct figure *figure, const struct payers *payers, double left_in)
{
    struct legend_entry entries[PAYER_VARIANT_LIMIT];
    bool is_by_resource = payers->variants.count == 1, has_gpus = false;
    FOR_EACH (row, payers->rows)
        has_gpus |= row->by_resource[GPU] > 0;
    size_t count = !is_by_resource ? payers->variants.count : has_gpus ? MEASURED_RESOURCES : GPU;
    for (size_t i = 0; i < count; i++) {
        int style = FIRST_STYLE + (int)i;
        figure_line(figure, "set style line %d linecolor rgb '#%06x' pointtype 5 pointsize 0.8", style,
                    is_by_resource ? resource_colours[i] : variant_colours[i]);
        entries[i] = (struct legend_entry){is_by_resource ? NAMES("CPU", "Memory", "GPU")[i]
                                                          : chart_name_of(figure, payers->variants.items[i]),
                                           style, .has_mark = true};
    }
    legend_put(figure, entries, count, left_in);
}

static void put_labels(const struct panel *panel, const struct payers *payers, double names_in)
{
    for (size_t i = 0; i < payers->rows.count; i++) {
        const struct payer_row *row = &payers->rows.items[i];
        double y_in = panel->top_in + middle_in(payers, i, names_in);
        text_put_wrapped(panel->figure, row->name, names_in + GAP_IN / 2,
                         y_in - text_height_in(row->name, names_in) / 2, names_in, "right");
        for (size_t variant = 0; variant < payers->variants.count; variant++)
            text_put(panel->figure, humanize_number(row->costs[variant]).text,
                     panel->left_in + panel->width_in * row->costs[variant] / panel->x.max + GAP_IN / 2,
                     y_in + offset_in(payers, variant), "left");
    }
}

/* The vertical axis is in inches, upwards from the panel's bottom. */
static void add_bars(struct panel *panel, const struct payers *payers, double names_in)
{
    panel_begin_layer(panel, "using 1:3:1:2:3:4:5 with boxxyerror fillstyle solid noborder linecolor rgb variable");
    for (size_t i = 0; i < payers->rows.count; i++) {
        const struct payer_row *row = &payers->rows.items[i];
        double low = panel->height_in - middle_in(payers, i, names_in) - BAR_IN / 2, from = 0;
        for (size_t variant = 0; payers->variants.count > 1 && variant < payers->variants.count; variant++)
            PANEL_ROW(panel, 0, row->costs[variant], low - offset_in(payers, variant),
                      low - offset_in(payers, variant) + BAR_IN, variant_colours[variant]);
        for (size_t resource = 0; payers->variants.count == 1 && resource < MEASURED_RESOURCES; resource++) {
            if (row->by_resource[resource] > 0 || resource == CPU)
                PANEL_ROW(panel, from, from + row->by_resource[resource], low, low + BAR_IN,
                          resource_colours[resource]);
            from += row->by_resource[resource];
        }
    }
}

static void draw_payers(struct figure *figure, const struct payers *payers)
{
    double names_in = 0;
    struct extent extent = EXTENT_FROM_ZERO;
    FOR_EACH (row, payers->rows) {
        names_in = MAX(names_in, MIN(text_width_in(row->name), figure->width_in * 0.4));
        for (size_t variant = 0; variant < payers->variants.count; variant++)
            extent_add(&extent, row->costs[variant]);
    }
    double left_in = names_in + 2 * GAP_IN;
    put_legend(figure, payers, left_in);
    struct panel panel = {figure};
    panel_place(&panel, left_in, bottom_in(payers, payers->rows.count - 1, names_in));
    double label_in = text_width_in(humanize_number(extent.max).text) + GAP_IN;
    /* Half of the last tic's label lies beyond the axis. */
    panel.width_in -= label_in / 2;
    extent.max /= MAX(1 - label_in / panel.width_in, 0.3);
    panel.x = axis_linear(FORMAT("Cost per month by %s (price units)", payers->cost_by), extent, panel.width_in * 1.4);
    panel.y = (struct axis){.max = panel.height_in};
    put_labels(&panel, payers, names_in);
    add_bars(&panel, payers, names_in);
    panel_draw(&panel);
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    const struct experiment *experiment = request->experiment;
    struct payers payers = payers_load(experiment, request->variant);
    if (!payers.rows.count && isnan(largest_known_mean(experiment, METRIC_COST_PER_MONTH))) {
        chart_refuse(request, err, "give every pool a pricePerHour, or give prices with --catalog",
                     "who pays is unknown, because some nodes have no price");
    } else if (!payers.rows.count) {
        chart_refuse(request, err, "make the runs again", "this experiment is from before podsim stored who pays");
    } else {
        if (!request->variant && payers.variants.count < experiment->variants.count)
            warnings_add(&figure->warnings,
                         "the chart shows %zu of %zu variants, beginning with %s; choose others with --variant",
                         payers.variants.count, experiment->variants.count, payers.variants.items[0]->name);
        if (!request->variant)
            chart_list_unserved(request, figure, "Pods unserved, which are not charged while they wait");
        payers_keep_largest(&payers, TENANT_LIMIT);
        draw_payers(figure, &payers);
    }
    payers_free(&payers);
}

const struct chart chart_who_pays = {"who-pays", "the monthly cost by namespace or label, with the idle cost apart",
                                     draw};
