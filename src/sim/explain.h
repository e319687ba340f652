/* Explains why a pod of a scenario lands where it does, or waits. */
#pragma once

#include "world/world.h"

typedef void explanation_visitor(void *context, const struct explanation *explanation);

/* Judges each pod on its own, as the first decision of a scheduler that has just started. The cluster has settled
 * before that or, if the scenario has a window, has been through time zero. Unless `at_us` is TIME_NEVER, it has run
 * until then instead. `catalog` is the scenario's. */
void explain_new_pods(struct catalog *catalog, const struct scenario *scenario, uint64_t seed, int64_t at_us,
                      const listed_pods *pods, explanation_visitor *visit, void *context, struct error *err);

/* One scheduling attempt. `instance` is the number of the pod's instance, from 1. */
struct attempt {
    int64_t time_us;
    uint32_t instance;
    size_t repeats; /* How many failed attempts just before this one are left out. */
    struct explanation *explanation;
};

struct pod_history {
    VEC(struct attempt) attempts;
    bool never_exists; /* The name is that of a pod or a workload that the API server refuses. */
    bool found;
    bool was_found_placed;
    enum outcome outcome; /* Of the pod's last instance. */
    const char *node;
    int64_t waited_us;
};

/* Runs the scenario until the first pod of this name is gone. Of each series of failed attempts it keeps the first
 * and the last. `namespace` may be NULL. */
void explain_by_replay(const struct scenario *scenario, uint64_t seed, const char *namespace, const char *name,
                       struct pod_history *pod_history, struct error *err);
void pod_history_free(struct pod_history *pod_history);

/* Runs the scenario to its end, and explains the oldest pod that was never placed. It prefers one that was not
 * already Pending in the dump. Returns NULL if there is none. */
struct explanation *explain_after_never_placed(const struct scenario *scenario, uint64_t seed);
