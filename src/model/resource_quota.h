/* A ResourceQuota, and what a pod or another object counts for in it. */
#pragma once

#include "model/pod.h"

#define KIND_CLAIM "PersistentVolumeClaim"
/* In the name of a limit, this stands between a StorageClass and what is limited of its claims. */
#define STORAGE_CLASS_INFIX ".storageclass.storage.k8s.io/"

/* One entry of a quota's spec.hard. */
struct quota_limit {
    int resource;      /* What it limits of the pods that have not finished, or RESOURCE_UNTRACKED. */
    bool is_of_limits; /* It bounds the pods' limits instead of their requests. */
    int64_t hard;
    const char *exceeded; /* The API server's message for a pod that exceeds it, without the amounts. */
    const char *name;
    const char *kind;     /* The kind of stored object that it counts, or NULL. */
    bool sums_storage;    /* It adds up the claims' bytes, and does not count the claims. */
    symbol storage_class; /* It counts only the claims of this class. NULL stands for all. */
    int64_t stated_used;  /* From status.used. */
};

struct resource_quota {
    symbol namespace, name;
    LIST(struct quota_limit) limits;  /* By name. */
    unsigned scopes;                  /* A bit for each scope. The quota covers only what is in all of them. */
    LIST(struct requirement) classes; /* On a pod's PriorityClass, or on a claim's VolumeAttributesClass. */
};

/* Returns the kind that a limit of this name counts, or NULL if it counts nothing that pods need. */
const char *quota_counted_kind(const char *name);
/* Leaves out the limits that cannot affect pods, such as those on Secrets. */
struct resource_quota resource_quota_read(struct read_context *in, const struct doc *object);

/* A stored object that is not a live pod: a workload, a claim or a finished pod. */
struct quota_object {
    symbol namespace;
    const char *kind;
    const struct pod *pod;     /* For a finished pod. If it is NULL, the pod is in no scope. */
    const struct claim *claim; /* For a claim. */
};

bool quota_covers_pod(const struct resource_quota *quota, const struct pod *pod);
/* What a live pod counts for, with its ephemeral claims. */
int64_t quota_pod_usage(const struct resource_quota *quota, const struct quota_limit *limit,
                        const struct storage *storage, const struct pod *pod);
int64_t quota_object_usage(const struct resource_quota *quota, const struct quota_limit *limit,
                           const struct storage *storage, const struct quota_object *object);

/* Returns the resource in whose unit the limit's amounts are. */
static inline int quota_limit_unit(const struct quota_limit *limit)
{
    return limit->sums_storage ? RESOURCE_MEMORY : limit->kind ? RESOURCE_PODS : limit->resource;
}
