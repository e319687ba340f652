/* The tallies that inter-pod affinity reads for one spec: of the pods that its terms match, and of the pods whose own
 * terms match it. */
#pragma once

#include "cluster/cluster.h"

struct weighted_domain_counter {
    const struct domain_counter *counter;
    int64_t weight;
};
typedef LIST(struct weighted_domain_counter) weighted_domain_counters;

struct affinity_plan {
    weighted_domain_counters required, forbidden; /* One for each of the spec's terms. */
    weighted_domain_counters repelling;           /* Pods whose required anti-affinity matches the spec. */
    weighted_domain_counters scored;
    bool satisfies_itself;
};

enum term_role { TERM_REQUIRED, TERM_FORBIDDEN, TERM_PREFERRED, TERM_ROLES };

struct owned_term {
    const struct pod_term *term;
    enum term_role role;
};

/* Every distinct term that any spec has. */
typedef LIST(struct owned_term) owned_terms;

/* Both live in the cluster's arena. */
owned_terms owned_terms_collect(struct cluster *cluster);
const struct affinity_plan *affinity_plan_create(struct cluster *cluster, owned_terms terms, int64_t hard_weight,
                                                 const struct pod_spec *spec);

/* Whether a placed pod's term matches the pod that is being scheduled. */
bool placed_term_matches(const struct pod_term *term, const struct pod_spec *incoming);

/* Whether the incoming pod's term matches another. kube-scheduler also tries its namespaceSelector on no labels. */
bool incoming_term_matches(const struct pod_term *term, const struct pod_spec *other);

/* False if there are no terms. */
bool incoming_terms_all_match(pod_terms terms, const struct pod_spec *other);

/* The same as the queueing hint judges it, which knows no namespace's labels. */
bool hinted_terms_all_match(pod_terms terms, const struct pod_spec *other);
