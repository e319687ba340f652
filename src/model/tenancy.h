/* The objects that divide a cluster among its tenants. */
#pragma once

#include "model/limit_range.h"
#include "model/resource_quota.h"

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
    limit_bounds limit_bounds;
    struct map dumped; /* How many workloads and finished pods the dump has, by namespace and kind. */
};

/* Adds a ResourceQuota, an ElasticQuota or a Queue to `tenancy`. Returns false for any other kind. */
bool tenancy_read_object(struct read_context *in, struct tenancy *tenancy, const char *kind, const struct doc *object);

/* Notes a dumped object that a quota may count. */
void tenancy_count_dumped(struct tenancy *tenancy, symbol namespace, const char *kind);
int64_t tenancy_dumped(const struct tenancy *tenancy, symbol namespace, const char *kind);

void tenancy_append(struct tenancy *tenancy, const struct tenancy *more);
void tenancy_free(struct tenancy *tenancy);
