#include "present/charts/chart.h"

enum { STYLE_COUNT = 42 };

const struct chart *const charts[] = {&chart_timeline, NULL};

/* Okabe and Ito's colours without the yellow, which is lost on white; dark and light take turns. */
static const char *const colours[] = {"#0072B2", "#E69F00", "#000000", "#CC79A7", "#009E73", "#56B4E9", "#D55E00"};
static const char *const dashes[] = {"solid", "(8,3)", "(2,2)", "(8,3,2,3)", "(14,4)", "(4,4)"};
static const int marks[] = {7, 5, 9, 13, 11, 6, 4, 8, 12, 10, 2, 1};

int series_style(size_t index)
{
    return (int)(index % STYLE_COUNT) + 1;
}

bool chart_draw(const struct chart *chart, const struct chart_request *request, struct figure *figure,
                struct error *err)
{
    for (size_t i = 0; i < STYLE_COUNT; i++)
        figure_line(figure, "set style line %d linecolor rgb '%s' dashtype %s linewidth 2 pointtype %d pointsize 0.5",
                    series_style(i), colours[i % COUNT_OF(colours)], dashes[i % COUNT_OF(dashes)],
                    marks[i % COUNT_OF(marks)]);
    figure_line(figure, "set border 3 linecolor rgb '#555555'\nset tics nomirror out scale 0.5 textcolor rgb 'black'");
    figure_line(
        figure,
        "set grid ytics linetype 1 linecolor rgb '#e3e3e3'\nset format '%%.10g'\nset key Left reverse samplen 2.5");
    chart->draw(request, figure, err);
    return !failed(err);
}

struct time_unit time_unit_for(double longest_s)
{
    if (longest_s > 4 * 86400)
        return (struct time_unit){86400, "days"};
    if (longest_s > 4 * 3600)
        return (struct time_unit){3600, "hours"};
    return longest_s > 300 ? (struct time_unit){60, "minutes"} : (struct time_unit){1, "seconds"};
}
