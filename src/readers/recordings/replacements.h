/* Which recorded pods were made only because of what happened to another. */
#pragma once

#include "model/recording.h"

struct replacement {
    const struct recorded_pod *replacement; /* Made because this pod was disrupted. */
    const struct recorded_pod *replaced;
    const struct recorded_pod *follows; /* The pod of its Job whose success made room for it. */
};

/* One for each of the recording's pods. The caller frees them. */
struct replacement *replacements_find(const struct recording *recording);

/* When its controller began to miss it; TIME_NEVER if it did not. */
int64_t vacated_us(const struct recorded_pod *pod);

/* When its controller would have replaced it at the latest, had it still wanted to. */
int64_t replacement_deadline_us(const struct recording *recording, const struct recorded_pod *pod);
