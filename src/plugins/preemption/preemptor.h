/* The choice of a node to preempt on, for any rule about who may be a victim. */
#pragma once

#include "plugins/preemption/preemption_bounds.h"

/* Fill in the first three; the rest starts as zeroes. */
struct preemptor {
    size_t least_percentage, least_count; /* Of candidate nodes to find. */
    struct victim_search search;
    struct preemption_bounds preemption_bounds;
    pod_array best_victims;
};

/* Returns false, with a note, if the pod's policy or its last victims keep it from preempting. */
bool preemptor_is_eligible(const struct preemptor *preemptor, struct cycle *cycle);
enum post_filter_result preemptor_run(struct preemptor *preemptor, struct cycle *cycle);
void preemptor_free(struct preemptor *preemptor);
