/* A copy of the nodes' resources as arrays, indexed by position, so that the fast engine can use vector instructions.
 * The arrays are padded with zeroes to whole blocks of 64 nodes. */
#pragma once

#include "base/kernel.h"
#include "cluster/node.h"

/* For amounts up to this, a score from doubles and a reciprocal equals the score from integer division. */
#define COLUMNS_EXACT_LIMIT ((int64_t)1 << 43)

struct column {
    double *allocatable, *free;
    double *percent_per_unit; /* 100 / allocatable, or 0. */
    double *scored_free;      /* As `free`, with default requests for containers that have none. */
    float *rough_percent_used, *rough_percent_per_unit; /* In single precision, for estimating scores. */
    size_t nodes_without;                               /* How many nodes have none of the resource. */
    bool exact;                                         /* No node has more than COLUMNS_EXACT_LIMIT. */
};

struct columns {
    size_t blocks;
    struct column resources[RESOURCE_LIMIT];
    double *free_cards, *largest_share; /* Both in thousandths of a GPU. */
    /* Bit sets: the node can take one more pod, and it has nominated pods. */
    uint64_t *has_slot, *has_nominees;
    uint64_t *name_hashes;
    uint64_t *versions, *block_versions; /* These change when a node's resources, pods or nominated pods do. */
    /* What each node's nominated pods request together, and the lowest of their priorities. */
    double *claimed_millicpu, *claimed_bytes;
    int32_t *lowest_nominee;
    void *storage;
};

/* Builds all the arrays for nodes in this order. `version` is the cluster's. */
void columns_rebuild(struct columns *columns, struct node *const *order, size_t count, int resource_count,
                     uint64_t version);
void columns_free(struct columns *columns);

/* Call this after `pod` was added to the node or removed from it. */
void columns_update(struct columns *columns, const struct node *node, const struct pod *pod);
void columns_update_nominees(struct columns *columns, const struct node *node);
