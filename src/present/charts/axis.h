/* An axis's range and its tics. */
#pragma once

#include <math.h>

#include "present/wording.h"

enum { TIC_LIMIT = 64 };

struct tic {
    double value;
    struct words label;
};

struct axis {
    struct words title;
    double least, most;
    bool is_logarithmic;
    struct {
        struct tic items[TIC_LIMIT];
        size_t count;
    } tics;
};

/* The values that an axis must hold. */
struct extent {
    double least, most;
};

#define EXTENT_EMPTY ((struct extent){INFINITY, -INFINITY})
#define EXTENT_FROM_ZERO ((struct extent){0, 0})

/* Ignores NaN. */
void extent_add(struct extent *extent, double value);

/* With about `tics` round steps, and widened to the next of them. */
struct axis axis_linear(const char *title, struct extent extent, double tics);

/* Narrows it to exactly these values. */
void axis_cut(struct axis *axis, struct extent extent);

/* From zero to exactly the end, in a unit that suits it; `scale` gets that unit. */
struct axis axis_of_time(double end_s, double tics, struct scale *scale);

/* Over whole powers of ten. */
struct axis axis_logarithmic(const char *title, struct extent extent, double tics);

/* For places 0, 1, 2 and so on, with no tics yet. */
struct axis axis_of_places(const char *title, size_t count);
void axis_add_tic(struct axis *axis, double value, const char *label);

double axis_widest_label_in(const struct axis *axis);
