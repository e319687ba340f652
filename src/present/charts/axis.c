/* Chooses round ranges and tics for axes. */
#include "present/charts/axis.h"

#include <math.h>

#include "base/error.h"
#include "present/charts/text_layout.h"

void extent_add(struct extent *extent, double value)
{
    *extent = (struct extent){fmin(extent->min, value), fmax(extent->max, value)};
}

void axis_add_tic(struct axis *axis, double value, const char *label)
{
    if (axis->tics.count < TIC_LIMIT)
        axis->tics.items[axis->tics.count++] = (struct tic){value, short_text_format("%s", label)};
}

/* Rounds up to 1, 2 or 5 times a power of ten. */
static double round_step(double rough)
{
    double power = pow(10, floor(log10(rough))), digit = rough / power;
    return power * (digit <= 1 + 1e-9 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void add_steps(struct axis *axis, double step)
{
    int decimals = MAX((int)ceil(-log10(step) - 1e-9), 0);
    for (int64_t i = (int64_t)ceil(axis->min / step - 1e-9); (double)i * step <= axis->max + 1e-9 * step; i++) {
        double value = (double)i * step;
        axis_add_tic(axis, value, decimals && i ? FORMAT("%.*f", decimals, value) : humanize_number(value).text);
    }
}

struct axis axis_linear(const char *title, struct extent extent, double tics)
{
    if (!(extent.max - extent.min > 1e-9 * fabs(extent.max))) {
        double middle = isfinite(extent.max) ? extent.max : 0;
        extent = middle == 0 ? (struct extent){0, 1}
                             : (struct extent){middle - fabs(middle) / 10, middle + fabs(middle) / 10};
    }
    double step = round_step((extent.max - extent.min) / MAX(tics, 2));
    struct axis axis = {short_text_format("%s", title), floor(extent.min / step + 1e-9) * step,
                        ceil(extent.max / step - 1e-9) * step};
    add_steps(&axis, step);
    return axis;
}

struct axis axis_of_time(double end_s, double tics, struct scale *scale)
{
    *scale = scale_for(UNIT_SECONDS, end_s);
    struct axis axis = {short_text_format("Time (%s)", scale->symbol), 0, end_s * scale->factor};
    add_steps(&axis, round_step(axis.max / tics));
    return axis;
}

struct axis axis_logarithmic(const char *title, struct extent extent, double tics)
{
    int first = (int)floor(log10(extent.min) + 1e-9), last = MAX((int)ceil(log10(extent.max) - 1e-9), first + 1);
    struct axis axis = {short_text_format("%s", title), pow(10, first), pow(10, last), true};
    int stride = (int)ceil((last - first) / tics);
    for (int power = first; power <= last; power++)
        axis_add_tic(&axis, pow(10, power), (power - first) % stride ? "" : humanize_number(pow(10, power)).text);
    return axis;
}

struct axis axis_of_places(const char *title, size_t count)
{
    return (struct axis){short_text_format("%s", title), -0.5, (double)count - 0.5};
}

double axis_widest_label_in(const struct axis *axis)
{
    double widest_in = 0;
    FOR_EACH (tic, axis->tics)
        widest_in = MAX(widest_in, text_width_in(tic->label.text));
    return widest_in;
}

void axis_cut(struct axis *axis, struct extent extent)
{
    size_t kept = 0;
    for (size_t i = 0; i < axis->tics.count; i++)
        if (axis->tics.items[i].value >= extent.min - 1e-6 && axis->tics.items[i].value <= extent.max + 1e-6)
            axis->tics.items[kept++] = axis->tics.items[i];
    axis->tics.count = kept;
    axis->min = extent.min;
    axis->max = extent.max;
}
