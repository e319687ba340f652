/* Forecasts one periodic quantity as a constant plus a few harmonics. They are fitted by least squares as the
 * measurements arrive, with older ones weighing less. Only the normal equations are stored. A forecast that is all
 * zeroes has no data. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HARMONIC_LIMIT = 6, TERM_LIMIT = 1 + 2 * HARMONIC_LIMIT };

struct forecast_shape {
    int64_t period_us, half_life_us;
    size_t harmonics;
};

struct forecast {
    bool has_data;
    int64_t first_us, last_us;
    double lowest, highest;
    double products[TERM_LIMIT * TERM_LIMIT], moments[TERM_LIMIT];
};

void forecast_observe(struct forecast *forecast, const struct forecast_shape *shape, int64_t time_us, double value);

/* Predicts the values at `count` times, `step_us` apart. They stay within the range that has been observed, and a part
 * of the period that has not been observed yet gets the highest value. The forecast must have data. */
void forecast_predict(const struct forecast *forecast, const struct forecast_shape *shape, int64_t from_us,
                      int64_t step_us, size_t count, double *values);
