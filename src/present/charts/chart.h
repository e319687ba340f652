/* The kinds of chart, and the helpers that they share. To add a kind, declare it here and list it in chart.c. */
#pragma once

#include "present/charts/panel.h"
#include "present/headline.h"
#include "study/statistics.h"

struct chart_request {
    const struct experiment *experiment;
    struct metric_choice metrics; /* If empty, the chart chooses the metrics. */
    const char *x_key, *y_key;    /* Swept keys. If NULL, the chart chooses them. */
    const char *variant;          /* Only for `who-pays`: the one variant to draw, or NULL. */
};

struct chart {
    const char *name, *summary;
    /* Sets `err` if the experiment cannot be drawn as this kind of chart. */
    void (*draw)(const struct chart_request *request, struct figure *figure, struct error *err);
    unsigned uses; /* USES_* bits for the parts of a request that it reads. */
};

enum { USES_METRICS = 1, USES_X = 2, USES_Y = 4 };

extern const struct chart chart_timeline, chart_wait_cdf, chart_bars, chart_sweep, chart_heat_map, chart_trade_off,
    chart_occupancy, chart_capacity, chart_savings, chart_cost, chart_fill, chart_types, chart_who_pays;

/* Every kind of chart, followed by NULL. */
extern const struct chart *const charts[];

/* Sets up the style of the axes and the numbered line styles, then draws the chart. */
bool chart_draw(const struct chart *chart, const struct chart_request *request, struct figure *figure,
                struct error *err);

/* The number of line styles, which are numbered from 1. They differ in colour, and also in dashes and marks so that
 * they can be told apart in greyscale. */
enum { SERIES_LIMIT = 12 };

/* Returns the variant's label. The figure owns the text. */
const char *chart_name_of(struct figure *figure, const struct stored_variant *variant);

/* Returns how many variants to draw, which is at most `max`. Adds a warning if some are left out. */
size_t chart_variant_count(const struct chart_request *request, struct figure *figure, size_t max);

/* Draws a legend that gives the first `count` variants the first `count` line styles. */
void chart_put_variants(const struct chart_request *request, struct figure *figure, size_t count, bool as_marks,
                        double left_in);

/* A metric, with the factor and the axis title for the unit that suits the experiment. */
struct measure {
    enum metric metric;
    double factor;
    struct short_text title;
};

/* Fills `measures` with the request's metrics or, if it names none, with `default_count` of the leading ones.
 * Returns how many there are. A metric without a value, or more than `max` metrics, is an error. */
size_t chart_measures(const struct chart_request *request, size_t default_count, size_t max, struct measure *measures,
                      struct error *err);

/* Returns the variant's mean and interval in the measure's unit. If there is no interval, both ends equal the mean. */
struct interval measure_of(const struct measure *measure, const struct stored_variant *variant);

/* Returns a time axis that reaches the latest end of the window among the first `variants` variants. Sets `scale` to
 * its unit. */
struct axis chart_time_axis(const struct experiment *experiment, const struct figure *figure, size_t variants,
                            struct scale *scale);

struct axis chart_time_axis_to(const struct figure *figure, double end_s, struct scale *scale);

/* Reports that the experiment cannot be drawn as requested. */
void chart_refuse(const struct chart_request *request, struct error *err, const char *hint, const char *why);

/* If any variants leave pods unserved, names them in a note above the chart. The note starts with `opening`. */
void chart_list_unserved(const struct chart_request *request, struct figure *figure, const char *opening);

/* Calls chart_list_unserved if any of these metrics is a time, which unserved pods make look too short. */
void chart_note_unserved(const struct chart_request *request, struct figure *figure, const struct measure *measures,
                         size_t count);

/* Whether the window is empty, as with a dump and no trace. There is then no time axis to draw along. */
bool chart_window_is_empty(const struct experiment *experiment);

/* For an empty window, draws bars of these metrics. The array ends with METRIC_NONE. */
void settled_draw_bars(const struct chart_request *request, const enum metric *metrics, struct figure *figure,
                       struct error *err);

/* For an empty window, draws a bar for each node that shows its fullest resource. */
void settled_draw_nodes(const struct chart_request *request, struct figure *figure);
