/* VolumeBinding. Mirrors volume_binding.go and binder.go in pkg/scheduler/framework/plugins/volumebinding. Binding and
 * provisioning take no time here, and a new volume is tied to the zone of the node that it was made for. */
#include "model/features.h"
#include "plugins/registry.h"
#include "sched/cycle.h"

enum { WRONG_NODE, NO_VOLUME, NO_SPACE, VOLUME_MISSING };

/* An unbound claim whose class is WaitForFirstConsumer. */
struct delayed_claim {
    struct live_claim *claim;
    size_t first_offer, offer_count;
    struct live_volume *match; /* The volume that it would get on the node that was filtered last. */
};

struct state {
    struct volumes *volumes;
    bool has_new_message;
    VEC(const struct live_claim *) bound;
    VEC(struct delayed_claim) delayed; /* Smallest first. */
    VEC(struct live_volume *) offers;  /* The volumes that suit each delayed claim, wherever they are. */
};

static const void *configure(struct read_context *in, const struct doc *arguments)
{
    field_integer(doc_get(arguments, "bindTimeoutSeconds"), 0, 0, INT64_MAX, in->err);
    return NULL;
}

static void start(void *state, const void *configured, struct cluster *cluster)
{
    ((struct state *)state)->volumes = &cluster->volumes;
    ((struct state *)state)->has_new_message = has_feature(&cluster->kubernetes, FEATURE_NEW_VOLUME_AFFINITY_MESSAGE);
}

static const char *reason(void *state, size_t index)
{
    return NAMES(((struct state *)state)->has_new_message ? "node(s) didn't match PersistentVolume's node affinity"
                                                          : "node(s) had volume node affinity conflict",
                 "node(s) didn't find available persistent volumes to bind", "node(s) did not have enough free storage",
                 "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)")[index];
}

static void stop(void *context)
{
    struct state *state = context;
    vec_free(&state->bound);
    vec_free(&state->delayed);
    vec_free(&state->offers);
}

static void add_delayed(struct state *state, struct live_claim *claim)
{
    struct delayed_claim delayed = {claim, state->offers.count, 0, NULL};
    FOR_EACH (volume, state->volumes->listed)
        if (!*claim->claim.selected_node && volume_matches_claim(*volume, claim))
            vec_push(&state->offers, *volume);
    delayed.offer_count = state->offers.count - delayed.first_offer;
    size_t at = state->delayed.count;
    while (at && state->delayed.items[at - 1].claim->claim.terms.bytes > claim->claim.terms.bytes)
        at--;
    vec_insert(&state->delayed, at, delayed);
}

static enum status_code reject_faulty(struct cycle *cycle, const struct pod_volume *volume,
                                      const struct live_claim *claim)
{
    g_autofree char *name = pod_claim_name(cycle->pod, volume);
    if (claim && claim->claim.lost)
        return cycle_reject(cycle, STATUS_UNRESOLVABLE,
                            "persistentvolumeclaim \"%s\" bound to non-existent persistentvolume \"%s\"", name,
                            claim->claim.volume_name);
    if (!claim && volume->claim_template)
        return cycle_reject(cycle, STATUS_UNRESOLVABLE,
                            "waiting for ephemeral volume controller to create the persistentvolumeclaim \"%s\"", name);
    return cycle_reject(cycle, STATUS_UNRESOLVABLE, "persistentvolumeclaim \"%s\" %s", name,
                        claim ? "is being deleted" : "not found");
}

static enum status_code pre_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    bool has_immediate = false;
    state->bound.count = state->delayed.count = state->offers.count = 0;
    FOR_EACH (volume, cycle->pod->spec->volumes) {
        if (!volume->claim_name && !volume->claim_template)
            continue;
        struct live_claim *claim = volumes_claim_of(state->volumes, cycle->pod, volume);
        if (!claim || claim->claim.lost || claim->claim.deleting)
            return reject_faulty(cycle, volume, claim);
        if (claim_is_bound(claim))
            vec_push(&state->bound, claim);
        else if (!*claim->claim.volume_name && claim->class && claim->class->waits_for_consumer)
            add_delayed(state, claim);
        else
            has_immediate = true;
    }
    if (has_immediate)
        return cycle_reject(cycle, STATUS_UNRESOLVABLE, "pod has unbound immediate PersistentVolumeClaims");
    return state->bound.count || state->delayed.count ? STATUS_SUCCESS : STATUS_SKIP;
}

static bool is_reachable(const struct live_volume *volume, const struct node *node)
{
    return node_terms_match(&volume->spec->affinity, node->spec->labels, NULL);
}

