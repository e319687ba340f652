/* A log-linear histogram. Each octave (the values from one power of two to the next) has 128 equal bins, which are
 * allocated when the first value falls into it. */
#include "base/histogram.h"

#include <glib.h>
#include <math.h>

enum { BIN_BITS = 7, BINS = 1 << BIN_BITS };

struct histogram_bin {
    uint64_t count;
    double sum;
};

void histogram_add(struct histogram *histogram, int64_t value)
{
    histogram->count++;
    if (value <= 0) {
        histogram->zeroes++;
        return;
    }
    histogram->sum += (double)value;
    histogram->largest = MAX(histogram->largest, value);
    int leading = __builtin_clzll((uint64_t)value);
    struct histogram_bin **octave = &histogram->octaves[63 - leading];
    if (!*octave)
        *octave = g_new0(struct histogram_bin, BINS);
    struct histogram_bin *bin = &(*octave)[((uint64_t)value << leading >> (63 - BIN_BITS)) % BINS];
    bin->count++;
    bin->sum += (double)value;
}

double histogram_quantile(const struct histogram *histogram, double fraction)
{
    /* The nudge keeps 0.07 * 100, which is a hair above 7 in doubles, at rank 7. */
    uint64_t rank = (uint64_t)fmax(1, ceil(fraction * (double)histogram->count * (1 - 1e-14)));
    uint64_t seen = histogram->zeroes;
    if (seen >= rank)
        return 0;
    for (int octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
        for (int i = 0; histogram->octaves[octave] && i < BINS; i++) {
            const struct histogram_bin *bin = &histogram->octaves[octave][i];
            seen += bin->count;
            if (seen >= rank)
                return bin->sum / (double)bin->count;
        }
    }
    return 0;
}

void histogram_free(struct histogram *histogram)
{
    for (int octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
        g_free(histogram->octaves[octave]);
    *histogram = (struct histogram){0};
}
