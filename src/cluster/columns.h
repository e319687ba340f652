/* The nodes' resources again, as arrays in the scheduler's order, for the vector kernels. Arrays are padded with
 * zeroes to whole blocks of 64 nodes. */
#pragma once

#include "base/kernel.h"
#include "cluster/node.h"

/* Up to here, scores from doubles and a reciprocal equal those from integer division. */
#define COLUMNS_EXACT_LIMIT ((int64_t)1 << 43)

struct column {
    double *allocatable, *free;
    double *percent_per_unit;                           /* 100 / allocatable, or 0. */
    double *scored_free;                                /* With assumed values for containers that request none. */
    float *rough_percent_used, *rough_percent_per_unit; /* For estimates. */
    size_t nodes_without;                               /* That have none of the resource. */
    bool exact;                                         /* No node has more than COLUMNS_EXACT_LIMIT. */
};

struct columns {
    size_t blocks;
    struct column resources[RESOURCE_LIMIT];
    double *free_cards, *largest_share; /* Both in thousandths of a GPU. */
    uint64_t *has_slot, *has_nominees;  /* Bit sets. */
    uint64_t *name_hashes;
    uint64_t *versions, *block_versions; /* Each changes with its nodes' sizes, pods and nominees. */
    /* Of a node with nominees: what they ask for together, and the lowest of their priorities. */
    double *claimed_millicpu, *claimed_bytes;
    int32_t *lowest_nominee;
    void *storage;
};

/* `version` is the cluster's. */
void columns_rebuild(struct columns *columns, struct node *const *order, size_t count, int resource_count,
                     uint64_t version);
void columns_free(struct columns *columns);

/* After `pod` came to the node or left it. */
void columns_update(struct columns *columns, const struct node *node, const struct pod *pod);
void columns_update_nominees(struct columns *columns, const struct node *node);
