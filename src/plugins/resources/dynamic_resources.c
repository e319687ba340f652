/* DynamicResources. Mirrors only what pkg/scheduler/framework/plugins/dynamicresources/dynamicresources.go does to pods
 * without resource claims, because claims are not modelled. It adds to the failure message, and it stops preemption
 * when an earlier PreFilter has rejected the pod. */
#include "plugins/registry.h"
#include "sched/cycle.h"

struct state {
    uint64_t prepared_cycle;
};

static const void *configure(struct read_context *in, const struct doc *arguments)
{
    field_duration_us(doc_get(arguments, "filterTimeout"), 0, in->err);
    return NULL;
}

static enum status_code pre_filter(void *state, struct cycle *cycle)
{
    ((struct state *)state)->prepared_cycle = cycle->number;
    return STATUS_SKIP;
}

static enum post_filter_result post_filter(void *state, struct cycle *cycle)
{
    bool prepared = ((struct state *)state)->prepared_cycle == cycle->number;
    cycle_note(cycle, prepared ? "no new claims to deallocate" : "not found");
    return prepared ? POST_FILTER_NO_HELP : POST_FILTER_ERROR;
}

const struct plugin plugin_dynamic_resources = {
    .name = "DynamicResources",
    .summary = "resource claims; podsim places pods without them",
    .arguments = NAMES("filterTimeout"),
    .points = AT(PRE_ENQUEUE) | AT(PRE_FILTER) | AT(FILTER) | AT(POST_FILTER) | AT(RESERVE) | AT(PRE_BIND),
    .dependence = DEPENDS_ON_PODS,
    .configure = configure,
    .state_size = sizeof(struct state),
    .pre_filter = pre_filter,
    .post_filter = post_filter,
};
