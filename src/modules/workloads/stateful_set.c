/* The StatefulSet controller keeps a pod for each ordinal. It creates a pod again, with the same name and claims,
 * only once the old one is gone. Mirrors pkg/controller/statefulset/stateful_set_control.go, updateStatefulSet. */
#include "modules/workloads/controller.h"
#include "text/number.h"

/* The slot of a pod whose ordinal is below ordinals.start. */
#define NO_SLOT SIZE_MAX

/* One ordinal, and its pod if it has one. */
struct ordinal_slot {
    int64_t ordinal;
    struct owned_pod *owned;
};

struct state {
    VEC(struct ordinal_slot) slots; /* By rising ordinal. An inferred StatefulSet has the gaps that the dump has. */
    size_t settled;                 /* The slots below this index all hold available pods. */
    int32_t first_ordinal;          /* The value of ordinals.start for which the slots were laid out. */
    VEC(struct owned_pod *) below;  /* The pods whose ordinals are lower than that, by rising ordinal. */
    struct map instances;           /* How many pods each ordinal has had. */
    struct pod_set *last_complete;  /* The latest revision that all the pods have had: its currentRevision. */
};

/* Returns the number at the end of the pod's name, or -1 if there is none. */
static int64_t ordinal_of(const struct owned_pod *owned)
{
    const char *dash = strrchr(instance_pod(owned->instance)->name, '-');
    int64_t ordinal = 0;
    return dash && number_parse_integer(dash + 1, &ordinal) && ordinal < 2 * (int64_t)REPLICA_LIMIT ? ordinal : -1;
}

static int compare_ordinals(const void *a, const void *b)
{
    const struct owned_pod *left = *(struct owned_pod *const *)a, *right = *(struct owned_pod *const *)b;
    int order = COMPARE((uint64_t)ordinal_of(left), (uint64_t)ordinal_of(right));
    return order ? order : COMPARE(left->instance->serial, right->instance->serial);
}

static int64_t next_ordinal(const struct controller *controller)
{
    const struct state *state = controller->state;
    return state->slots.count ? vec_last(&state->slots).ordinal + 1 : controller->spec->first_ordinal;
}

static void add_slot(struct controller *controller, int64_t ordinal)
{
    vec_push(&((struct state *)controller->state)->slots, (struct ordinal_slot){ordinal});
}

/* Puts each pod in the slot of its ordinal. */
static void lay_out(struct controller *controller)
{
    struct state *state = controller->state;
    state->first_ordinal = controller->spec->first_ordinal;
    state->slots.count = state->below.count = state->settled = 0;
    VEC(struct owned_pod *) found = {0};
    FOR_EACH (set, controller->sets)
        vec_append(&found, (*set)->pods);
    vec_sort(&found, compare_ordinals);
    FOR_EACH (owned, found) {
        if (ordinal_of(*owned) >= 0 && ordinal_of(*owned) < state->first_ordinal) {
            (*owned)->slot = NO_SLOT;
            vec_push(&state->below, *owned);
            continue;
        }
        while (!controller->spec->is_inferred && next_ordinal(controller) < ordinal_of(*owned))
            add_slot(controller, next_ordinal(controller));
        (*owned)->slot = state->slots.count;
        add_slot(controller, MAX(next_ordinal(controller), ordinal_of(*owned)));
        vec_last(&state->slots).owned = *owned;
    }
    vec_free(&found);
}

/* Counts one more pod with the ordinal, and returns how many it had before. */
static uint32_t count_instance(struct state *state, int64_t ordinal)
{
    size_t before = GPOINTER_TO_SIZE(map_get(&state->instances, (uint64_t)ordinal));
    map_put(&state->instances, (uint64_t)ordinal, GSIZE_TO_POINTER(before + 1));
    return (uint32_t)before;
}

static void start(struct controller *controller)
{
    struct state *state = controller->state;
    state->last_complete = controller->sets.items[0];
    lay_out(controller);
    FOR_EACH (slot, state->slots)
        if (slot->owned)
            count_instance(state, slot->ordinal);
}

