/* Fragmentation gradient descent (FGD): scores a placement by how much it lowers the node's GPU fragmentation. */
#pragma once

#include "cluster/fragmentation.h"

/* For a pod that shares a GPU, `card` gets the best card as a mask. For any other pod it gets 0. */
int64_t fgd_score(struct fragmenter *fragmenter, const struct node *node, const struct pod_requests *requests,
                  uint64_t *card);
