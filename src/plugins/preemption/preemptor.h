/* Chooses the node to preempt on. All the preempting plugins share this, each with its own rule about who may be a
 * victim. */
#pragma once

#include "plugins/preemption/preemption_bounds.h"

/* Set the first two fields and `search.rules`, and leave the rest as zeroes. */
struct preemptor {
    size_t min_candidate_percentage, min_candidates; /* minCandidateNodesPercentage and minCandidateNodesAbsolute. */
    struct victim_search search;
    struct preemption_bounds preemption_bounds;
    pod_array best_victims;
};

/* Upstream's PodEligibleToPreemptOthers. Returns false, with a note, if the pod's preemptionPolicy forbids preempting,
 * or its earlier victims are still terminating. */
bool preemptor_is_eligible(const struct preemptor *preemptor, struct cycle *cycle);

/* Finds candidate nodes, and nominates the pod to the one with the lowest victim_cost. */
enum post_filter_result preemptor_run(struct preemptor *preemptor, struct cycle *cycle);
void preemptor_free(struct preemptor *preemptor);
