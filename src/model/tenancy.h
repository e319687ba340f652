/* The objects that divide a cluster among its tenants. */
#pragma once

#include "model/amounts.h"
#include "model/labels.h"

struct quota_limit {
    int resource;
    bool is_of_limits; /* And not of requests. */
    int64_t hard;
    const char *exceeded, *unspecified; /* The API server's words for a refusal. */
};

enum quota_scope { SCOPE_ALL, SCOPE_BEST_EFFORT, SCOPE_NOT_BEST_EFFORT };

struct resource_quota {
    symbol namespace;
    LIST(struct quota_limit) limits;
    enum quota_scope scope;
    LIST(struct requirement) priority_classes; /* All must hold. */
};

/* By resource. */
struct elastic_quota {
    symbol namespace;
    int64_t min[RESOURCE_LIMIT], max[RESOURCE_LIMIT];
};

/* Of kube-batch or Volcano. */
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

/* Returns whether the kind is one of these. */
bool tenancy_read_object(struct read_context *in, struct tenancy *tenancy, const char *kind, const struct doc *object);

void tenancy_append(struct tenancy *tenancy, const struct tenancy *more);
void tenancy_free(struct tenancy *tenancy);
