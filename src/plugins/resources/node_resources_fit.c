/* NodeResourcesFit. Mirrors pkg/scheduler/framework/plugins/noderesources/fit.go. Unlike kube-scheduler, it fits
 * nvidia.com/gpu card by card, so that pods can share a card. See Filter and fitsRequest there. */
#include <math.h>

#include "base/lanes.h"
#include "model/features.h"
#include "plugins/registry.h"
#include "plugins/resources/fit_score.h"
#include "sched/fast/hooks.h"

struct arguments {
    struct fit_scoring scoring;
    symbol_list ignored_names, ignored_groups;
};

struct state {
    const struct fit_scoring *scoring;
    const struct catalog *catalog;
    uint64_t ignored; /* Bits by resource. */
    const struct devices *devices;
};

static const void *configure(struct read_context *in, const struct doc *doc)
{
    struct arguments arguments = {
        .scoring = fit_scoring_read(in, doc_get(doc, "scoringStrategy")),
        .ignored_names = read_symbols(in, doc_get(doc, "ignoredResources")),
        .ignored_groups = read_symbols(in, doc_get(doc, "ignoredResourceGroups")),
    };
    FOR_EACH (group, arguments.ignored_groups)
        if (strchr(*group, '/'))
            error_at(in->err, doc_get(doc, "ignoredResourceGroups")->where,
                     "give the part before the slash, or use ignoredResources",
                     "resource group name can't contain '/'");
    return arena_copy(&in->catalog->arena, &arguments, sizeof arguments);
}

static void start(void *context, const void *configured, struct cluster *cluster)
{
    const struct arguments *arguments = configured;
    struct state *state = context;
    *state = (struct state){&arguments->scoring, cluster->catalog, 0, &cluster->devices};
    for (int id = 0; id < cluster->catalog->resource_count; id++) {
        const struct resource *resource = &cluster->catalog->resources[id];
        g_autofree char *group = g_strndup(resource->name, strcspn(resource->name, "/"));
        if (resource->extended && (symbols_contain(arguments->ignored_names, resource->name) ||
                                   symbols_contain(arguments->ignored_groups, catalog_find(cluster->catalog, group))))
            state->ignored |= bit((size_t)id);
    }
}

static int64_t unless_ignored(const struct state *state, int resource, int64_t request)
{
    return state->ignored & bit((size_t)resource) ? 0 : request;
}

static void check(struct status *status, const struct node_view *view, int resource, int64_t request)
{
    int64_t allocatable = view->node->allocatable[resource];
    if (request <= allocatable - view->requested->amounts[resource] || !request)
        return;
    status->reasons |= bit((size_t)resource);
    status->code = MAX(status->code,
                       request > allocatable && resource != RESOURCE_PODS ? STATUS_UNRESOLVABLE : STATUS_UNSCHEDULABLE);
}

static struct status fit(const struct state *state, const struct pod *pod, const struct node_view *view)
{
    /* DynamicResources checks the extended resources that devices serve on this node. */
    struct state lenient = {.ignored = state->ignored | node_delegated_resources(view->node, state->devices->served)};
    state = &lenient;
    struct status status = FITS;
    check(&status, view, RESOURCE_PODS, 1);
    check(&status, view, RESOURCE_CPU, pod->requests.cpu.amount);
    check(&status, view, RESOURCE_MEMORY, pod->requests.memory.amount);
    FOR_EACH (other, pod->spec->other_requests)
        check(&status, view, other->resource, unless_ignored(state, other->resource, other->amount));
    int64_t gpu_milli = unless_ignored(state, RESOURCE_GPU, pod->requests.gpu_milli);
    if (gpu_milli) {
        check(&status, view, RESOURCE_GPU, gpu_milli);
        if (!requested_cards_fit(view->requested, gpu_milli))
            status = (struct status){MAX(status.code, STATUS_UNSCHEDULABLE), status.reasons | bit(RESOURCE_GPU)};
    }
    return status;
}

static struct status filter(void *state, const struct cycle *cycle, const struct node_view *view)
{
    struct status status = fit(state, cycle->pod, view);
    if (status.code == STATUS_UNRESOLVABLE &&
        !has_feature(&cycle->cluster->kubernetes, FEATURE_OVERSIZED_IS_UNRESOLVABLE))
        status.code = STATUS_UNSCHEDULABLE;
    return status;
}

static const char *reason(void *state, size_t index)
{
    return ((struct state *)state)->catalog->resources[index].shortage;
}

/* A request of zero passes even on an overcommitted node. */
static double min_free_for(int64_t request)
{
    return request ? (double)request : -HUGE_VAL;
}

ALWAYS_INLINE const double *column_at(const struct cycle *cycle, int resource, size_t block, bool when_empty)
{
    const struct column *column = &cycle->cluster->columns.resources[resource];
    return (when_empty ? column->allocatable : column->free) + block * WORD_BITS;
}

