/* Draws random quantities with GSL. */
#include "model/variate.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>

static double draw_exponential(const gsl_rng *rng, double mean, double unused)
{
    return gsl_ran_exponential(rng, mean);
}

static double exponential_below(double x, double mean, double unused)
{
    return gsl_cdf_exponential_P(x, mean);
}

static double draw_normal(const gsl_rng *rng, double mean, double deviation)
{
    return mean + gsl_ran_gaussian(rng, deviation);
}

static double normal_below(double x, double mean, double deviation)
{
    return gsl_cdf_gaussian_P(x - mean, deviation);
}

static const struct {
    double (*draw)(const gsl_rng *rng, double a, double b);
    double (*below)(double x, double a, double b);
} distributions[] = {
    [VARIATE_EXPONENTIAL] = {draw_exponential, exponential_below},
    [VARIATE_LOGNORMAL] = {gsl_ran_lognormal, gsl_cdf_lognormal_P},
    [VARIATE_NORMAL] = {draw_normal, normal_below},
    [VARIATE_UNIFORM] = {gsl_ran_flat, gsl_cdf_flat_P},
    [VARIATE_GAMMA] = {gsl_ran_gamma, gsl_cdf_gamma_P},
    [VARIATE_WEIBULL] = {gsl_ran_weibull, gsl_cdf_weibull_P},
    [VARIATE_PARETO] = {gsl_ran_pareto, gsl_cdf_pareto_P},
};

static double choose(const struct variate *variate, gsl_rng *rng)
{
    size_t low = 0, high = variate->choices.count - 1;
    double drawn = high ? gsl_rng_uniform(rng) * vec_last(&variate->choices).weight_so_far : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (variate->choices.items[middle].weight_so_far <= drawn)
            low = middle + 1;
        else
            high = middle;
    }
    return variate->choices.items[low].value;
}

double variate_draw(const struct variate *variate, gsl_rng *rng)
{
    if (variate->kind == VARIATE_CHOICE)
        return choose(variate, rng);
    for (;;) {
        double value = distributions[variate->kind].draw(rng, variate->a, variate->b);
        if (value >= variate->min && value <= variate->max)
            return fmax(round(value / variate->step), 1) * variate->step;
    }
}

double variate_share_within(const struct variate *variate)
{
    return distributions[variate->kind].below(variate->max, variate->a, variate->b) -
           distributions[variate->kind].below(variate->min, variate->a, variate->b);
}
