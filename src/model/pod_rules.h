/* Rules that relate a pod to other pods: affinity, spreading and host ports. */
#pragma once

#include "model/labels.h"

/* A PodAffinityTerm. */
struct pod_term {
    struct selector selector, namespace_selector;
    symbol_list namespaces; /* The namespace of the term's own pod, if the term selects no namespaces. */
    symbol topology_key;
    int weight;        /* Only a preferred term has one. It is negative for anti-affinity. */
    uint64_t identity; /* Equal for terms that match the same pods over the same key. */
};
typedef LIST(struct pod_term) pod_terms;

uint64_t pod_term_identity(const struct pod_term *term);

struct pod_affinity {
    /* Required affinity, required anti-affinity, and the preferred terms of both. */
    pod_terms required, forbidden, preferred;
};

/* Reads podAffinity and podAntiAffinity. Each term's matchLabelKeys and mismatchLabelKeys are merged into its
 * selector, unless `merged` says that the API server has already done so. */
struct pod_affinity pod_affinity_read(struct read_context *in, const struct doc *affinity, symbol owner_namespace,
                                      label_set owner_labels, bool merged);

struct spread_constraint {
    struct selector selector;
    symbol topology_key;
    int32_t max_skew, min_domains;
    bool hard; /* Its whenUnsatisfiable is DoNotSchedule. */
    bool honors_affinity, honors_taints;
};
typedef LIST(struct spread_constraint) spread_constraints;

spread_constraints spread_constraints_read(struct read_context *in, const struct doc *list, label_set owner_labels);

struct host_port {
    symbol address; /* NULL means every address of the node. */
    symbol protocol;
    int number;
};
typedef LIST(struct host_port) host_ports;

host_ports host_ports_read(struct read_context *in, const struct doc *pod_spec);

static inline bool host_port_equals(const struct host_port *a, const struct host_port *b)
{
    return a->number == b->number && a->protocol == b->protocol && a->address == b->address;
}

static inline bool host_ports_conflict(host_ports ports, const struct host_port *other)
{
    FOR_EACH (port, ports)
        if (port->number == other->number && port->protocol == other->protocol &&
            (port->address == other->address || !port->address || !other->address))
            return true;
    return false;
}
