/* The objects of dynamic resource allocation in a cluster's files. */
#pragma once

#include "model/devices/resource_claim.h"
#include "model/devices/resource_slice.h"

/* A ResourceQuota's limit on claims, or on the devices of one class. */
struct device_quota {
    symbol namespace, name;
    symbol device_class; /* NULL if it counts claims. */
    struct unsimulated unsimulated;
};

struct device_objects {
    VEC(struct device_class) classes;
    VEC(struct resource_slice) slices;
    VEC(const struct resource_claim *) claims; /* With the templates. */
    VEC(struct device_taint_rule) taint_rules;
    VEC(struct device_quota) quotas;
    bool is_being_read; /* More may come, so it is too early to look up a pod's claims. */
    bool has_changed;   /* Since the inventory was made. */
    /* The claims' statuses are from different moments of a recording, so they are ignored. */
    bool is_recorded;
    const struct device_inventory *inventory; /* NULL if there have never been any objects. */
};

/* The kinds that these are, with a NULL at the end. */
extern const char *const device_kinds[];

/* Adds the object. Returns false if its kind is another. Of a ResourceQuota it notes the limits on devices. */
bool device_objects_read(struct read_context *in, struct device_objects *objects, const char *kind,
                         const struct doc *object);

void device_objects_append(struct device_objects *objects, const struct device_objects *more);
void device_objects_free(struct device_objects *objects);
