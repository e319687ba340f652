/* ResourceClaims and ResourceClaimTemplates. */
#pragma once

#include "model/devices/selectors.h"
#include "model/node_affinity.h"

/* The API server's limits. */
enum { DEVICES_PER_CLAIM = 32, ALTERNATIVES_PER_REQUEST = 8, PODS_PER_CLAIM = 256 };

#define ANNOTATION_POD_CLAIM_NAME "resource.kubernetes.io/pod-claim-name"
#define ANNOTATION_EXTENDED_CLAIM "resource.kubernetes.io/extended-resource-claim"

/* Stands for the entry of spec.resourceClaims in the claim that serves a pod's extended resources. */
#define EXTENDED_CLAIM "extended-resources"

/* A request's `exactly`, or one of its `firstAvailable`. */
struct device_demand {
    symbol name; /* REQUEST, or REQUEST/ALTERNATIVE. */
    symbol device_class;
    device_selectors selectors;
    int64_t count; /* 0 for all the devices that match. */
    bool has_admin_access;
    toleration_list tolerations;
    uint32_t constraints; /* Those of the claim that cover it, as bits. */
};

struct device_request {
    bool has_alternatives;
    LIST(struct device_demand) demands;
};

struct device_constraint {
    symbol domain, name;
    bool is_distinct; /* distinctAttribute, and not matchAttribute. */
};

/* What a claim's status says. */
struct claim_status {
    bool is_allocated;
    LIST(uint64_t) devices; /* Their ids, without those that are held with admin access. */
    struct node_terms nodes;
    int64_t preference; /* As in struct allocation. */
    symbol_list pods;   /* The pods that it is reserved for. */
    size_t other_consumers;
};

struct resource_claim {
    symbol namespace, name;
    bool is_template, is_deleting;
    symbol pod, entry; /* If it was made for a pod: the pod's name, and its entry in spec.resourceClaims. Else NULL. */
    LIST(struct device_request) requests;
    LIST(struct device_constraint) constraints;
    struct claim_status status;
    uint64_t content; /* A hash of the object's spec. */
    struct unsimulated unsimulated;
};

/* What an alternative adds to the score of DynamicResources. The first adds most. */
static inline int64_t alternative_preference(const struct device_request *request, const struct device_demand *demand)
{
    return request->has_alternatives ? ALTERNATIVES_PER_REQUEST - (demand - request->demands.items) : 0;
}

const struct resource_claim *resource_claim_read(struct read_context *in, const struct doc *object, bool is_template);
