/* ResourceSlices, which list devices, and the DeviceClasses and DeviceTaintRules that apply to those. */
#pragma once

#include "model/devices/selectors.h"
#include "model/node_affinity.h"

/* The domain of podsim's own attributes. One of them states how much of a GPU a device is, in thousandths. */
#define DEVICE_DOMAIN "podsim"
#define ATTRIBUTE_GPU_MILLI "gpuMilli"

/* One of the counters that the partitions of a device share, with the amount that a slice offers or a device takes. */
struct counter {
    uint64_t set, id; /* Hashes of the names, with the driver's and the pool's. */
    int64_t amount;
    int64_t limit; /* In an inventory's device: the amount on offer. */
};
typedef LIST(struct counter) counter_list;

struct device {
    symbol driver, pool, name;
    uint64_t id;
    const struct device_traits *traits;
    /* A local device is in a slice that names a node, and every copy of that node has one of its own. Any other device
     * can be reached from the nodes that both `node` and `nodes` allow. */
    bool is_local;
    symbol node; /* Or NULL. */
    struct node_terms nodes;
    taint_list taints;
    counter_list counters;
    struct unsimulated unsimulated;
    /* The inventory sets the rest. */
    int64_t gpu_milli;
    bool is_pool_incomplete, is_pool_invalid;
};

struct resource_slice {
    symbol name, driver, pool;
    int64_t generation, slices_in_pool;
    uint64_t content; /* A hash of its spec. */
    LIST(struct device) devices;
    counter_list counters;
};

struct device_class {
    symbol name;
    symbol extended_resource; /* Empty if it serves none. */
    int64_t created_us;
    device_selectors selectors;
};

struct device_taint_rule {
    symbol name;
    symbol driver, pool, device; /* An empty one matches all. */
    taint_list taints;
    struct unsimulated unsimulated;
};

uint64_t device_id(const char *driver, const char *pool, const char *name);

/* Returns the map that has the device's fields, which v1beta1 keeps under `basic`. */
const struct doc *device_body(const struct doc *device);

struct resource_slice resource_slice_read(struct read_context *in, const struct doc *object);
struct device_class device_class_read(struct read_context *in, const struct doc *object);
struct device_taint_rule device_taint_rule_read(struct read_context *in, const struct doc *object);