/* The nodes of a block that have room for every request, or would have when empty. */
ALWAYS_INLINE uint64_t has_free_resources(enum kernel kernel, const struct state *state, const struct cycle *cycle,
                                          size_t block, bool when_empty)
{
    const struct pod *pod = cycle->pod;
    uint64_t nodes =
        both_at_least(kernel, column_at(cycle, RESOURCE_CPU, block, when_empty), min_free_for(pod->requests.cpu.amount),
                      column_at(cycle, RESOURCE_MEMORY, block, when_empty), min_free_for(pod->requests.memory.amount));
    if (nodes && unless_ignored(state, RESOURCE_GPU, pod->requests.gpu_milli)) {
        const struct columns *columns = &cycle->cluster->columns;
        const double *sum = column_at(cycle, RESOURCE_GPU, block, when_empty);
        const double *cards =
            (pod->requests.gpu_milli < MILLI ? columns->largest_share : columns->free_cards) + block * WORD_BITS;
        nodes &= both_at_least(kernel, sum, (double)pod->requests.gpu_milli, when_empty ? sum : cards,
                               (double)pod->requests.gpu_milli);
    }
    FOR_EACH (other, pod->spec->other_requests) {
        const double *column = column_at(cycle, other->resource, block, when_empty);
        if (nodes && unless_ignored(state, other->resource, other->amount))
            nodes &= both_at_least(kernel, column, (double)other->amount, column, (double)other->amount);
    }
    return nodes;
}
PER_KERNEL(uint64_t, has_free_resources,
           (const struct state *state, const struct cycle *cycle, size_t block, bool when_empty), state, cycle, block,
           when_empty);

static uint64_t filter_batch(void *state, const struct cycle *cycle, size_t block, uint64_t asked)
{
    return asked & cycle->cluster->columns.has_slot[block] &
           has_free_resources_by_kernel[cycle->kernel](state, cycle, block, false);
}

static uint64_t resolvable_batch(void *state, const struct cycle *cycle, size_t block, uint64_t asked)
{
    if (!has_feature(&cycle->cluster->kubernetes, FEATURE_OVERSIZED_IS_UNRESOLVABLE))
        return asked;
    return asked & has_free_resources_by_kernel[cycle->kernel](state, cycle, block, true);
}

static struct resources min_free_resources(void *state, const struct pod *pod)
{
    bool may_come_from_devices = ((struct state *)state)->devices->served & bit(RESOURCE_GPU);
    return (struct resources){pod->requests.cpu.amount, pod->requests.memory.amount,
                              may_come_from_devices ? 0 : unless_ignored(state, RESOURCE_GPU, pod->requests.gpu_milli)};
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    return fit_score(((struct state *)state)->scoring, cycle->pod, node);
}

static bool score_batch(void *state, const struct cycle *cycle, struct span span, int32_t weight, int32_t *totals)
{
    return fit_score_batch(((struct state *)state)->scoring, cycle, span, weight, totals);
}

/* Whether the updated pod has given up some of a resource that `pod` requests. */
static bool frees_a_request_of(const struct pod *pod, const struct cluster_event *event)
{
    for (int resource = RESOURCE_CPU; resource < RESOURCE_LIMIT; resource++)
        if (pod_request(pod, resource).amount &&
            pod_request(event->pod, resource).amount < pod_request(event->old_pod, resource).amount)
            return true;
    return false;
}

static bool queueing_hint(void *context, const struct pod *pod, const struct cluster_event *event)
{
    if (event->kind == EVENT_POD_GONE)
        return true;
    if (event->kind == EVENT_POD_SCALED_DOWN)
        return event->pod == pod || frees_a_request_of(pod, event);
    /* kube-scheduler's hint does not know of ignored resources. */
    struct state strict = {.devices = ((struct state *)context)->devices};
    struct requested_copy empty = {
        .requested = {.amounts = empty.amounts, .cards = event->node->requested.cards, .card_milli = empty.card_milli}};
    return fit(&strict, pod, &(struct node_view){.node = event->node, .requested = &empty.requested}).code ==
           STATUS_SUCCESS;
}

static const struct fast_hooks fast_hooks = {
    .filter_batch = filter_batch,
    .resolvable_batch = resolvable_batch,
    .score_batch = score_batch,
};

const struct plugin plugin_node_resources_fit = {
    .name = "NodeResourcesFit",
    .summary = "fits requests into what is free; scores by how full a node would be",
    .arguments = NAMES("scoringStrategy", "ignoredResources", "ignoredResourceGroups"),
    .points = AT(PRE_FILTER) | AT(FILTER) | AT(PRE_SCORE) | AT(SCORE),
    .dependence = DEPENDS_ON_RESOURCES,
    .error_without_pre_filter = "error reading \"PreFilterNodeResourcesFit\" from cycleState: not found",
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start,
    .filter = filter,
    .reason = reason,
    .min_free_resources = min_free_resources,
    .score = score,
    .scores_devices_as_resources = true,
    .events_to_register = EVENT_POD_GONE | EVENT_POD_SCALED_DOWN | EVENT_NODE_ADDED,
    .queueing_hint = queueing_hint,
    .fast = &fast_hooks,
};
