/* Coscheduling. Mirrors pkg/coscheduling/coscheduling.go and core/core.go of kubernetes-sigs/scheduler-plugins.
 * Upstream, a gang that does not fit is gathered and rejected over and over, as fast as the scheduler can go.
 * Attempts take no time here, so a rejected gang instead waits for something to change, serves the backoff of its
 * pods, and is then retried as a whole. See PreFilter, PostFilter and Permit there. */
#include "base/clock.h"
#include "model/gang.h"
#include "plugins/registry.h"
#include "sched/permit.h"

struct arguments {
    int64_t timeout_us, backoff_us;
    double rejection_threshold;
};

struct state {
    const struct arguments *arguments;
    const struct cluster *cluster;
    struct waiting_pods *waiting_pods; /* NULL until `permit` or `post_filter` has set it. */
};

static const void *configure(struct read_context *in, const struct doc *doc)
{
    struct arguments arguments = {
        field_integer(doc_get(doc, "permitWaitingTimeSeconds"), 60, 0, INT32_MAX, in->err) * SECOND_US,
        field_integer(doc_get(doc, "podGroupBackoffSeconds"), 0, 0, INT32_MAX, in->err) * SECOND_US,
        (double)field_integer(doc_get(doc, "podGroupRejectPercentage"), 10, 0, 100, in->err) / 100};
    arguments.timeout_us = arguments.timeout_us ? arguments.timeout_us : MINUTE_US;
    return arena_copy(&in->catalog->arena, &arguments, sizeof arguments);
}

static void start(void *state, const void *configured, struct cluster *cluster)
{
    *(struct state *)state = (struct state){configured, cluster};
}

/* Sorts by priority, then time, then gang, so that a gang's pods stay together. The three are packed into two words. */
static struct queue_key queue_sort(void *state, const struct pod *pod, int64_t timestamp_us)
{
    const struct gang *gang = pod->gang;
    int64_t time_us = !gang                         ? queued_pod_of(pod)->submitted_us
                      : gang->attempts.was_rejected ? gang->attempts.rejected_us
                                                    : gang->created_us;
    return (struct queue_key){-(int64_t)pod->priority * INT32_MAX + (time_us >> 32),
                              (time_us & UINT32_MAX) << 31 | (gang ? (int64_t)(gang->number + 1) & INT32_MAX : 0)};
}

/* The resource of which the whole cluster has too little left for the gang, or -1. */
static int find_gap(const struct cluster *cluster, const struct gang *gang)
{
    int64_t free[RESOURCE_LIMIT] = {0};
    FOR_EACH (node, cluster->order) {
        free[RESOURCE_PODS] += node_free(*node, RESOURCE_PODS);
        FOR_EACH (amount, gang->spec->min_resources)
            if (amount->resource != RESOURCE_PODS)
                free[amount->resource] = saturating_add(free[amount->resource], node_free(*node, amount->resource));
    }

    FOR_EACH (amount, gang->spec->min_resources)
        if (amount->resource != RESOURCE_PODS && free[amount->resource] < amount->value)
            return amount->resource;
    return free[RESOURCE_PODS] < gang->spec->min_members ? RESOURCE_PODS : -1;
}

static enum status_code pre_filter(void *state, struct cycle *cycle)
{
    const struct gang *gang = cycle->pod->gang;
    /* Without `permits`, the caller only asks whether the pod would fit. */
    if (!gang || !cycle->permits || gang->spec->origin == GANG_NOT_FOUND)
        return STATUS_SUCCESS;
    const struct gang_spec *spec = gang->spec;
    int64_t now_us = cycle->cluster->now_us;
    if (now_us < gang->attempts.retry_us) {
        cycle->wait_reason = REASON_REST_OF_GANG;
        cycle_defer(cycle, now_us > gang->attempts.rejected_us ? gang->attempts.retry_us : 0);
        return cycle_reject(cycle, STATUS_UNRESOLVABLE, "podGroup %s/%s failed recently", spec->namespace, spec->name);
    }
    if (gang->members.count < (size_t)spec->min_members) {
        cycle->wait_reason = REASON_SMALL_GANG;
        return cycle_reject(
            cycle, STATUS_UNRESOLVABLE,
            "pre-filter pod %s cannot find enough sibling pods, current pods number: %zu, minMember of group: %d",
            cycle->pod->name, gang->members.count, spec->min_members);
    }
    /* Upstream remembers that a group has passed this check, so it is skipped once a member has a node. */
    int gap =
        spec->min_resources.count && !gang->bound && !gang->attempts.waiting ? find_gap(cycle->cluster, gang) : -1;
    if (gap < 0)
        return STATUS_SUCCESS;
    cycle->wait_reason = "the cluster lacks its PodGroup's minResources";
    return cycle_reject(cycle, STATUS_UNRESOLVABLE, "resource gap: %s", cycle->cluster->catalog->resources[gap].name);
}

