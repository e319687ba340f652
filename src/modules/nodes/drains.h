/* What `kubectl drain --ignore-daemonsets --force` does after the cordon. An uncordon calls it off. */
#pragma once

#include "modules/workloads/budgets.h"

/* All zero but the first two is ready. */
struct drains {
    struct world *world;
    struct budgets *budgets;
    VEC(struct drain *) by_node, under_way;
    size_t unfinished;
    uint64_t changes_seen; /* Of the budgets. */
};

/* For whoever waits on a drain. */
struct drain_order {
    int64_t force_us;    /* From then on the budgets are ignored. */
    struct timer *timer; /* Is set for the moment at which the drain ends, in whatever way. */
    timer_handler *fire;
    int64_t longest_grace_us; /* 0 leaves the pods' own. */
};

void drains_order(struct drains *drains, struct machine *machine, struct drain_order order);

/* Whether the machine's drain has pods left that it could not evict. */
bool drains_are_refused(const struct drains *drains, const struct machine *machine);
void drains_note_machine(struct drains *drains, const struct machine *machine);
void drains_note_pod(struct drains *drains, const struct pod_instance *instance);
/* Something has happened that may let a refused eviction pass. */
void drains_retry(struct drains *drains);

/* Warns of those that are still under way. Returns how many drains did not finish in the whole run. */
size_t drains_finish(struct drains *drains);
void drains_free(struct drains *drains);
