/* Whether a dumped pod is Ready, and if it is not, whether it ever will be. */
#pragma once

#include <stdbool.h>

enum readiness {
    READINESS_READY,
    READINESS_STARTING,
    READINESS_NEVER_READY,  /* It is Running, but crash-loops or fails its readiness probe. */
    READINESS_NEVER_STARTS, /* It is bound, but stays in the phase Pending, as when its image cannot be pulled. */
};

static inline bool readiness_is_broken(enum readiness readiness)
{
    return readiness >= READINESS_NEVER_READY;
}
