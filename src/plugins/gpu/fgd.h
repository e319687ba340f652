/* Fragmentation gradient descent: how much a placement lowers a node's fragmentation, as a score. */
#pragma once

#include "cluster/fragmentation.h"

/* `card` gets the card for a share, as a mask; it is 0 for any other pod. */
int64_t fgd_score(struct fragmenter *fragmenter, const struct node *node, const struct pod_requests *requests,
                  uint64_t *card);
