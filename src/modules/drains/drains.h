/* Drains nodes, as `kubectl drain --ignore-daemonsets --force` does after the cordon. Whoever cordons a node may ask
 * for a drain, and an uncordon cancels it. */
#pragma once

#include "world/world.h"

struct drains;

struct drains *drains_of(const struct world *world);

/* The options of a drain, for a module that waits for it to end. */
struct drain_order {
    int64_t force_us;    /* From this time on the budgets are ignored. */
    struct timer *timer; /* Fires when the drain ends, in whatever way. */
    timer_handler *fire;
    int64_t max_grace_us; /* 0 leaves each pod its own grace period. */
};

/* Cordons and drains the machine. If another module was waiting for a drain of it, that module's timer fires. */
void drains_order(struct drains *drains, struct machine *machine, struct drain_order order);

/* Whether the machine's drain has pods left that it could not evict. */
bool drains_are_refused(const struct drains *drains, const struct machine *machine);
