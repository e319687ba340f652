/* Sets of an Indexed Job's completion indexes, which Kubernetes writes like "1,3-5". */
#pragma once

#include "model/read_context.h"

/* Both ends are included. */
struct index_range {
    int64_t first, last;
};
/* The ranges rise, and do not overlap. */
typedef LIST(struct index_range) index_ranges;

/* An absent value gives an empty set. */
index_ranges index_ranges_read(struct read_context *in, const struct doc *value);

bool index_ranges_contain(index_ranges ranges, int64_t index);
int64_t index_ranges_size(index_ranges ranges);
