/* Updates the forecast's normal equations, and solves them by Cholesky decomposition. */
#include "plugins/load/forecast.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

/* Added to the diagonal, so that the equations can be solved from the first measurement on. */
#define RIDGE 1e-3

static size_t terms_at(const struct forecast_shape *shape, int64_t time_us, double *terms)
{
    double angle = 2 * M_PI * (double)(time_us % shape->period_us) / (double)shape->period_us;
    terms[0] = 1;
    for (size_t i = 1; i <= shape->harmonics; i++) {
        terms[2 * i - 1] = sin((double)i * angle);
        terms[2 * i] = cos((double)i * angle);
    }
    return 1 + 2 * shape->harmonics;
}

void forecast_observe(struct forecast *forecast, const struct forecast_shape *shape, int64_t time_us, double value)
{
    if (!forecast->has_data)
        *forecast = (struct forecast){true, time_us, time_us, value, value};
    double terms[TERM_LIMIT], fading = exp2((double)(forecast->last_us - time_us) / (double)shape->half_life_us);
    size_t count = terms_at(shape, time_us, terms);
    gsl_matrix_view products = gsl_matrix_view_array(forecast->products, count, count);
    gsl_vector_view moments = gsl_vector_view_array(forecast->moments, count),
                    row = gsl_vector_view_array(terms, count);
    gsl_matrix_scale(&products.matrix, fading);
    gsl_blas_dsyr(CblasLower, 1, &row.vector, &products.matrix);
    gsl_vector_axpby(value, &row.vector, fading, &moments.vector);
    forecast->last_us = time_us;
    forecast->lowest = fmin(forecast->lowest, value);
    forecast->highest = fmax(forecast->highest, value);
}

void forecast_predict(const struct forecast *forecast, const struct forecast_shape *shape, int64_t from_us,
                      int64_t step_us, size_t count, double *values)
{
    struct forecast solved = *forecast;
    double terms[TERM_LIMIT];
    size_t size = terms_at(shape, 0, terms);
    gsl_matrix_view products = gsl_matrix_view_array(solved.products, size, size);
    gsl_vector_view weights = gsl_vector_view_array(solved.moments, size), row = gsl_vector_view_array(terms, size);
    gsl_matrix_add_diagonal(&products.matrix, RIDGE);
    gsl_linalg_cholesky_decomp1(&products.matrix);
    gsl_linalg_cholesky_svx(&products.matrix, &weights.vector);
    for (size_t i = 0; i < count; i++) {
        int64_t time_us = from_us + (int64_t)i * step_us;
        terms_at(shape, time_us, terms);
        gsl_blas_ddot(&row.vector, &weights.vector, &values[i]);
        bool was_seen = (time_us - forecast->first_us) % shape->period_us <= forecast->last_us - forecast->first_us;
        values[i] = was_seen ? fmin(fmax(values[i], forecast->lowest), forecast->highest) : forecast->highest;
    }
}
