/* SchedulingGates. Mirrors pkg/scheduler/framework/plugins/schedulinggates/scheduling_gates.go. See PreEnqueue
 * there. */
#include "plugins/registry.h"

static bool pre_enqueue(void *state, const struct pod *pod)
{
    return !pod->spec->gated;
}

const struct plugin plugin_scheduling_gates = {
    .name = "SchedulingGates",
    .summary = "holds back pods that have scheduling gates",
    .points = AT(PRE_ENQUEUE),
    .pre_enqueue = pre_enqueue,
};
