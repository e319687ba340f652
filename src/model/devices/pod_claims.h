/* A pod's spec.resourceClaims. */
#pragma once

#include "model/read_context.h"

struct pod_claim {
    symbol entry;     /* Its name within the pod. */
    symbol source;    /* The name of the ResourceClaim or the template. It is empty if the pod gives neither. */
    bool is_template; /* The pod gets a claim of its own. */
    /* What `source` was when the spec was made, or NULL. A run looks it up again, unless `is_from_pod_file`. */
    const struct resource_claim *found;
    bool is_from_pod_file;
    struct where where;
};

struct pod_claims {
    LIST(struct pod_claim) entries;
    const struct device_inventory *inventory; /* The one in which they were looked up, or NULL. */
    bool is_dumped;                           /* The pod comes from a real cluster. */
};

struct pod_spec;
struct node_spec;
struct objects;

struct pod_claims pod_claims_read(struct read_context *in, const struct doc *pod);

/* Looks up the spec's claims, and counts their GPUs in its requests. It is an error if the input lacks the objects, or
 * if a claim depends on something that is not simulated. */
void pod_claims_link(struct read_context *in, const struct objects *objects, struct pod_spec *spec);

/* For a spec that was linked before some objects were applied: refuses what is not simulated in those. */
void pod_claims_check(struct read_context *in, const struct objects *objects, const struct pod_spec *spec);

/* Returns the claim or the template that the entry stands for in this inventory, or NULL. */
const struct resource_claim *pod_claim_find(const struct pod_spec *spec, const struct pod_claim *entry,
                                            const struct device_inventory *inventory);

/* Whether the pod's claims could be met on the node if no device were taken. */
bool pod_claims_could_fit(const struct pod_spec *spec, const struct node_spec *node);

/* How many of the node's own devices could stand in for an extended resource. */
int64_t node_devices_serving(const struct node_spec *node, int resource);
