/* Kubernetes quantities: 500m, 1.5Gi, 12e6. */
#pragma once

#include "model/read_context.h"

/* The largest amount of any resource, in the scheduler's unit: 4Pi of memory. It keeps scores and sums within 64
 * bits. */
#define QUANTITY_LIMIT ((int64_t)1 << 52)

enum { MILLI = 1000 };

/* Adds two amounts, and gives INT64_MAX on an overflow, which a sum over a whole cluster can reach. */
static inline int64_t saturating_add(int64_t a, int64_t b)
{
    int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline bool is_gpu_share(int64_t gpu_milli)
{
    return gpu_milli > 0 && gpu_milli < MILLI;
}

/* How many GPUs a request uses. A share of a card counts as one. */
static inline int64_t cards_of(int64_t gpu_milli)
{
    return (gpu_milli + MILLI - 1) / MILLI;
}

/* Parses a quantity into thousandths, rounded up, as the API server stores it. `what` names the value in the error.
 * Returns 0 on an error. */
int64_t quantity_read_milli(const char *text, const char *what, struct where where, struct error *err);

/* Converts thousandths to the scheduler's unit for the resource, rounded up. That unit is thousandths for CPU and
 * GPUs, and whole units for all else. */
int64_t quantity_to_unit(__int128_t milli, int resource, struct where where, struct error *err);

/* Parses a quantity into the scheduler's unit for the resource. */
int64_t quantity_read(const char *text, int resource, const char *what, struct where where, struct error *err);

/* Like quantity_read, for a value in a document. An absent value gives `fallback`. */
int64_t quantity_field(const struct doc *value, int resource, int64_t fallback, struct error *err);

/* Warns of an amount so small that its unit must have been left out. */
void warn_if_tiny_memory(struct read_context *in, int64_t bytes, struct where where);

/* An amount in the scheduler's unit, written exactly and as briefly as Kubernetes would write it. */
struct quantity_text {
    char text[32];
};
struct quantity_text quantity_format(int64_t amount, int resource);
/* The same, but a round decimal amount gets a suffix too, as in the API server's messages. */
struct quantity_text quantity_format_canonical(int64_t amount, int resource);
