/* The kinds of chart, and the look that they share. A new kind is declared here and listed in chart.c. */
#pragma once

#include "present/charts/panel.h"
#include "present/headline.h"
#include "study/statistics.h"

struct chart_request {
    const struct experiment *experiment;
    struct metric_choice metrics; /* Empty leaves them to the chart. */
    const char *x_key, *y_key;    /* Swept keys; NULL leaves them to the chart. */
};

struct chart {
    const char *name, *summary;
    /* An error says why the experiment cannot be drawn this way. */
    void (*draw)(const struct chart_request *request, struct figure *figure, struct error *err);
    unsigned takes; /* The parts of a request that it uses. */
};

enum { TAKES_METRICS = 1, TAKES_X = 2, TAKES_Y = 4 };

extern const struct chart chart_timeline, chart_wait_cdf, chart_bars, chart_sweep, chart_heat_map, chart_trade_off,
    chart_occupancy, chart_capacity, chart_cost, chart_fill;

/* NULL-terminated. */
extern const struct chart *const charts[];

/* Sets up the axes' look and the numbered line styles, then draws. */
bool chart_draw(const struct chart *chart, const struct chart_request *request, struct figure *figure,
                struct error *err);

/* This many line styles, numbered from 1, differ in colour, and in dashes and marks for grey print. */
enum { SERIES_LIMIT = 12 };

/* It lasts as long as the figure. */
const char *chart_name_of(struct figure *figure, const struct stored_variant *variant);

/* How many of the variants fit, with a notice if that is not all. */
size_t chart_variant_count(const struct chart_request *request, struct figure *figure, size_t most);

/* A legend of the first variants' names, in the first styles. */
void chart_put_variants(const struct chart_request *request, struct figure *figure, size_t count, bool as_marks,
                        double left_in);

/* A metric in the unit that suits the experiment. */
struct measure {
    enum metric metric;
    double factor;
    struct words title;
};

/* The request's metrics, or else the `usual` number of leading ones. An unknown metric, or more than `most`, is an
 * error. */
size_t chart_measures(const struct chart_request *request, size_t usual, size_t most, struct measure *measures,
                      struct error *err);

/* Without an interval, its ends are the mean. */
struct interval measure_of(const struct measure *measure, const struct stored_variant *variant);

/* Where the samples of a chart over time end, and their axis. */
struct axis chart_time_axis(const struct experiment *experiment, const struct figure *figure, size_t variants,
                            struct scale *scale);

void chart_refuse(const struct chart_request *request, struct error *err, const char *hint, const char *why);

/* If some variants leave pods unserved, names them above the chart, after these words. */
void chart_list_unserved(const struct chart_request *request, struct figure *figure, const char *opening);
/* The same, if one of these metrics is a time. */
void chart_note_unserved(const struct chart_request *request, struct figure *figure, const struct measure *measures,
                         size_t count);

/* Whether the window is empty, as with a dump and no trace, so that there is no time to draw along. */
bool chart_has_one_state(const struct experiment *experiment);
/* For such an experiment: bars of these metrics, which end with METRIC_NONE; and each node's fullest resource. */
void settled_draw_bars(const struct chart_request *request, const enum metric *metrics, struct figure *figure,
                       struct error *err);
void settled_draw_nodes(const struct chart_request *request, struct figure *figure);
