/* Decides which devices are GPUs or parts of one, for the metrics and for `podsim capacity`. The scheduler does not
 * care. */
#pragma once

#include "model/devices/resource_slice.h"

/* Sets `gpu_milli` in each of one node's devices, and returns the node's total. */
int64_t gpu_shares_assign(struct device *devices, size_t count);
