/* Finds the recorded pods that a controller made only because of what happened to another pod. The replay must not
 * treat them as new work, because under another scheduler the first pod may fare differently. */
#pragma once

#include "model/recording.h"

/* How one recorded pod is related to others. Any field may be NULL. */
struct replacement {
    const struct recorded_pod *replacement; /* The pod that was made because this one was disrupted. */
    const struct recorded_pod *replaced;    /* The disrupted pod that this one was made to replace. */
    const struct recorded_pod *follows;     /* The pod of the same Job whose success let this one be made. */
};

/* Returns an array with an entry for each of the recording's pods. The caller frees it with g_free. */
struct replacement *replacements_find(const struct recording *recording);

/* Returns when the pod stopped counting for its controller, because it ended or its deletion began. Returns TIME_NEVER
 * if that did not happen. */
int64_t vacated_us(const struct recorded_pod *pod);

/* Returns the latest time at which the pod's controller would have replaced it, if it still wanted such a pod. */
int64_t replacement_deadline_us(const struct recording *recording, const struct recorded_pod *pod);
