/* The free GPU of a node that a typical pod could not use, in thousandths of a card. */
#pragma once

#include "cluster/node.h"
#include "model/typical_pod.h"

/* Fill in `typical`; the rest starts as zeroes. */
struct fragmenter {
    typical_pods typical;
    VEC(struct fragmented_node) nodes; /* By id. */
    struct arena arena;
};

/* A pod on trial: it takes `card_milli` from each of `cards` cards that have `card_free` left. */
struct card_trial {
    int64_t millicpu, cards, card_milli, card_free;
};

double fragmentation_of(struct fragmenter *fragmenter, const struct node *node);
double fragmentation_with(struct fragmenter *fragmenter, const struct node *node, struct card_trial trial);

void fragmenter_free(struct fragmenter *fragmenter);
