/* The tests that a device has to pass before the search takes it. Mirrors allocateDevice and the constraints in
 * k8s.io/dynamic-resource-allocation/structured/internal. */
#include "base/bits.h"
#include "model/devices/search_state.h"

static bool is_held(const struct offer *offer)
{
    return offer->holders && *offer->holders;
}

bool pick_is_free(const struct device_search *search, struct device_pick pick)
{
    if (!pick.demand->has_admin_access && is_held(pick.offer))
        return false;
    FOR_EACH (earlier, search->allocator->picks)
        if (earlier->offer == pick.offer && (!pick.demand->has_admin_access || earlier->claim == pick.claim))
            return false;
    return true;
}

bool pick_is_usable(const struct device_search *search, struct device_pick pick)
{
    const struct device *device = pick.offer->device;
    for (size_t i = 0; i < device->counters.count; i++) {
        const struct counter *counter = &device->counters.items[i];
        __int128_t needed = (__int128_t)counter->amount + (pick.offer->consumed ? *pick.offer->consumed[i] : 0);
        FOR_EACH (earlier, search->allocator->picks)
            FOR_EACH (other, earlier->offer->device->counters)
                needed += other->id == counter->id ? other->amount : 0;
        if (needed > counter->limit)
            return false;
    }
    return !taints_untolerated(device->taints, EFFECTS_DO_NOT_SCHEDULE, pick.demand->tolerations);
}

static const struct cel_value *value_for(const struct device_constraint *constraint, const struct offer *offer)
{
    return device_attribute(offer->device->traits, constraint->domain, constraint->name);
}

/* The texts of attributes are interned. */
static bool are_same(const struct cel_value *a, const struct cel_value *b)
{
    return a && b ? a->type == b->type && a->number == b->number && a->text == b->text : a == b;
}

bool pick_meets_constraints(const struct device_search *search, struct device_pick pick)
{
    FOR_EACH_BIT (index, pick.demand->constraints) {
        const struct device_constraint *constraint = &search->claims.items[pick.claim]->constraints.items[index];
        const struct cel_value *value = value_for(constraint, pick.offer);
        if (!value)
            return false;
        FOR_EACH (earlier, search->allocator->picks)
            if (earlier->claim == pick.claim && earlier->demand->constraints & bit(index) &&
                are_same(value, value_for(constraint, earlier->offer)) == constraint->is_distinct)
                return false;
    }
    return true;
}

static bool is_plain(const struct offer *offer)
{
    const struct device *device = offer->device;
    return !is_held(offer) && !device->taints.count && !device->counters.count && !device->is_pool_incomplete;
}

bool offers_are_alike(const struct device_search *search, const struct offer *a, const struct offer *b)
{
    if (!is_plain(a) || !is_plain(b))
        return false;
    FOR_EACH (claim, search->claims) {
        FOR_EACH (constraint, (*claim)->constraints)
            if (!are_same(value_for(constraint, a), value_for(constraint, b)))
                return false;
        FOR_EACH (request, (*claim)->requests) {
            FOR_EACH (demand, request->demands) {
                const struct device_class *class = inventory_class(search->inventory, demand->device_class);
                /* What `All` runs into first depends on the devices' order. */
                if (demand->has_admin_access || !demand->count ||
                    device_demand_test(demand, class, a->device) != device_demand_test(demand, class, b->device))
                    return false;
            }
        }
    }
    return true;
}
