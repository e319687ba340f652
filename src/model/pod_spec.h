/* Everything about a pod that matters to scheduling, but for its name and place. Pods that are alike share one. */
#pragma once

#include "model/demand.h"
#include "model/node_affinity.h"
#include "model/pod_rules.h"
#include "model/storage.h"

struct owner {
    symbol kind, name, uid; /* Empty for a pod without a controller. */
};

struct pod_spec {
    uint32_t index; /* In the catalog, for tables by spec. */
    int32_t priority;
    bool preempts, gated;
    bool is_node_agent;        /* A DaemonSet's or a static pod. */
    bool has_ephemeral_claims; /* Their names come from the pod's, so pods with this spec are not all alike. */
    symbol namespace, scheduler_name;
    symbol workload;  /* What its replicas have in common; NULL for a lone pod. */
    symbol node_name; /* Empty unless a template or a probe names one. */
    int64_t grace_us;
    struct demand demand;
    other_requests other_requests;
    host_ports ports;
    pod_volumes volumes;
    label_set labels, namespace_labels;
    toleration_list tolerations;
    struct node_affinity node_affinity;
    struct pod_affinity pod_affinity;
    spread_constraints spread;
    symbol_list images; /* One for each container and init container, with its tag. */
    struct owner owner;
};

struct objects;

/* The spec of a pod document from pod_doc_reduce, after admission unless it has been through an API server.
 * Equal documents give the same spec. NULL on an error. */
const struct pod_spec *pod_spec_intern(struct reading *in, const struct objects *objects, const struct doc *pod);
