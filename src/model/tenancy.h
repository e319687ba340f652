/* The objects that divide a cluster among its tenants. */
#pragma once

#include "model/amounts.h"
#include "model/labels.h"

struct quota_limit {
    int resource;
    bool is_of_limits; /* It bounds the pods' limits instead of their requests. */
    int64_t hard;
    /* The API server's messages for a pod that exceeds the quota, and for one that does not state the resource. */
    const char *exceeded, *unspecified;
};

enum quota_scope { SCOPE_ALL, SCOPE_BEST_EFFORT, SCOPE_NOT_BEST_EFFORT };

struct resource_quota {
    symbol namespace, name;
    LIST(struct quota_limit) limits;
    enum quota_scope scope;
    LIST(struct requirement) priority_classes; /* A pod is in scope if its class meets all of these. */
};

/* An ElasticQuota of scheduler-plugins. The arrays are indexed by resource. */
struct elastic_quota {
    symbol namespace;
    int64_t min[RESOURCE_LIMIT], max[RESOURCE_LIMIT];
};

/* A Queue of kube-batch or Volcano. */
struct queue_spec {
    symbol name;
    int32_t weight, priority;
    amount_list capability, guarantee;
};

struct tenancy {
    VEC(struct resource_quota) quotas;
    VEC(struct elastic_quota) elastic_quotas;
    VEC(struct queue_spec) queues;
};

/* Adds a ResourceQuota, an ElasticQuota or a Queue to `tenancy`. Returns false for any other kind. */
bool tenancy_read_object(struct read_context *in, struct tenancy *tenancy, const char *kind, const struct doc *object);

void tenancy_append(struct tenancy *tenancy, const struct tenancy *more);
void tenancy_free(struct tenancy *tenancy);
