/* Finds devices on one node for some claims. */
#pragma once

#include "model/devices/inventory.h"

/* A device that the node can reach. Both pointers are NULL if nothing is taken. */
struct offer {
    const struct device *device;
    int64_t *holders;   /* The device is free if this is 0. */
    int64_t **consumed; /* How much is taken of each of its counters. */
};
typedef LIST(struct offer) offer_list;

typedef LIST(const struct resource_claim *) resource_claim_list;

/* Where Kubernetes' versions differ. */
struct allocator_rules {
    bool mends_all;         /* `All` works in every alternative, and not only in the first. */
    bool skips_unfit_pools; /* A count passes over the pools that are incomplete or invalid. */
};

/* One device that the search has chosen. */
struct device_pick {
    const struct offer *offer;
    size_t claim;
    const struct device_request *request;
    const struct device_demand *demand;
};

enum search_result { SEARCH_FOUND, SEARCH_NO_DEVICES, SEARCH_TIMED_OUT, SEARCH_ERROR };

/* A zeroed struct is ready for use. */
struct allocator {
    VEC(struct device_pick) picks; /* After SEARCH_FOUND, in the order of the claims. */
    GString *error;                /* After SEARCH_ERROR. */
};

/* The inventory must have every class that the claims name. */
enum search_result allocator_search(struct allocator *allocator, const struct device_inventory *inventory,
                                    struct allocator_rules rules, offer_list offers, resource_claim_list claims);

void allocator_free(struct allocator *allocator);
