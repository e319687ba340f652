/* The chart `savings`. It draws two bars for each pool of a size: today's monthly cost and the answer's, or their
 * nodes if a price is unknown. */
#include <math.h>

#include "present/charts/chart.h"
#include "present/charts/panel.h"
#include "present/charts/text_layout.h"

enum { COLOUR_TODAY = 0xbbbbbb, COLOUR_ANSWER = 0x7cc3ec };

struct bar {
    const char *pool;
    bool is_today;
    double value;
};

typedef VEC(struct bar) bar_array;

/* Returns whether every pool has a value for the key. Pools that have no nodes either way are left out. */
static bool list_bars(const struct doc *answer, const char *key, bar_array *bars)
{
    bars->count = 0;
    DOC_EACH (pool, doc_at(answer, "cluster.pools")) {
        double before = doc_number_at(doc_get(doc_at(answer, "today.pools"), pool->key), key),
               after = doc_number_at(pool, key);
        if (isnan(before + after))
            return false;
        if (before + after == 0)
            continue;
        vec_push(bars, (struct bar){pool->key, true, before});
        vec_push(bars, (struct bar){pool->key, false, after});
    }
    return bars->count;
}

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    const struct doc *answer = request->experiment->answer;
    bar_array bars = {0};
    bool has_prices = list_bars(answer, "cost_per_month", &bars);
    if (!doc_text_is(answer, "question", "size") || (!has_prices && !list_bars(answer, "nodes", &bars))) {
        chart_refuse(request, err, "ask 'podsim capacity size' about a cluster whose pools have fixed sizes",
                     "this chart needs a size, and today's nodes to set it against");
        vec_free(&bars);
        return;
    }
    struct extent extent = EXTENT_FROM_ZERO;
    double names_in = 0, row_in = LINE_IN + GAP_IN / 2;
    FOR_EACH (bar, bars) {
        extent_add(&extent, bar->value);
        names_in = MAX(names_in, MIN(text_width_in(bar->pool), figure->width_in / 3));
    }
    FOR_EACH (bar, bars)
        row_in = MAX(row_in, text_height_in(bar->pool, names_in) / 2);
    struct panel panel = {figure,
                          .x = axis_linear(has_prices ? "Monthly cost (price units)" : "Nodes", extent,
                                           MIN(figure->width_in, extent.max)),
                          .y = axis_of_places("", bars.count)};
    panel_place(&panel, names_in + 2 * GAP_IN, (double)bars.count * row_in);
    FOR_EACH (bar, bars) {
        double middle_in = panel.top_in + ((double)(bar - bars.items) + 0.5) * row_in;
        if (bar->is_today)
            text_put_wrapped(figure, bar->pool, names_in + GAP_IN,
                             middle_in + (row_in - text_height_in(bar->pool, names_in)) / 2, names_in, "right");
        text_put(figure,
                 FORMAT("%s: %s", bar->is_today ? "today" : "answer",
                        (has_prices ? humanize_value(UNIT_MONEY, bar->value) : humanize_number(bar->value)).text),
                 panel.left_in + GAP_IN, middle_in, "left");
    }
    panel_begin_layer(&panel, "using 1:2:(0):1:3:4:5 with boxxyerror fillstyle solid noborder linecolor rgb variable");
    FOR_EACH (bar, bars) {
        double place = (double)(bars.items + bars.count - 1 - bar);
        PANEL_ROW(&panel, bar->value, place, place - (bar->is_today ? 0.5 : 0.36), place + (bar->is_today ? 0.36 : 0.5),
                  bar->is_today ? COLOUR_TODAY : COLOUR_ANSWER);
    }
    panel_draw(&panel);
    vec_free(&bars);
}

const struct chart chart_savings = {"savings",
                                    "each pool's monthly cost today and in the answer of 'podsim capacity size'", draw};