static void reject_gang(const struct state *state, struct gang *gang)
{
    int64_t now_us = state->cluster->now_us;
    int64_t retry_us = time_after(now_us + SECOND_US - 1, state->arguments->backoff_us) / SECOND_US * SECOND_US;
    FOR_EACH (member, gang->members)
        retry_us = MAX(retry_us, permit_retry_us(state->waiting_pods, *member));
    gang->attempts = (struct gang_attempts){.was_rejected = true, .rejected_us = now_us, .retry_us = retry_us};
    FOR_EACH (assumed, state->waiting_pods->waiting)
        if (assumed->queued->pod.gang == gang)
            permit_reject(assumed);
}

static enum post_filter_result post_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    struct gang *gang = cycle->pod->gang;
    if (!gang || cycle->wait_reason || gang->spec->origin == GANG_NOT_FOUND)
        return POST_FILTER_NO_HELP;
    struct gang_attempts *attempts = &gang->attempts;
    int32_t min_members = gang->spec->min_members, missing = min_members - gang->bound - attempts->waiting;
    if (missing <= 0 || (double)missing / min_members <= state->arguments->rejection_threshold)
        return POST_FILTER_NO_HELP;
    if (cycle->post_filter_text) {
        cycle_note(cycle, FORMAT("PodGroup %s/%s gets rejected due to Pod %s is unschedulable even after PostFilter",
                                 gang->spec->namespace, gang->spec->name, cycle->pod->name));
        return POST_FILTER_NO_HELP;
    }
    /* Keep the gang if its other members can still make the minimum, because upstream's next round would gather them at
     * once. */
    attempts->failed_members =
        1 + (attempts->member_failed_us == cycle->cluster->now_us ? attempts->failed_members : 0);
    attempts->member_failed_us = cycle->cluster->now_us;
    state->waiting_pods = cycle->permits;
    if ((int64_t)gang->members.count - attempts->failed_members < min_members)
        reject_gang(state, gang);
    return POST_FILTER_NO_HELP;
}

static void unreserve(void *state, const struct pod *pod, const struct node *node)
{
    if (pod->gang && pod->gang->attempts.waiting)
        reject_gang(state, pod->gang);
}

static enum permit permit(void *context, struct cycle *cycle, const struct node *node, int64_t *timeout_us)
{
    struct state *state = context;
    struct gang *gang = cycle->pod->gang;
    state->waiting_pods = cycle->permits;
    if (!gang)
        return PERMIT_ALLOW;
    if (gang->spec->origin == GANG_NOT_FOUND)
        return PERMIT_REJECT;
    if (gang->bound + gang->attempts.waiting + 1 >= gang->spec->min_members) {
        for (size_t i = 0; gang->attempts.waiting && i < state->waiting_pods->waiting.count; i++)
            if (state->waiting_pods->waiting.items[i].queued->pod.gang == gang)
                permit_allow(&state->waiting_pods->waiting.items[i], &plugin_coscheduling);
        gang->attempts.waiting = 0;
        return PERMIT_ALLOW;
    }
    for (size_t i = 0; !gang->attempts.waiting && i < gang->members.count; i++)
        permit_activate(state->waiting_pods, gang->members.items[i]);
    gang->attempts.waiting++;
    *timeout_us = gang->spec->timeout_us ? gang->spec->timeout_us : state->arguments->timeout_us;
    return PERMIT_WAIT;
}

static bool queueing_hint(void *state, const struct pod *pod, const struct cluster_event *event)
{
    const struct gang *gang = pod->gang;
    return !event->was_just_assumed && gang->spec->origin != GANG_NOT_FOUND &&
           gang->members.count >= (size_t)gang->spec->min_members &&
           (event->kind != EVENT_POD_PLACED || event->pod->gang == gang);
}

const struct plugin plugin_coscheduling = {
    .name = "Coscheduling",
    .summary = "binds a PodGroup's pods only when its minimum has places",
    .arguments = NAMES("permitWaitingTimeSeconds", "podGroupBackoffSeconds", "podGroupRejectPercentage"),
    .points = AT(QUEUE_SORT) | AT(PRE_FILTER) | AT(POST_FILTER) | AT(RESERVE) | AT(PERMIT),
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start,
    .queue_sort = queue_sort,
    .pre_filter = pre_filter,
    .post_filter = post_filter,
    .unreserve = unreserve,
    .permit = permit,
    .events_to_register = EVENTS_ALL & ~EVENT_NODE_CORDONED,
    .queueing_hint = queueing_hint,
    .keeps_hint = true,
};
