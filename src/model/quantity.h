/* Kubernetes quantities: 500m, 1.5Gi, 12e6. */
#pragma once

#include "model/read_context.h"

/* The most of any resource, in the scheduler's unit: 4Pi of memory. Scores and sums stay within 64 bits. */
#define QUANTITY_LIMIT ((int64_t)1 << 52)

enum { MILLI = 1000 };

/* For sums over a whole cluster. */
static inline int64_t sum_at_most_max(int64_t a, int64_t b)
{
    int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline bool is_gpu_share(int64_t gpu_milli)
{
    return gpu_milli > 0 && gpu_milli < MILLI;
}

/* That a request touches. */
static inline int64_t cards_of(int64_t gpu_milli)
{
    return (gpu_milli + MILLI - 1) / MILLI;
}

/* Thousandths, rounded up, as the API server stores them. `what` names the value in the error. 0 on an error. */
int64_t quantity_read_milli(const char *text, const char *what, struct where where, struct error *err);

/* From thousandths to the scheduler's unit for the resource, rounded up. */
int64_t quantity_to_unit(__int128_t milli, int resource, struct where where, struct error *err);

/* Both steps at once. */
int64_t quantity_read(const char *text, int resource, const char *what, struct where where, struct error *err);
int64_t quantity_field(const struct doc *value, int resource, int64_t fallback, struct error *err);

/* Warns of an amount so small that its unit must have been left out. */
void note_if_tiny_memory(struct read_context *in, int64_t bytes, struct where where);

/* Exactly, and as briefly as Kubernetes would. */
struct quantity_text {
    char text[32];
};
struct quantity_text quantity_format(int64_t amount, int resource);
