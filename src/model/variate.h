/* A quantity that is drawn by chance: a constant, a weighted choice, or one of GSL's distributions. */
#pragma once

#include <gsl/gsl_rng.h>

#include "base/vec.h"

enum variate_kind {
    VARIATE_EXPONENTIAL,
    VARIATE_LOGNORMAL,
    VARIATE_NORMAL,
    VARIATE_UNIFORM,
    VARIATE_GAMMA,
    VARIATE_WEIBULL,
    VARIATE_PARETO,
    VARIATE_CHOICE,
};

struct weighted_value {
    double value;
    double weight_so_far; /* Its own included. */
};

/* All zero but the kind is a choice among nothing, which stands for a quantity that was not given. */
struct variate {
    enum variate_kind kind;
    double a, b;        /* As GSL takes them. */
    double least, most; /* Draws outside these are made again. */
    double step;        /* Draws are rounded to its multiples. */
    LIST(struct weighted_value) choices;
};

static inline bool variate_is_given(const struct variate *variate)
{
    return variate->kind != VARIATE_CHOICE || variate->choices.count;
}

double variate_draw(const struct variate *variate, gsl_rng *random_bits);

/* The chance that a draw lies within the bounds. */
double variate_share_within(const struct variate *variate);
