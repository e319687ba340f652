/* Asks a scenario why. */
#pragma once

#include "world/world.h"

typedef void explanation_visitor(void *context, const struct explanation *explanation);

/* Judges each pod on its own, as the first decision of a scheduler that has just started. */
void explain_at_start(const struct scenario *scenario, uint64_t seed, const listed_pods *pods,
                      explanation_visitor *visit, void *context, struct error *err);

struct attempt {
    int64_t time_us;
    uint32_t instance;
    size_t repeats; /* Failed attempts just before this one that are left out. */
    struct explanation *explanation;
};

struct pod_history {
    VEC(struct attempt) attempts;
    bool found;
    bool was_found_placed;
    enum outcome outcome; /* Of its last life. */
    const char *node;
    int64_t waited_us;
};

/* Replays until the first pod of this name is gone. Of each stretch of failed attempts it keeps the first and the
 * last. `namespace` may be NULL. */
void explain_by_replay(const struct scenario *scenario, uint64_t seed, const char *namespace, const char *name,
                       struct pod_history *pod_history, struct error *err);
void pod_history_free(struct pod_history *pod_history);

/* Replays to the end, and explains the first of the pods that were never placed. NULL if there is none. */
struct explanation *explain_after_never_placed(const struct scenario *scenario, uint64_t seed);
