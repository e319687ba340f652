/* Gives the copies that --load makes of an operator's pods claims of their own. */
#pragma once

#include "model/objects.h"

/* Sets `spec_for_copies` in each such pod that has a claim to itself. Call this once the pods are linked to their
 * controllers, and the missing claims are made up. */
void copied_claims_prepare(struct catalog *catalog, const struct storage *storage, listed_pods *pods);