static struct live_volume *best_offer(const struct state *state, const struct delayed_claim *delayed,
                                      const struct node *node)
{
    struct live_volume *best = NULL;
    for (size_t i = 0; i < delayed->offer_count; i++) {
        struct live_volume *volume = state->offers.items[delayed->first_offer + i];
        bool taken = false;
        for (const struct delayed_claim *earlier = state->delayed.items; earlier < delayed; earlier++)
            taken |= earlier->match == volume;
        if (!taken && volume->claim_key)
            return is_reachable(volume, node) ? volume : NULL;
        if (!taken && (!best || volume->spec->terms.bytes < best->spec->terms.bytes) && is_reachable(volume, node))
            best = volume;
    }
    return best;
}

static uint64_t provisioning_faults(const struct storage *storage, const struct live_claim *claim,
                                    const struct node *node)
{
    const struct storage_class *class = claim->class;
    if (!storage_class_provisions(class) || !node_terms_match(&class->allowed_topologies, node->spec->labels, NULL))
        return bit(NO_VOLUME);
    if (!claim->claim.terms.bytes ||
        !symbols_contain((symbol_list){storage->drivers_with_capacity.items, storage->drivers_with_capacity.count},
                         class->provisioner))
        return 0;
    FOR_EACH (capacity, storage->capacities)
        if (capacity->storage_class == class->name && capacity->bytes >= claim->claim.terms.bytes &&
            selector_matches(&capacity->topology, node->spec->labels))
            return 0;
    return bit(NO_SPACE);
}

/* Finds a volume on the node for each delayed claim, or checks that one can be provisioned. Returns the reasons against
 * the node as bits, or 0 if there are none. */
static uint64_t match_delayed(struct state *state, const struct node *node)
{
    FOR_EACH (delayed, state->delayed) {
        if (*delayed->claim->claim.selected_node && delayed->claim->claim.selected_node != node->name)
            return bit(NO_VOLUME);
        delayed->match = best_offer(state, delayed, node);
    }
    uint64_t faults = 0;
    FOR_EACH (delayed, state->delayed)
        if (!faults && !delayed->match)
            faults = provisioning_faults(state->volumes->storage, delayed->claim, node);
    return faults;
}

static struct status filter(void *context, const struct cycle *cycle, const struct node_view *view)
{
    struct state *state = context;
    uint64_t faults = 0;
    FOR_EACH (claim, state->bound)
        if (!faults)
            faults = !(*claim)->volume                             ? bit(VOLUME_MISSING)
                     : !is_reachable((*claim)->volume, view->node) ? bit(WRONG_NODE)
                                                                   : 0;
    faults |= match_delayed(state, view->node);
    return faults ? (struct status){STATUS_UNRESOLVABLE, faults} : FITS;
}

static bool reserve(void *context, struct cycle *cycle, const struct node *node)
{
    struct state *state = context;
    if (!state->delayed.count || match_delayed(state, node))
        return true;
    FOR_EACH (delayed, state->delayed)
        volumes_reserve(delayed->claim, delayed->match, node);
    return true;
}

static void unreserve(void *context, const struct pod *pod, const struct node *node)
{
    struct state *state = context;
    FOR_EACH (volume, pod->spec->volumes) {
        struct live_claim *claim = volumes_claim_of(state->volumes, pod, volume);
        if (claim && claim->reserved)
            volumes_unreserve(state->volumes, claim);
    }
}

static bool pre_bind(void *context, const struct pod *pod, const struct node *node)
{
    struct state *state = context;
    FOR_EACH (volume, pod->spec->volumes) {
        struct live_claim *claim = volumes_claim_of(state->volumes, pod, volume);
        if (claim && claim->reserved)
            volumes_bind(state->volumes, claim, node);
    }
    return true;
}

const struct plugin plugin_volume_binding = {
    .name = "VolumeBinding",
    .summary = "keeps a pod where its claims are bound, or can be",
    .arguments = NAMES("bindTimeoutSeconds"),
    .points = AT(PRE_FILTER) | AT(FILTER) | AT(PRE_SCORE) | AT(SCORE) | AT(RESERVE) | AT(PRE_BIND),
    .dependence = DEPENDS_ON_PODS,
    .error_without_pre_filter = "not found",
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_filter = pre_filter,
    .filter = filter,
    .reason = reason,
    .reserve = reserve,
    .unreserve = unreserve,
    .pre_bind = pre_bind,
    .events_to_register = EVENT_NODE_ADDED | EVENT_VOLUME_BOUND,
};
