/* Decides whether a pod was served and, if it was not, whether the policy is to blame. docs/metrics.md gives the
 * rules. */
#pragma once

#include "metrics/placeable.h"

/* A job's result is whichever of its pods' results comes last in this list. */
enum pod_result {
    POD_SERVED,
    POD_WITHDRAWN,     /* It was deleted before anything could have served it. */
    POD_CUT_OFF,       /* The run ended before anything could have served it. */
    POD_STUCK_IN_DUMP, /* It was Pending in the dump, and nothing that the scenario changes can help it. */
    POD_UNPLACEABLE,   /* No policy could have placed it. */
    POD_UNSERVED,      /* Some policy could have run it, and this one did not. */
};

/* Whether such a pod is left out of the waits, because no policy could have helped it. */
static inline bool result_is_left_out(enum pod_result result)
{
    return result == POD_STUCK_IN_DUMP || result == POD_UNPLACEABLE;
}

/* Set `placeable`; the rest starts as zeroes. */
struct pod_results {
    struct placeable placeable;
    struct map by_instance, by_gang; /* The results of the pods and gangs that are waiting when the run ends. */
    bool has_unserved;
};

/* Judges the pods that are waiting when the run ends. Call it before the world ends them. */
void pod_results_judge_waiting(struct pod_results *results);
/* Call this for a pod whose last instance has ended, or is being ended because the run is over. */
enum pod_result pod_result_of(struct pod_results *results, const struct pod_instance *instance);
void pod_results_free(struct pod_results *results);
