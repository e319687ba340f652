/* The Deployment controller divides the replicas among the Deployment's ReplicaSets. Mirrors
 * pkg/controller/deployment/deployment_controller.go, syncDeployment. */
#include "modules/workloads/controller.h"

struct state {
    int64_t replicas_shared; /* The number of replicas for which the sets were last sized. */
};

static int64_t total_desired(const struct controller *controller)
{
    int64_t total = 0;
    FOR_EACH (set, controller->sets)
        total += (*set)->desired;
    return total;
}

static void start(struct controller *controller)
{
    FOR_EACH (set, controller->sets)
        (*set)->desired =
            (*set)->revision->replicas == AS_MANY_AS_FOUND ? (*set)->counts.active : (*set)->revision->replicas;
    ((struct state *)controller->state)->replicas_shared = controller->replicas;
}

/* Returns the replicas plus maxSurge. */
static int64_t max_pods(const struct controller *controller)
{
    const struct rollout *rollout = &controller->spec->rollout;
    return controller->replicas +
           (rollout->strategy == ROLLOUT_ROLLING ? int_or_percent_rounded_up(rollout->surge, controller->replicas) : 0);
}

/* Scaling in the middle of an update keeps the sets in proportion, and gives the largest set what rounding leaves
 * over. Mirrors sync.go, scale. */
static void rescale(struct controller *controller)
{
    int64_t before = total_desired(controller);
    struct pod_set *largest = controller_current(controller);
    FOR_EACH (set, controller->sets)
        largest = (*set)->desired > largest->desired ? *set : largest;
    int64_t after = largest->desired == before || !controller->replicas || controller_is_paused(controller)
                        ? controller->replicas
                        : max_pods(controller);
    FOR_EACH (set, controller->sets)
        (*set)->desired = before ? ((*set)->desired * after + before / 2) / before : 0;
    int64_t rest = after - total_desired(controller);
    largest->desired = MAX(largest->desired + rest, 0);
}

/* The new set grows only when all the old pods are gone. Mirrors recreate.go, rolloutRecreate. */
static void rollout_recreate(struct controller *controller)
{
    struct pod_set *current = controller_current(controller);
    FOR_EACH (set, controller->sets)
        (*set)->desired = *set == current ? (*set)->desired : 0;
    if (controller->counts.existing == current->counts.existing)
        current->desired = controller->replicas;
}

/* Shrinks the old sets by at most `limit` pods, the oldest set first. Returns by how many they shrank. */
static int64_t shrink_old(struct controller *controller, int64_t limit, bool unavailable_only)
{
    int64_t shrunk = 0;
    for (size_t i = 0; i + 1 < controller->sets.count && shrunk < limit; i++) {
        struct pod_set *set = controller->sets.items[i];
        int64_t step = MIN(limit - shrunk, MAX(set->desired - (unavailable_only ? set->counts.available : 0), 0));
        set->desired -= step;
        shrunk += step;
    }
    return shrunk;
}

/* Grows the new set within maxSurge, and shrinks the old sets within maxUnavailable, until neither can go further.
 * Mirrors rolling.go, rolloutRolling. */
static void rollout_rolling(struct controller *controller)
{
    struct pod_set *current = controller_current(controller);
    int64_t replicas = controller->replicas,
            unavailable = int_or_percent_rounded_down(controller->spec->rollout.unavailable, replicas);
    int64_t min_available = replicas - MIN(unavailable || max_pods(controller) > replicas ? unavailable : 1, replicas);
    if (!controller_may_grow(controller, current, replicas))
        return;
    for (int64_t shrunk = 1; shrunk;) {
        int64_t surge_left = max_pods(controller) - total_desired(controller), available = 0;
        current->desired = MIN(current->desired + MAX(surge_left, 0), replicas);
        FOR_EACH (set, controller->sets)
            available += MIN((*set)->counts.available, (*set)->desired);
        int64_t max_scaled_down =
            total_desired(controller) - min_available - MAX(current->desired - current->counts.available, 0);
        shrunk = max_scaled_down > 0 ? shrink_old(controller, max_scaled_down, true) +
                                           shrink_old(controller, available - min_available, false)
                                     : 0;
    }
}

static void reconcile(struct controller *controller)
{
    struct state *state = controller->state;
    const struct rollout *rollout = &controller->spec->rollout;
    if (state->replicas_shared != controller->replicas || controller_is_paused(controller))
        rescale(controller);
    state->replicas_shared = controller->replicas;
    if (!controller_is_paused(controller))
        (rollout->strategy == ROLLOUT_ROLLING ? rollout_rolling : rollout_recreate)(controller);
    FOR_EACH (set, controller->sets)
        replica_set_sync(controller, *set);
}

const struct controller_type type_deployment = {.state_size = sizeof(struct state), .start = start, .sync = reconcile};
