/* Things that the user should know but that do not stop a run. Each is kept once. All zero is empty. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct notices {
    VEC(char *) texts;
    struct map topics;
};

void notices_add(struct notices *notices, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Only the first notice on a topic is kept, so its text may name an example. */
void notices_add_once(struct notices *notices, const char *topic, const char *format, ...) G_GNUC_PRINTF(3, 4);

bool notices_have(const struct notices *notices, const char *topic);
void notices_append(struct notices *notices, const struct notices *more);
void notices_free(struct notices *notices);
