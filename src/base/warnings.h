/* Warnings: things that the user should know, but that do not stop a run. A zeroed struct is empty. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct warnings {
    VEC(char *) texts;
    struct map topics;
};

/* Adds a warning, unless one with the same text is already there. */
void warnings_add(struct warnings *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a warning, unless one on the same topic is already there. The text can therefore name the first example of a
 * problem that occurs many times. */
void warnings_add_once(struct warnings *warnings, const char *topic, const char *format, ...) G_GNUC_PRINTF(3, 4);

bool warnings_have(const struct warnings *warnings, const char *topic);
void warnings_append(struct warnings *warnings, const struct warnings *more);
void warnings_free(struct warnings *warnings);
