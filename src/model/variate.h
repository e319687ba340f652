/* A random quantity: a constant, a weighted choice, or one of GSL's distributions. */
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
    double weight_so_far; /* The sum of the weights up to and including this one. */
};

/* A VARIATE_CHOICE without any choices stands for a quantity that was not given. */
struct variate {
    enum variate_kind kind;
    double a, b;     /* The distribution's parameters, as GSL takes them. */
    double min, max; /* A value outside these bounds is drawn again. */
    double step;     /* Values are rounded to a multiple of this. */
    LIST(struct weighted_value) choices;
};

static inline bool variate_is_given(const struct variate *variate)
{
    return variate->kind != VARIATE_CHOICE || variate->choices.count;
}

double variate_draw(const struct variate *variate, gsl_rng *rng);

/* The probability that a draw lies within the bounds. */
double variate_share_within(const struct variate *variate);
