/* Percentiles of non-negative integers in bounded memory, accurate to 1/128. All zero is empty. */
#pragma once

#include <stdint.h>

enum { HISTOGRAM_OCTAVES = 64 };

struct histogram {
    uint64_t count, zeroes;
    int64_t largest;
    double sum;
    struct histogram_bin *octaves[HISTOGRAM_OCTAVES];
};

void histogram_add(struct histogram *histogram, int64_t value);

/* These give 0 for an empty histogram. The quantile is by nearest rank, and is the mean of that rank's bin, so it is
 * exact wherever the values in a bin are equal. */
double histogram_mean(const struct histogram *histogram);
double histogram_quantile(const struct histogram *histogram, double fraction);

void histogram_free(struct histogram *histogram);
