/* An instance type, and the node that it makes. */
#pragma once

#include "model/node_spec.h"

#define LABEL_INSTANCE_TYPE "node.kubernetes.io/instance-type"
#define LABEL_CAPACITY_TYPE "karpenter.sh/capacity-type"

struct cloud;

struct node_size {
    int64_t millicpu, memory_bytes;
};

struct price {
    double per_hour;               /* NaN if it is unknown. */
    const struct cloud *listed_by; /* Set only for a built-in list price. */
};

struct instance_type {
    const char *name, *arch;
    const struct cloud *cloud;    /* NULL for a user's type whose name is like no cloud's. */
    struct node_size nominal;     /* As the cloud advertises it. */
    struct node_size allocatable; /* Each is 0 unless the user's file states it. */
    int64_t pods;                 /* 0 if the limit is a setting of the cluster, and not a property of the type. */
    int64_t gpus;
    struct price on_demand, spot;
    bool is_from_file;
};

/* Fills in `type`, which borrows `name`, if any cloud has a built-in type of that name. */
bool instance_type_find_built_in(const char *name, struct instance_type *type);

/* Returns the type's name without its size, such as m6i, n2-standard or Ds_v5. The caller frees it. */
char *type_family(const char *name);

/* Whether the word is the type's name, its family or, on GCP, its series, such as n2. */
bool type_name_matches(const char *name, const char *word);

/* Whether the type may use all of its CPU only in bursts. */
bool type_is_burstable(const char *name);

/* Whether the type has the kind of GPU, or the lack of one, and the kind of CPU that pods have on `own_type`. That may
 * be NULL. */
bool type_can_stand_in(const char *name, bool has_gpus, const char *own_type, bool needs_gpus);

/* Gives the node the type's allocatable CPU, memory and GPUs, its labels, and the pod limit `pods`. A node that has no
 * ephemeral storage gets that of the cloud's default disk. */
void instance_type_apply(struct catalog *catalog, const struct instance_type *type, int64_t pods,
                         struct node_spec *node);

/* Returns the instance type that the node's labels name, or NULL. */
symbol node_instance_type(const struct catalog *catalog, const struct node_spec *node);

/* Whether the node has a label with which Karpenter or a cloud marks spot nodes. */
bool node_is_spot(const struct catalog *catalog, const struct node_spec *node);

/* Whether this is the key or the value of such a label. */
bool is_spot_label_part(const char *text);
