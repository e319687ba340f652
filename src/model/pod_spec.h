/* Everything about a pod that matters to scheduling, but for its name and place. Pods that are alike share one. */
#pragma once

#include "base/hash.h"
#include "model/node_affinity.h"
#include "model/pod_requests.h"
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
    bool exists;            /* Whether or not the input has it. */
    symbol kind, name, uid; /* Empty for a pod without a controller. */
};

/* One that runs for as long as the pod does. */
struct container {
    symbol name;
    int64_t millicpu, memory_bytes; /* 0 without a request. */
    int64_t millicpu_limit;
    bool is_sidecar;
};

enum evictability { EVICTABLE_BY_RULES, EVICTABLE_ALWAYS, EVICTABLE_NEVER };

struct pod_spec {
    uint32_t index; /* In the catalog, for tables by spec. */
    int32_t priority;
    bool preempts, gated;
    bool is_node_agent;  /* A DaemonSet's or a static pod. */
    bool has_own_claims; /* Their names come from the pod's, so pods with this spec are not all alike. */
    symbol namespace, scheduler_name;
    symbol workload;     /* What its replicas have in common; NULL for a lone pod. */
    symbol node_name;    /* Empty unless a template or a probe names one. */
    symbol group, queue; /* The PodGroup and the Queue that it names, or NULL. */
    symbol priority_class;
    int64_t grace_us;
    struct pod_requests requests;
    int64_t pod_level_millicpu, pod_level_bytes; /* By how much spec.resources raises the containers' requests. */
    int64_t overhead_millicpu;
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
    int32_t deletion_cost;
    enum evictability evictability; /* As it tells the cluster autoscaler. */
    bool invites_descheduling;
    bool has_local_volume, has_local_disk; /* An emptyDir or a hostPath; one that is not in memory. */
    LIST(struct container) containers;
    const struct doc *doc; /* As admitted. NULL for a dumped pod, unless the catalog keeps documents. */
};

struct objects;

/* The spec of a pod document from pod_doc_reduce, after admission unless it has been through an API server.
 * Equal documents give the same spec. NULL on an error. */
const struct pod_spec *pod_spec_intern(struct read_context *in, const struct objects *objects, const struct doc *pod);

/* Adds a copy to the catalog, for the caller to change. */
struct pod_spec *pod_spec_add(struct catalog *catalog, const struct pod_spec *like);

/* Whether the scheduler spreads it among its owner's pods by default, even if the input lacks the owner. */
static inline bool pod_spec_is_spread_with_owner(const struct pod_spec *spec)
{
    return spec->owner.exists && (spec->owner.type == OWNER_REPLICA_SET || spec->owner.type == OWNER_STATEFUL_SET);
}

/* Equal for the pods of one controller or, failing that, of one template. For identity only. */
static inline uint64_t pod_spec_family(const struct pod_spec *spec)
{
    return hash_address(hash_address((uintptr_t)spec->namespace, spec->owner.kind),
                        *spec->owner.name ? spec->owner.name : spec->workload);
}

/* What a pod autoscaler measures CPU or memory against: the request of the container of this name or, if that is empty,
 * of them all. 0 if one has none. */
int64_t pod_spec_running_request(const struct pod_spec *spec, symbol container, int resource);

/* What the owner probably selects: the labels that its pods share. */
struct selector pod_spec_owner_selector(struct arena *arena, const struct pod_spec *spec);

/* Whether this is one of the labels that differ among a StatefulSet's pods. */
static inline bool label_names_one_pod(const char *key)
{
    return g_strv_contains(NAMES("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"), key);
}

static inline symbol workload_symbol(struct catalog *catalog, const char *namespace, const char *kind, const char *name)
{
    return catalog_intern(catalog, FORMAT("%s/%s/%s", namespace, kind, name));
}

/* The Deployment that a ReplicaSet of this name and template hash is named after, or NULL. */
symbol deployment_behind(struct catalog *catalog, const char *replica_set, const char *hash);
