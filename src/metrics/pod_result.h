/* Whether a pod was served and, if it was not, whose fault that is. docs/metrics.md gives the rules. */
#pragma once

#include "metrics/placeable.h"

/* Of a job's pods, the one that is last in this list speaks for the job. */
enum pod_result {
    POD_SERVED,
    POD_WITHDRAWN,     /* It was deleted before anything could have served it. */
    POD_CUT_OFF,       /* The run ended before anything could have served it. */
    POD_STUCK_IN_DUMP, /* It was Pending before the question was asked, and the question cannot cure it. */
    POD_UNPLACEABLE,   /* No policy could have placed it. */
    POD_UNSERVED,      /* Some policy could have run it, and this one did not. */
};

static inline bool result_is_left_out(enum pod_result result)
{
    return result == POD_STUCK_IN_DUMP || result == POD_UNPLACEABLE;
}

/* All zero but `placeable` is ready. */
struct pod_results {
    struct placeable placeable;
    struct map by_instance, by_gang; /* Of what is waiting when the run ends. */
    bool has_unserved;
};

/* Judges the pods that are waiting when the run ends. Call it before the world ends them. */
void pod_results_judge_waiting(struct pod_results *results);
/* For a pod whose last life has ended, or is ended by the world's closing. */
enum pod_result pod_result_of(struct pod_results *results, const struct pod_instance *instance);
void pod_results_free(struct pod_results *results);
