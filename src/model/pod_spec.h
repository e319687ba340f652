/* Everything about a pod that matters to scheduling, except its name and the node that it is on. Pods that are alike
 * share one spec. */
#pragma once

#include "base/hash.h"
#include "model/devices/pod_claims.h"
#include "model/node_affinity.h"
#include "model/pod_requests.h"
#include "model/pod_resources.h"
#include "model/pod_rules.h"
#include "model/storage.h"

enum owner_type {
    OWNER_NONE,
    OWNER_REPLICA_SET,
    OWNER_STATEFUL_SET,
    OWNER_JOB,
    OWNER_DAEMON_SET,
    OWNER_NODE,
    OWNER_OTHER
};

struct owner {
    enum owner_type type;
    bool exists;            /* The owner exists in the cluster, even if the input lacks it. */
    symbol kind, name, uid; /* Empty for a pod without a controller. */
};

/* A container that runs for as long as the pod does: an ordinary one or a sidecar. */
struct container {
    symbol name;
    int64_t millicpu, memory_bytes; /* 0 without a request. */
    int64_t millicpu_limit, memory_limit_bytes;
    bool is_sidecar;
};

enum evictability { EVICTABLE_BY_RULES, EVICTABLE_ALWAYS, EVICTABLE_NEVER };

struct pod_spec {
    uint32_t index; /* Its index in the catalog, for tables that are indexed by spec. */
    int32_t priority;
    bool preempts, gated;
    bool is_node_agent;  /* It is a DaemonSet's pod or a static pod. */
    bool has_own_claims; /* Its claims are named after the pod, so pods with this spec are not all alike. */
    symbol namespace, scheduler_name;
    symbol workload;     /* The name that its replicas have in common; NULL for a lone pod. */
    symbol node_name;    /* Empty unless a template or a pod that is being tried names a node. */
    symbol group, queue; /* The PodGroup and the Queue that it names, or NULL. */
    symbol priority_class;
    int64_t grace_us;
    int64_t do_not_disrupt_us; /* For how long from its start Karpenter's annotation protects it; may be TIME_NEVER. */
    int64_t deadline_us;       /* Its activeDeadlineSeconds, or 0. */
    struct pod_requests requests;
    int64_t pod_level_millicpu, pod_level_bytes; /* By how much spec.resources raises the containers' requests. */
    int64_t overhead_millicpu;
    int64_t init_peaks[2]; /* The most CPU and memory that it requests while an init container runs. */
    other_requests other_requests;
    host_ports ports;
    pod_volumes volumes;
    struct pod_claims claims; /* For devices. */
    label_set labels, namespace_labels;
    toleration_list tolerations;
    struct node_affinity node_affinity;
    struct pod_affinity pod_affinity;
    spread_constraints spread;
    symbol_list images;        /* One for each container and init container, with its tag. */
    symbol_list volume_images; /* Those of its image volumes. */
    struct owner owner;
    int32_t deletion_cost;
    enum evictability evictability; /* From the cluster autoscaler's safe-to-evict annotation. */
    /* Whether it has the descheduler's annotations evict and prefer-no-eviction. */
    bool has_evict_annotation, prefers_no_eviction;
    bool has_resource_claims;
    bool has_daemon_set_annotation; /* The cluster autoscaler takes it for a DaemonSet's pod. */
    int64_t scale_up_delay_us;      /* From the cluster autoscaler's pod-scale-up-delay annotation, or 0. */
    /* Whether it has an emptyDir or a hostPath volume, and whether it has one that is not in memory. */
    bool has_local_volume, has_local_disk;
    LIST(struct container) containers;
    struct pod_resources resources;
    bool has_cross_namespace_affinity; /* A quota's scope can go by this. */
    uint64_t features;                 /* Those of the version that it was read for. */
    const char *refusal; /* The API server's message if the pod names a class that does not exist, or NULL. */
    /* The document after admission. NULL for a dumped pod, unless the catalog keeps documents. */
    const struct doc *doc;
};

struct objects;

/* Returns the spec for a pod document from pod_doc_reduce, or NULL on an error. The pod goes through admission
 * first, unless it has been through an API server. Equal documents give the same spec. */
const struct pod_spec *pod_spec_intern(struct read_context *in, const struct objects *objects, const struct doc *pod);

/* Adds a copy to the catalog, for the caller to change. */
struct pod_spec *pod_spec_add(struct catalog *catalog, const struct pod_spec *like);

/* Whether the scheduler by default spreads this pod apart from its owner's other pods. That holds even if the input
 * lacks the owner. */
static inline bool pod_spec_is_spread_with_owner(const struct pod_spec *spec)
{
    return spec->owner.exists && (spec->owner.type == OWNER_REPLICA_SET || spec->owner.type == OWNER_STATEFUL_SET);
}

/* Whether the node matches the spec's nodeName, node selector and required node affinity. */
static inline bool pod_spec_allows_node(const struct pod_spec *spec, const struct node_spec *node)
{
    return (!*spec->node_name || spec->node_name == node->name) && node_affinity_allows(&spec->node_affinity, node);
}

/* A hash that is equal for the pods of one controller or, if they have none, of one template. It depends on
 * addresses, so it must not decide an order. */
static inline uint64_t pod_spec_family(const struct pod_spec *spec)
{
    return hash_address(hash_address((uintptr_t)spec->namespace, spec->owner.kind),
                        *spec->owner.name ? spec->owner.name : spec->workload);
}

/* The request that a pod autoscaler measures CPU or memory usage against: that of the named container, or the sum
 * over all containers if the name is empty. Returns 0 if one of them has no request, unless pod-level resources
 * stand in. */
int64_t pod_spec_running_request(const struct pod_spec *spec, symbol container, int resource);

/* Guesses the selector of the pod's owner, from the labels that all its pods share. */
struct selector pod_spec_owner_selector(struct arena *arena, const struct pod_spec *spec);

/* Whether this is one of the labels that differ among a StatefulSet's pods. */
static inline bool label_names_one_pod(const char *key)
{
    return g_strv_contains(NAMES("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"), key);
}

/* Interns "NAMESPACE/KIND/NAME", by which a workload is known. */
static inline symbol workload_symbol(struct catalog *catalog, const char *namespace, const char *kind, const char *name)
{
    return catalog_intern(catalog, FORMAT("%s/%s/%s", namespace, kind, name));
}

/* A Deployment names its ReplicaSets NAME-HASH, with the pod template's hash. Returns NAME, or NULL if the
 * ReplicaSet's name does not end in this hash. */
symbol deployment_of_replica_set(struct catalog *catalog, const char *replica_set, const char *hash);

/* Whether the term selects pods of this spec, if their namespace has these labels. */
static inline bool pod_term_matches(const struct pod_term *term, const struct pod_spec *spec,
                                    label_set namespace_labels)
{
    return (symbols_contain(term->namespaces, spec->namespace) ||
            selector_matches(&term->namespace_selector, namespace_labels)) &&
           selector_matches(&term->selector, spec->labels);
}
