/* GPU fragmentation, as the FGD paper defines it (Weng et al., USENIX ATC 2023): the free GPU of a node that a typical
 * pod could not use, in thousandths of a card. */
#pragma once

#include "cluster/node.h"
#include "model/typical_pod.h"

/* Caches each node's fragmentation. Set `typical`, and leave the rest as zeroes. */
struct fragmenter {
    typical_pods typical;
    VEC(struct fragmented_node) nodes; /* By id. */
    struct arena arena;
};

/* A pod that might be placed. It would take `card_milli` from each of `cards` cards that have `card_free` left. */
struct card_trial {
    int64_t millicpu, cards, card_milli, card_free;
};

double fragmentation_of(struct fragmenter *fragmenter, const struct node *node);

/* The node's fragmentation if the pod were placed on it. */
double fragmentation_with(struct fragmenter *fragmenter, const struct node *node, struct card_trial trial);

void fragmenter_free(struct fragmenter *fragmenter);
