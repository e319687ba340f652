/* The list of charts, their common style, and the helpers that several of them use. */
#include "present/charts/chart.h"

#include <math.h>

#include "present/charts/text_layout.h"
#include "study/requirement.h"

const struct chart *const charts[] = {&chart_timeline,  &chart_wait_cdf,  &chart_bars, &chart_sweep, &chart_heat_map,
                                      &chart_trade_off, &chart_occupancy, &chart_cost, &chart_types, &chart_who_pays,
                                      &chart_capacity,  &chart_savings,   &chart_fill, NULL};

/* Okabe and Ito's palette without the yellow, which is hard to see on white. Dark and light colours alternate. */
static const char *const colours[] = {"#0072B2", "#E69F00", "#000000", "#CC79A7", "#009E73", "#56B4E9", "#D55E00"};
static const char *const dashes[] = {"solid", "(5,2)", "(1,2)", "(6,2,1,2)", "(10,3)", "(2,3)"};
static const int marks[SERIES_LIMIT] = {7, 5, 9, 13, 11, 6, 4, 8, 12, 10, 2, 1};

bool chart_draw(const struct chart *chart, const struct chart_request *request, struct figure *figure,
                struct error *err)
{
    for (size_t i = 0; i < SERIES_LIMIT; i++)
        figure_line(figure, "set style line %zu linecolor rgb '%s' dashtype %s linewidth 2 pointtype %d pointsize 0.55",
                    i + 1, colours[i % COUNT_OF(colours)], dashes[i % COUNT_OF(dashes)], marks[i]);
    figure_line(figure, "set border 3 back linecolor rgb '#555555'\nset grid ytics linetype 1 linecolor rgb '#e3e3e3'\n"
                        "set errorbars 1\nset pointintervalbox 0.01\nunset key\nset multiplot");
    chart->draw(request, figure, err);
    figure_line(figure, "unset multiplot");
    return !failed(err);
}

void chart_refuse(const struct chart_request *request, struct error *err, const char *hint, const char *why)
{
    error_at(err, (struct where){store_path(request->experiment->store), 0}, hint, "%s", why);
}

const char *chart_name_of(struct figure *figure, const struct stored_variant *variant)
{
    g_autofree char *name = variant_label(variant, NULL);
    char *label = g_strconcat(name, variant_lacks_policy(variant) ? " (extender never answered)" : "", NULL);
    g_ptr_array_add(figure->strings, label);
    return label;
}

size_t chart_variant_count(const struct chart_request *request, struct figure *figure, size_t max)
{
    size_t count = request->experiment->variants.count;
    if (count > max)
        warnings_add(&figure->warnings, "the chart shows the first %zu of %zu variants; choose others with --variant",
                     max, count);
    return MIN(count, max);
}

void chart_put_variants(const struct chart_request *request, struct figure *figure, size_t count, bool as_marks,
                        double left_in)
{
    struct legend_entry entries[SERIES_LIMIT];
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct legend_entry){chart_name_of(figure, &request->experiment->variants.items[i]), (int)i + 1,
                                           !as_marks, as_marks};
    legend_put(figure, entries, count, left_in);
}

size_t chart_measures(const struct chart_request *request, size_t default_count, size_t max, struct measure *measures,
                      struct error *err)
{
    struct metric_choice choice = request->metrics, leading = leading_metrics(request->experiment, default_count);
    /* If a chart needs a fixed number of metrics and the user named fewer, add leading ones. */
    FOR_EACH (metric, leading)
        if (!request->metrics.count || (default_count == max && choice.count < max))
            metric_choice_add(&choice, *metric);
    if (choice.count > max)
        chart_refuse(request, err, "name fewer",
                     FORMAT("this chart has room for %s", humanize_count((double)max, "metric").text));
    struct metric_choice asked = choice;
    metric_choice_add_unserved(&choice, request->experiment);
    choice.count = MAX(asked.count, MIN(choice.count, max));
    for (size_t i = 0; i < MIN(choice.count, max); i++) {
        enum metric metric = choice.items[i];
        /* A variant that completes nothing has no completion time, but the others are still worth drawing. */
        double largest = (metric_info(metric)->timing ? largest_known_mean : largest_mean)(request->experiment, metric);
        struct scale scale = scale_for(metric_info(metric)->unit, largest);
        measures[i] = (struct measure){metric, scale.factor, humanize_heading(metric, scale)};
        if (isnan(largest))
            metric_refuse_unknown(metric, err);
    }
    return failed(err) ? 0 : choice.count;
}

struct interval measure_of(const struct measure *measure, const struct stored_variant *variant)
{
    struct interval interval = variant_interval(variant, measure->metric, ACROSS_SEEDS);
    double factor = measure->factor;
    if (isnan(interval.mean))
        return interval;
    /* No metric can be negative. */
    return (struct interval){factor * interval.mean, factor * fmax(fmin(interval.low, interval.mean), 0),
                             factor * fmax(interval.high, interval.mean)};
}

#define TIME_TICS_PER_INCH 1.8

struct axis chart_time_axis_to(const struct figure *figure, double end_s, struct scale *scale)
{
    return axis_of_time(end_s > 0 ? end_s : 1, figure->width_in * TIME_TICS_PER_INCH, scale);
}

struct axis chart_time_axis(const struct experiment *experiment, const struct figure *figure, size_t variants,
                            struct scale *scale)
{
    double end_s = 0, tics = figure->width_in * TIME_TICS_PER_INCH;
    for (size_t i = 0; i < variants; i++) {
        const struct stored_run *run = experiment->variants.items[i].runs.items;
        end_s = MAX(end_s, run->metrics.values[METRIC_WINDOW_START] + run->metrics.values[METRIC_WINDOW]);
    }
    struct axis axis = chart_time_axis_to(figure, end_s, scale);
    if (experiment->is_fill) {
        *scale = (struct scale){1, "%"};
        axis = axis_linear("Arrived demand (% of the cluster)", (struct extent){0, end_s}, tics);
        axis_cut(&axis, (struct extent){0, end_s});
    }
    return axis;
}

void chart_list_unserved(const struct chart_request *request, struct figure *figure, const char *opening)
{
    enum { VARIANTS_NAMED = 4 };
    g_autoptr(GString) text = g_string_new(NULL);
    size_t with_unserved = 0;
    FOR_EACH (variant, request->experiment->variants)
        if (variant_unserved(variant) > 0 && with_unserved++ < VARIANTS_NAMED)
            g_string_append_printf(text, "%s%s with %s", text->len ? "; " : "",
                                   humanize_number(variant_unserved(variant)).text, chart_name_of(figure, variant));
    if (!with_unserved)
        return;
    const char *note =
        FORMAT("%s: %s%s.", opening, text->str,
               with_unserved > VARIANTS_NAMED
                   ? FORMAT("; and some with %s",
                            humanize_count((double)(with_unserved - VARIANTS_NAMED), "other variant").text)
                   : "");
    text_put_wrapped(figure, note, GAP_IN, figure->height_in, figure->width_in - 2 * GAP_IN, "left");
    figure->height_in += text_height_in(note, figure->width_in - 2 * GAP_IN) + GAP_IN;
}

void chart_note_unserved(const struct chart_request *request, struct figure *figure, const struct measure *measures,
                         size_t count)
{
    bool has_timing = false;
    for (size_t i = 0; i < count; i++)
        has_timing |= metric_info(measures[i].metric)->timing != NOT_A_TIMING;
    if (has_timing)
        chart_list_unserved(request, figure, "Pods unserved, so that the times look too short");
}
