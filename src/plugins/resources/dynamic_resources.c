/* DynamicResources. Mirrors pkg/scheduler/framework/plugins/dynamicresources/dynamicresources.go. The cluster itself
 * allocates the devices when the pod is assumed, so Reserve and PreBind have nothing to do here. */
#include "cluster/claim_plan.h"
#include "plugins/registry.h"
#include "sched/fast/hooks.h"

enum { CANNOT_ALLOCATE, NOT_AVAILABLE, TIMED_OUT, FAILED };

struct state {
    struct cluster *cluster;
    uint64_t prepared_cycle;
    bool has_claims; /* The pod of that cycle has some, and they all exist. */
    struct claim_plan plan;
    /* A claim of the pod that is allocated, that no other pod uses, and that some node was rejected for. */
    struct shared_claim *misplaced;
};

static const void *configure(struct read_context *in, const struct doc *arguments)
{
    field_duration_us(doc_get(arguments, "filterTimeout"), 0, in->err);
    field_duration_us(doc_get(arguments, "bindingTimeout"), 0, in->err);
    return NULL;
}

static void start(void *state, const void *configured, struct cluster *cluster)
{
    ((struct state *)state)->cluster = cluster;
}

static void stop(void *state)
{
    claim_plan_free(&((struct state *)state)->plan);
}

static const char *absence_of(const struct pod *pod, struct claim_fault fault)
{
    return intern_text(FORMAT("%s %s/%s %s", fault.entry->is_template ? "ResourceClaimTemplate" : "ResourceClaim",
                              pod->spec->namespace, fault.entry->source,
                              fault.kind == CLAIM_IS_MISSING ? "does not exist" : "is being deleted"));
}

static const char *why_held(void *context, const struct pod *pod)
{
    struct state *state = context;
    if (!pod->spec->claims.entries.count)
        return NULL;
    struct claim_fault fault = claim_plan_make(&state->plan, &state->cluster->devices, pod);
    return fault.kind == CLAIM_IS_MISSING || fault.kind == CLAIM_IS_DELETED ? absence_of(pod, fault) : NULL;
}

static bool pre_enqueue(void *state, const struct pod *pod)
{
    return !why_held(state, pod);
}

/* Returns the claim if it is allocated although nothing uses it. */
static struct shared_claim *idle_claim(const struct state *state, const struct held_claim *held)
{
    struct shared_claim *claim = devices_shared_claim(&state->cluster->devices, held->key);
    return claim->pods || claim->other_consumers ? NULL : claim;
}

static enum status_code pre_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    const struct pod *pod = cycle->pod;
    state->prepared_cycle = cycle->number;
    state->has_claims = false;
    if (!pod->spec->claims.entries.count && !devices_served_for(&state->cluster->devices, pod))
        return STATUS_SKIP;
    state->misplaced = NULL;
    struct claim_fault fault = claim_plan_make(&state->plan, &state->cluster->devices, pod);
    if (fault.kind) {
        cycle->wait_reason = fault.kind == CLAIM_IS_FULL ? "resourceclaim in use"
                             : fault.kind == CLASS_IS_MISSING
                                 ? intern_text(FORMAT("request %s: device class %s does not exist", fault.demand->name,
                                                      fault.demand->device_class))
                                 : absence_of(pod, fault);
        return cycle_reject(cycle, STATUS_UNRESOLVABLE, "%s", cycle->wait_reason);
    }
    state->has_claims = true;
    /* The shortcuts know neither of devices that stand in for a node's resources, nor of a PostFilter that frees some.
     */
    cycle->takes_shortcuts &= !state->plan.served;
    FOR_EACH (held, state->plan.allocated)
        cycle->takes_shortcuts &= !idle_claim(state, held);
    return STATUS_SUCCESS;
}

