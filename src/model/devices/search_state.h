/* What the files of the allocator share: a search that is under way, and the tests of one device. */
#pragma once

#include "model/devices/allocator.h"

struct device_search {
    struct allocator *allocator;
    const struct device_inventory *inventory;
    struct allocator_rules rules;
    offer_list offers;
    resource_claim_list claims;
    size_t steps;
};

/* Whether neither another claim nor an earlier pick has the device, as far as the pick's demand cares. */
bool pick_is_free(const struct device_search *search, struct device_pick pick);

/* Whether the demand tolerates the device's taints, and its counters have room for it beside the earlier picks. */
bool pick_is_usable(const struct device_search *search, struct device_pick pick);

/* Whether the claim's constraints hold between this pick and the earlier ones. */
bool pick_meets_constraints(const struct device_search *search, struct device_pick pick);

/* Whether no claim of the search can tell two free devices apart, so that a dead end with one is a dead end with the
 * other. */
bool offers_are_alike(const struct device_search *search, const struct offer *a, const struct offer *b);
