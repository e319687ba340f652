/* The kinds of chart, and the look that they share. A new kind is declared here and listed in chart.c. */
#pragma once

#include "present/figure.h"
#include "store/experiment.h"

struct chart_request {
    const struct experiment *experiment;
};

struct chart {
    const char *name, *summary;
    /* An error says why the experiment cannot be drawn this way. */
    void (*draw)(const struct chart_request *request, struct figure *figure, struct error *err);
};

extern const struct chart chart_timeline;

/* NULL-terminated. */
extern const struct chart *const charts[];

/* Sets up fonts, axes and the numbered line styles, then draws. */
bool chart_draw(const struct chart *chart, const struct chart_request *request, struct figure *figure,
                struct error *err);

/* The line style of the series with this index. Styles differ in colour, and in dashes and marks for grey print. */
int series_style(size_t index);

struct time_unit {
    double length_s;
    const char *name;
};

struct time_unit time_unit_for(double longest_s);
