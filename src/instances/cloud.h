/* What podsim knows of a cloud: its families of instance types, and what its nodes keep back from pods. */
#pragma once

#include "instances/instance_type.h"

#define AMD64 "amd64"
#define ARM64 "arm64"
#define MIB ((int64_t)1 << 20)
#define GIB ((int64_t)1 << 30)

/* The sizes of a family whose memory, GPUs and prices are in proportion to their vCPUs. A family in which they are not
 * takes several rows. Prices are US dollars an hour, for Linux. */
struct family {
    const char *pattern; /* The types' names, with a star in place of the size. */
    const char *arch;
    double gib_per_cpu, price_per_cpu;
    /* One word for each size: its vCPUs, then `/` and its pod limit if the type decides that, and then `=` and the
     * size's name if that is not the cloud's usual one. */
    const char *sizes;
    double spot_price_per_cpu; /* 0 if it is unknown. */
    int cpus_per_gpu;          /* 0 without GPUs. */
};

struct cloud {
    const char *name;
    const char *price_list;        /* The region and the date of the prices. */
    const char *name_pattern;      /* A regular expression for the names of all its types, built in or not. */
    const struct family *families; /* The last has no pattern. */
    int64_t storage_bytes;         /* The allocatable ephemeral storage of a node with the default disk. */
    /* Returns the vCPUs that a size's name usually stands for, or 0. */
    int (*cpus_of_size)(const char *size);
    /* The reverse. The caller frees the name. If this is NULL, a size is named by its vCPUs. */
    char *(*size_of_cpus)(int cpus);
    const char *burstable_pattern; /* A regular expression for the types that cannot use all their CPU for long. */
    /* Returns what a node leaves for pods. `pods` is the pod limit that the node is set to. */
    struct node_size (*allocatable)(const struct instance_type *type, int64_t pods);
    /* Sets the labels that are particular to the cloud. It may be NULL. */
    void (*set_labels)(struct catalog *catalog, struct node_spec *node, const struct instance_type *type);
};

extern const struct cloud cloud_aws, cloud_gcp, cloud_azure;

/* Returns NULL if there is no such cloud. */
const struct cloud *cloud_named(const char *name);

/* Returns the cloud whose types have names of this form, or NULL. */
const struct cloud *cloud_of_type(const char *name);

/* Fills in `type`, which borrows `name`, if the cloud has a built-in type of that name. */
bool cloud_find_type(const struct cloud *cloud, const char *name, struct instance_type *type);

/* Appends the names of the built-in types of `only` or, if that is NULL, of every cloud. */
void cloud_list_types(struct catalog *catalog, const struct cloud *only, symbol_array *names);

/* The `cpus_of_size` of a cloud that names a size by its vCPUs. */
int cloud_size_as_number(const char *size);

/* A marginal rate, which applies from the end of the tier before it. The last tier ends at INT64_MAX. */
struct tier {
    int64_t end;
    int64_t basis_points;
};

/* Returns the share of `amount` that the tiers take. Each tier's part is rounded down. */
int64_t tiers_share(const struct tier *tiers, int64_t amount);

/* The millicores that EKS and GKE reserve. */
extern const struct tier usual_cpu_tiers[];

/* The kubelet's hard eviction threshold on all three clouds. */
#define EVICTION_BYTES (100 * MIB)
