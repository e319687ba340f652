/* Percentiles of non-negative integers in bounded memory, accurate to one part in 128. A zeroed struct is empty. */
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

/* The quantile by nearest rank, or 0 for an empty histogram. The result is the mean of the bin that holds that rank,
 * so it is exact if the values in the bin are equal. */
double histogram_quantile(const struct histogram *histogram, double fraction);

void histogram_free(struct histogram *histogram);
