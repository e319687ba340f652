/* The Deployment controller divides the replicas among the Deployment's ReplicaSets. Mirrors
 * pkg/controller/deployment/deployment_controller.go, syncDeployment. */
#include <math.h>

#include "modules/workloads/controller.h"

struct state {
    /* The replicas for which the sets were last sized, and those plus maxSurge. */
    int64_t replicas_shared, limit_shared;
};

static int64_t total_desired(const struct controller *controller)
{
    int64_t total = 0;
    FOR_EACH (set, controller->sets)
        total += (*set)->desired;
    return total;
}

/* Returns the replicas plus maxSurge. */
static int64_t max_pods(const struct controller *controller)
{
    const struct rollout *rollout = &controller->spec->rollout;
    return controller->replicas +
           (rollout->strategy == ROLLOUT_ROLLING ? int_or_percent_rounded_up(rollout->surge, controller->replicas) : 0);
}

static void note_shared(struct controller *controller)
{
    *(struct state *)controller->state = (struct state){controller->replicas, max_pods(controller)};
}

static void start(struct controller *controller)
{
    FOR_EACH (set, controller->sets)
        (*set)->desired =
            (*set)->revision->replicas == AS_MANY_AS_FOUND ? (*set)->counts.active : (*set)->revision->replicas;
    note_shared(controller);
}

/* A set that has replicas, with its place in the order in which the sets get their shares of a change. */
struct share {
    struct pod_set *set;
    int64_t tie_break;
};

static int compare_shares(const void *a, const void *b)
{
    const struct share *left = a, *right = b;
    return left->set->desired != right->set->desired ? COMPARE(right->set->desired, left->set->desired)
                                                     : COMPARE(left->tie_break, right->tie_break);
}

/* Resizes each set by the ratio of the new limit on pods to the old one. The largest set goes first, and gets what
 * rounding leaves over. Among equals, newer sets grow first and older sets shrink first. */
static void scale_in_proportion(struct controller *controller, int64_t old_limit, int64_t limit)
{
    int64_t left = limit - total_desired(controller), sign = left > 0 ? 1 : -1;
    VEC(struct share) shares = {0};
    FOR_EACH (set, controller->sets)
        if ((*set)->desired)
            vec_push(&shares, (struct share){*set, -sign * (set - controller->sets.items)});
    vec_sort(&shares, compare_shares);
    FOR_EACH (share, shares) {
        int64_t change = llround((double)share->set->desired * (double)limit / (double)old_limit) - share->set->desired;
        change = !left ? 0 : sign > 0 ? MIN(change, left) : MAX(change, left);
        share->set->desired += change;
        left -= change;
    }
    if (shares.count)
        shares.items[0].set->desired = MAX(shares.items[0].set->desired + left, 0);
    vec_free(&shares);
}

/* Follows a change of the replicas, without advancing a rollout. Mirrors sync.go, scale. */
static void rescale(struct controller *controller)
{
    const struct state *state = controller->state;
    struct pod_set *current = controller_current(controller), *only = current;
    size_t active_sets = 0;
    FOR_EACH (set, controller->sets) {
        active_sets += (*set)->desired > 0;
        only = (*set)->desired ? *set : only;
    }
    int64_t total = total_desired(controller);
    if (active_sets <= 1) {
        only->desired = controller->replicas;
    } else if (controller->spec->is_inferred && controller_is_paused(controller)) {
        /* Nothing says that its pods are in the middle of a rollout, so it does not surge. */
        scale_in_proportion(controller, total, controller->replicas);
    } else if (state->replicas_shared == controller->replicas && current->desired == controller->replicas &&
               current->counts.available == controller->replicas) {
        FOR_EACH (set, controller->sets)
            (*set)->desired = *set == current ? current->desired : 0;
    } else if (controller->spec->rollout.strategy == ROLLOUT_ROLLING) {
        scale_in_proportion(controller, state->limit_shared ? state->limit_shared : total,
                            controller->replicas ? max_pods(controller) : 0);
    }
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
    const struct state *state = controller->state;
    const struct rollout *rollout = &controller->spec->rollout;
    if (state->replicas_shared != controller->replicas || controller_is_paused(controller))
        rescale(controller);
    note_shared(controller);
    if (!controller_is_paused(controller))
        (rollout->strategy == ROLLOUT_ROLLING ? rollout_rolling : rollout_recreate)(controller);
    FOR_EACH (set, controller->sets)
        replica_set_sync(controller, *set);
}

const struct controller_type type_deployment = {.state_size = sizeof(struct state), .start = start, .sync = reconcile};
