/* Which nodes hold the data that a pod reads, for scheduling by locality. */
#pragma once

#include "model/labels.h"

#define USUAL_INPUT_BYTES ((int64_t)1 << 30)

struct input_data {
    int64_t bytes;
    LIST(symbol_list) blocks; /* Equal parts of the data. Each lists the nodes that hold a copy of it. */
};

/* Parses text such as "a|b c|d", in which blanks separate the blocks and '|' separates the copies of one block.
 * Returns NULL if the text names no node. */
const struct input_data *input_data_read(struct catalog *catalog, const char *text, int64_t bytes);
