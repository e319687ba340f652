/* The range of a chart's axis, and its tick marks, which gnuplot calls tics. */
#pragma once

#include <math.h>

#include "present/humanize.h"

enum { TIC_LIMIT = 64 };

struct tic {
    double value;
    struct short_text label;
};

struct axis {
    struct short_text title;
    double min, max;
    bool is_logarithmic;
    struct {
        struct tic items[TIC_LIMIT];
        size_t count;
    } tics;
};

/* The range of values that an axis must cover. */
struct extent {
    double min, max;
};

#define EXTENT_EMPTY ((struct extent){INFINITY, -INFINITY})
#define EXTENT_FROM_ZERO ((struct extent){0, 0})

/* Widens the extent to include the value, unless it is NaN. */
void extent_add(struct extent *extent, double value);

/* Returns an axis with about `tics` round steps, widened to a whole step at each end. */
struct axis axis_linear(const char *title, struct extent extent, double tics);

/* Narrows the axis to exactly this extent, and drops the tics outside it. */
void axis_cut(struct axis *axis, struct extent extent);

/* Returns an axis from zero to exactly `end_s`, in a unit that suits it. Sets `scale` to that unit. */
struct axis axis_of_time(double end_s, double tics, struct scale *scale);

/* Returns an axis that starts and ends at a power of ten. */
struct axis axis_logarithmic(const char *title, struct extent extent, double tics);

/* Returns an axis for `count` categories at the positions 0, 1, 2 and so on. It has no tics yet. */
struct axis axis_of_places(const char *title, size_t count);
void axis_add_tic(struct axis *axis, double value, const char *label);

double axis_widest_label_in(const struct axis *axis);