static struct status filter(void *context, const struct cycle *cycle, const struct node_view *view)
{
    struct state *state = context;
    struct devices *devices = &state->cluster->devices;
    enum search_result result = claim_plan_search(&state->plan, devices, cycle->pod, view->node);
    if (result == SEARCH_ERROR) {
        cycle_fail_filter(cycle, "DynamicResources", devices->allocator.error->str,
                          "allocating its devices fails with an error");
        return REJECT(UNRESOLVABLE, FAILED);
    }
    if (result != SEARCH_FOUND)
        return REJECT(UNRESOLVABLE, result == SEARCH_TIMED_OUT ? TIMED_OUT : CANNOT_ALLOCATE);
    struct status status = FITS;
    FOR_EACH (held, state->plan.allocated) {
        if (allocation_is_available(held->allocation, view->node))
            continue;
        status = REJECT(UNRESOLVABLE, NOT_AVAILABLE);
        state->misplaced = state->misplaced ? state->misplaced : idle_claim(state, held);
    }
    return status;
}

static enum post_filter_result post_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    if (state->prepared_cycle != cycle->number) {
        cycle_note(cycle, "not found");
        return POST_FILTER_ERROR;
    }
    bool deallocates = state->has_claims && state->misplaced;
    if (deallocates)
        cycle_deallocate(cycle, state->misplaced);
    cycle_note(cycle, deallocates         ? "deallocation of ResourceClaim completed"
                      : state->has_claims ? "still not schedulable"
                                          : "no new claims to deallocate");
    return POST_FILTER_NO_HELP;
}

/* Without alternatives every node scores 0. */
static enum score_plan pre_score(void *context, struct cycle *cycle)
{
    const struct state *state = context;
    if (state->prepared_cycle != cycle->number || !state->has_claims)
        return SCORE_SKIP;
    FOR_EACH (wanted, state->plan.wanted)
        FOR_EACH (request, wanted->claim->requests)
            if (request->has_alternatives)
                return SCORE_EACH_NODE;
    FOR_EACH (held, state->plan.allocated)
        if (held->allocation->preference)
            return SCORE_EACH_NODE;
    return SCORE_SKIP;
}

static int64_t score(void *context, const struct cycle *cycle, const struct node *node)
{
    struct state *state = context;
    struct devices *devices = &state->cluster->devices;
    return claim_plan_search(&state->plan, devices, cycle->pod, node) == SEARCH_FOUND
               ? claim_plan_preference(&state->plan, devices)
               : 0;
}

static bool queueing_hint(void *context, const struct pod *pod, const struct cluster_event *event)
{
    const struct state *state = context;
    return event->kind != EVENT_POD_GONE || state->cluster->devices.last_release == event->pod->submission + 1;
}

/* Only a pod that leaves a node frees that node's own devices, once the claims of the input are in pods' hands. */
static bool is_local(void *context, const struct cycle *cycle)
{
    const struct state *state = context;
    const struct device_inventory *inventory = state->cluster->devices.inventory;
    FOR_EACH (entry, cycle->pod->spec->claims.entries)
        if (!entry->is_template)
            return false;
    return inventory && !inventory->network_devices.count && !state->cluster->devices.has_idle_claims;
}

static const struct fast_hooks fast_hooks = {.is_local = is_local};

const struct plugin plugin_dynamic_resources = {
    .name = "DynamicResources",
    .summary = "finds devices for resource claims; favours nodes that meet their first alternatives",
    .arguments = NAMES("filterTimeout", "bindingTimeout"),
    .points = AT(PRE_ENQUEUE) | AT(PRE_FILTER) | AT(FILTER) | AT(POST_FILTER) | AT(SCORE) | AT(RESERVE) | AT(PRE_BIND),
    .dependence = DEPENDS_ON_PODS,
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_enqueue = pre_enqueue,
    .why_held = why_held,
    .pre_filter = pre_filter,
    .filter = filter,
    .reasons = NAMES("cannot allocate all claims", "resourceclaim not available on the node",
                     "timed out trying to allocate devices", "allocating its devices fails with an error"),
    .post_filter = post_filter,
    .pre_score = pre_score,
    .score = score,
    .normalize = normalize_by_highest,
    .events_to_register = EVENT_NODE_ADDED | EVENT_POD_GONE | EVENT_CLAIM_DEALLOCATED,
    .queueing_hint = queueing_hint,
    .fast = &fast_hooks,
};
