/* The devices, classes and claims of a cluster, indexed. An inventory never changes, and lives in the catalog. */
#pragma once

#include "model/devices/device_objects.h"

/* Devices are in the order in which the scheduler tries them: by driver, pool and slice, and then as listed. */
typedef LIST(struct device) device_list;

/* The devices of one node's own slices. */
struct local_devices {
    symbol node;
    device_list devices;
    int64_t gpu_milli;
    uint64_t content; /* A hash of the slices and their taints. */
    const struct device_inventory *inventory;
};

/* The devices that a claim holds. */
struct allocation {
    symbol node; /* The node whose local devices these are, or NULL if there are none. */
    LIST(const struct device *) devices;
    uint32_t admin_access;          /* The devices that it does not take from others, as bits. */
    const struct node_terms *nodes; /* The selector in the claim's status, or NULL. */
    int64_t preference;             /* The sum of alternative_preference over the demands that it meets. */
};

struct listed_claim {
    uint64_t key;
    const struct resource_claim *claim;
    const struct allocation *allocation; /* The one in its status, or NULL. */
};

struct device_inventory {
    const struct catalog *catalog;
    LIST(struct device_class) classes;
    LIST(struct local_devices) nodes;
    device_list network_devices;      /* All that are not local. */
    LIST(struct listed_claim) claims; /* By rising key. A claim that was made for a pod is listed under both keys. */
};

const struct device_inventory *device_inventory_create(struct catalog *catalog, const struct device_objects *objects);

uint64_t claim_key_by_name(symbol namespace, const char *name, bool is_template);
uint64_t claim_key_by_pod(symbol namespace, const char *pod, const char *entry);

/* These three return NULL if there is none. */
const struct listed_claim *inventory_claim(const struct device_inventory *inventory, uint64_t key);
const struct device_class *inventory_class(const struct device_inventory *inventory, symbol name);
const struct device_class *inventory_class_serving(const struct device_inventory *inventory, int resource);

static inline bool device_is_reachable(const struct device *device, const struct node_spec *node)
{
    return (!device->node || device->node == node->name) && node_terms_match(&device->nodes, node->labels, node->name);
}

static inline enum selection device_demand_test(const struct device_demand *demand, const struct device_class *class,
                                                const struct device *device)
{
    enum selection selection = device_selectors_test(class->selectors, device->traits);
    return selection == SELECTION_YES ? device_selectors_test(demand->selectors, device->traits) : selection;
}
