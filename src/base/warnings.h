/* Things that the user should know but that do not stop a run. Each is kept once. All zero is empty. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct warnings {
    VEC(char *) texts;
    struct map topics;
};

void warnings_add(struct warnings *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Only the first notice on a topic is kept, so its text may name an example. */
void warnings_add_once(struct warnings *warnings, const char *topic, const char *format, ...) G_GNUC_PRINTF(3, 4);

bool warnings_have(const struct warnings *warnings, const char *topic);
void warnings_append(struct warnings *warnings, const struct warnings *more);
void warnings_free(struct warnings *warnings);