static void pod_changed(struct controller *controller, struct owned_pod *owned)
{
    struct state *state = controller->state;
    state->settled = MIN(state->settled, owned->slot);
    if (condition_change(owned->instance, CONDITION_EXISTS) >= 0)
        return;
    if (owned->slot != NO_SLOT)
        state->slots.items[owned->slot].owned = NULL;
    for (size_t i = state->below.count; i--;)
        if (state->below.items[i] == owned)
            vec_erase(&state->below, i);
}

/* Creates the slot's pod. Below the partition it gets the revision from before the update. Returns false if it is
 * refused. */
static bool create_pod(struct controller *controller, size_t index)
{
    struct state *state = controller->state;
    struct ordinal_slot *slot = &state->slots.items[index];
    struct pod_set *set =
        index < (size_t)controller->spec->rollout.partition ? state->last_complete : controller_current(controller);
    const char *name = FORMAT("%s-%" PRId64, controller->name, slot->ordinal);
    if (!controller_may_create(controller, set, name, MAX(controller->replicas - controller->counts.existing, 1)))
        return false;
    slot->owned = owned_pod_create(controller, set, name);
    slot->owned->slot = index;
    slot->owned->instance->queued.pod.instance_number = count_instance(state, slot->ordinal);
    owned_pod_submit(slot->owned);
    return true;
}

/* Creates the missing pods. Returns false if one is refused, or if the OrderedReady policy has to wait for a pod to
 * become available. */
static bool create_missing_pods(struct controller *controller)
{
    struct state *state = controller->state;
    while (state->slots.count < (size_t)controller->replicas)
        add_slot(controller, next_ordinal(controller));
    for (size_t i = state->settled; i < (size_t)controller->replicas; i++) {
        if (!state->slots.items[i].owned && !create_pod(controller, i))
            return false;
        const struct owned_pod *owned = state->slots.items[i].owned;
        if (owned && owned->is_available)
            state->settled += state->settled == i;
        else if (controller->spec->in_order)
            return false;
    }
    return true;
}

/* Deletes a pod that is outside the replicas. Returns false if the OrderedReady policy has to wait until it is gone. */
static bool delete_condemned(struct controller *controller, struct owned_pod *owned)
{
    if (owned && owned_pod_is_active(owned))
        owned_pod_delete(owned);
    return !owned || !controller->spec->in_order;
}

/* Deletes the pods outside the replicas, from the highest ordinal down. Returns false if it has to wait for one. */
static bool delete_condemned_pods(struct controller *controller)
{
    struct state *state = controller->state;
    for (size_t i = state->slots.count; i-- > (size_t)controller->replicas;)
        if (!delete_condemned(controller, state->slots.items[i].owned))
            return false;
    for (size_t i = state->below.count; i--;)
        if (!delete_condemned(controller, state->below.items[i]))
            return false;
    return true;
}

/* Deletes the outdated pod with the highest ordinal, once all the pods above it are available. */
static void update_one(struct controller *controller)
{
    const struct state *state = controller->state;
    for (size_t i = (size_t)controller->replicas; i-- > (size_t)controller->spec->rollout.partition;) {
        struct owned_pod *owned = state->slots.items[i].owned;
        if (owned_pod_is_outdated(owned) && owned_pod_is_active(owned)) {
            owned_pod_delete(owned);
            return;
        }
        if (!owned->is_available)
            return;
    }
}

static void reconcile(struct controller *controller)
{
    struct state *state = controller->state;
    struct pod_set *current = controller_current(controller);
    if (state->first_ordinal != controller->spec->first_ordinal)
        lay_out(controller);
    if (current->counts.available == controller->replicas && controller->counts.existing == controller->replicas)
        state->last_complete = current;
    if (create_missing_pods(controller) && delete_condemned_pods(controller) && controller_is_updating(controller))
        update_one(controller);
}

static void stop(struct controller *controller)
{
    struct state *state = controller->state;
    vec_free(&state->slots);
    vec_free(&state->below);
    map_free(&state->instances);
}

const struct controller_type type_stateful_set = {
    .state_size = sizeof(struct state), .start = start, .sync = reconcile, .pod_changed = pod_changed, .stop = stop};
