/* The domain counters that InterPodAffinity reads for one pod spec. A domain counter (see cluster/topology_counts.h)
 * keeps the number of matching pods in each zone, node or other topology domain, as upstream's
 * topologyToMatchedTermCount does. Some count the pods that the spec's terms match, and others count the pods whose
 * own terms match the spec. */
#pragma once

#include "cluster/cluster.h"

struct weighted_domain_counter {
    const struct domain_counter *counter;
    int64_t weight;
};
typedef LIST(struct weighted_domain_counter) weighted_domain_counters;

struct affinity_plan {
    weighted_domain_counters required, forbidden;    /* One for each of the spec's terms. */
    weighted_domain_counters existing_anti_affinity; /* Pods whose required anti-affinity matches the spec. */
    weighted_domain_counters scored;                 /* For the score, from the spec's terms and those of other pods. */
    bool satisfies_itself;                           /* The spec matches all of its own required affinity terms. */
};

/* Required affinity, required anti-affinity, and preferred terms of either kind. */
enum term_role { TERM_REQUIRED, TERM_FORBIDDEN, TERM_PREFERRED, TERM_ROLES };

/* An affinity term, with the role that it has in the spec of the pods that carry it. */
struct owned_term {
    const struct pod_term *term;
    enum term_role role;
};

/* Every distinct term that any spec has. */
typedef LIST(struct owned_term) owned_terms;

/* The result lives in the cluster's arena. */
owned_terms owned_terms_collect(struct cluster *cluster);

/* The plan lives in the cluster's arena. `hard_weight` is hardPodAffinityWeight. */
const struct affinity_plan *affinity_plan_create(struct cluster *cluster, owned_terms terms, int64_t hard_weight,
                                                 const struct pod_spec *spec);

/* Whether a placed pod's term matches the pod that is being scheduled. */
bool placed_term_matches(const struct pod_term *term, const struct pod_spec *incoming);

/* Whether a term of the pod that is being scheduled matches another pod. As in kube-scheduler, a namespaceSelector that
 * matches an empty set of labels matches every namespace. */
bool incoming_term_matches(const struct pod_term *term, const struct pod_spec *other);

/* Whether the other pod matches all of the incoming pod's terms. False if there are no terms. */
bool incoming_terms_all_match(pod_terms terms, const struct pod_spec *other);

/* incoming_terms_all_match as the QueueingHint computes it, which is without the labels of any namespace. */
bool hinted_terms_all_match(pod_terms terms, const struct pod_spec *other);
