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
    uint64_t *versions; /* Each changes with its node's size, pods and nominees. */
    void *storage;
};

void columns_rebuild(struct columns *columns, struct node *const *order, size_t count, int resource_count);
void columns_free(struct columns *columns);

/* After `pod` came to the node or left it. */
void columns_update(struct columns *columns, const struct node *node, const struct pod *pod);
