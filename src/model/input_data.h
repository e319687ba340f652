/* Where a pod's input lies. */
#pragma once

#include "model/labels.h"

#define USUAL_INPUT_BYTES ((int64_t)1 << 30)

struct input_data {
    int64_t bytes;
    LIST(symbol_list) blocks; /* Equal parts of it, each with the nodes that hold a copy. */
};

/* Blanks go between blocks, and '|' between the copies of one. NULL if the text names no node. */
const struct input_data *input_data_read(struct catalog *catalog, const char *text, int64_t bytes);
