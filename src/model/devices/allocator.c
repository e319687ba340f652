/* The depth-first search for devices. It finds what Allocate and allocateOne do, in
 * k8s.io/dynamic-resource-allocation/structured/internal. Upstream tries every ordering of the devices for a count.
 * The first that works is always a rising one, so only those are tried here, and of devices that are alike only one. */
#include "model/devices/search_state.h"

/* Stands for upstream's limit of ten seconds on one node. */
enum { STEP_LIMIT = 100000 };

enum outcome { FOUND, DEAD_END, TOO_MANY, TIMED_OUT, FAILED };

/* The place in a demand for which a device is sought. */
struct place {
    size_t claim, request;
    const struct device_demand *demand;
    const struct device_class *class;
    int64_t missing; /* How many devices the demand still needs. */
    size_t from;     /* The first offer to try. */
};

static enum outcome fill_request(struct device_search *search, size_t claim, size_t request);
static enum outcome fill_place(struct device_search *search, struct place place);

/* Starts the error's text with the claim's name, and returns it for the caller to finish. */
static GString *begin_error(const struct device_search *search, size_t claim)
{
    struct allocator *allocator = search->allocator;
    allocator->error = allocator->error ? allocator->error : g_string_new(NULL);
    g_string_printf(allocator->error, "claim %s/%s", search->claims.items[claim]->namespace,
                    search->claims.items[claim]->name);
    return allocator->error;
}

static enum outcome fail_in_selector(const struct device_search *search, struct place place,
                                     const struct device *device)
{
    GString *error = g_string_append(begin_error(search, place.claim), ": ");
    bool is_of_class = device_selectors_test(place.class->selectors, device->traits) == SELECTION_ERROR;
    if (is_of_class)
        g_string_printf(error, "class %s: ", place.class->name);
    device_selectors_describe_error(is_of_class ? place.class->selectors : place.demand->selectors, device->traits,
                                    error);
    return FAILED;
}

static enum selection test_offer(const struct device_search *search, struct place place, size_t offer)
{
    return device_demand_test(place.demand, place.class, search->offers.items[offer].device);
}

static struct device_pick pick_at(const struct device_search *search, struct place place, size_t offer)
{
    return (struct device_pick){&search->offers.items[offer], place.claim,
                                &search->claims.items[place.claim]->requests.items[place.request], place.demand};
}

static struct place first_place(const struct device_search *search, size_t claim, size_t request,
                                const struct device_demand *demand)
{
    struct place place = {claim, request, demand, inventory_class(search->inventory, demand->device_class),
                          demand->count};
    for (size_t i = 0; !demand->count && i < search->offers.count; i++)
        place.missing += test_offer(search, place, i) == SELECTION_YES;
    return place;
}

/* Returns the first offer from `place.from` on that the demand selects. There must be one. */
static size_t next_selected(const struct device_search *search, struct place place)
{
    while (test_offer(search, place, place.from) != SELECTION_YES)
        place.from++;
    return place.from;
}

static enum outcome take(struct device_search *search, struct device_pick pick, struct place next)
{
    vec_push(&search->allocator->picks, pick);
    enum outcome outcome = fill_place(search, next);
    search->allocator->picks.count -= outcome != FOUND;
    return outcome;
}

static struct place place_after(struct place place, size_t offer)
{
    place.missing--;
    place.from = offer + 1;
    return place;
}

/* Before it was mended, the search went on from the first device of a later alternative's `All` to the second place of
 * the request's first alternative. */
static struct place place_after_defect(const struct device_search *search, struct place place,
                                       const struct device_demand *first)
{
    place = first_place(search, place.claim, place.request, first);
    if (!first->count && place.missing)
        place.from = next_selected(search, place) + 1;
    place.missing--;
    return place;
}

static enum outcome fill_place_of_all(struct device_search *search, struct place place)
{
    size_t offer = next_selected(search, place);
    struct device_pick pick = pick_at(search, place, offer);
    if (!pick_is_free(search, pick) || !pick_is_usable(search, pick))
        return DEAD_END;
    if (!pick_meets_constraints(search, pick)) {
        const struct device *device = pick.offer->device;
        g_string_append_printf(begin_error(search, place.claim),
                               ", request %s: cannot add device %s/%s/%s because a claim constraint would not be "
                               "satisfied",
                               place.demand->name, device->driver, device->pool, device->name);
        return FAILED;
    }
    const struct device_demand *first = pick.request->demands.items;
    return take(search, pick,
                search->rules.mends_all || place.demand == first ? place_after(place, offer)
                                                                 : place_after_defect(search, place, first));
}

/* Whether too few devices are left, and a search among them would meet no error either. */
static bool is_hopeless(const struct device_search *search, struct place place)
{
    for (size_t i = place.from; i < search->offers.count && place.missing; i++) {
        enum selection selection =
            pick_is_free(search, pick_at(search, place, i)) ? test_offer(search, place, i) : SELECTION_NO;
        if (selection == SELECTION_ERROR || search->offers.items[i].device->is_pool_invalid)
            return false;
        place.missing -= selection == SELECTION_YES;
    }
    return place.missing;
}

/* The devices that have led to a dead end at one place. */
struct dead_ends {
    const struct offer *offers[8];
    size_t count;
};

static bool repeats_dead_end(const struct device_search *search, const struct dead_ends *ends,
                             const struct offer *offer)
{
    for (size_t i = 0; i < ends->count; i++)
        if (offers_are_alike(search, ends->offers[i], offer))
            return true;
    return false;
}

static enum outcome fill_place_of_count(struct device_search *search, struct place place)
{
    if (is_hopeless(search, place))
        return DEAD_END;
    struct dead_ends ends = {0};
    for (size_t i = place.from; i < search->offers.count; i++) {
        struct device_pick pick = pick_at(search, place, i);
        const struct device *device = pick.offer->device;
        if (search->rules.skips_unfit_pools && (device->is_pool_incomplete || device->is_pool_invalid))
            continue;
        if (device->is_pool_invalid) {
            g_string_printf(begin_error(search, place.claim), "pool %s is invalid: duplicate device name",
                            device->pool);
            return FAILED;
        }
        enum selection selection = pick_is_free(search, pick) ? test_offer(search, place, i) : SELECTION_NO;
        if (selection == SELECTION_ERROR)
            return fail_in_selector(search, place, device);
        if (selection == SELECTION_NO || !pick_is_usable(search, pick) || !pick_meets_constraints(search, pick) ||
            repeats_dead_end(search, &ends, pick.offer))
            continue;
        enum outcome outcome = take(search, pick, place_after(place, i));
        if (outcome != DEAD_END)
            return outcome;
        if (ends.count < COUNT_OF(ends.offers))
            ends.offers[ends.count++] = pick.offer;
    }
    return DEAD_END;
}

static enum outcome fill_place(struct device_search *search, struct place place)
{
    if (++search->steps > STEP_LIMIT)
        return TIMED_OUT;
    /* An `All` that selects nothing is not met. */
    if (!place.demand->count && place.missing <= 0 && !place.from)
        return DEAD_END;
    if (!place.missing)
        return fill_request(search, place.claim, place.request + 1);
    int64_t total = place.missing;
    FOR_EACH (pick, search->allocator->picks)
        total += pick->claim == place.claim;
    if (total > DEVICES_PER_CLAIM)
        return TOO_MANY;
    return place.demand->count ? fill_place_of_count(search, place) : fill_place_of_all(search, place);
}

static enum outcome fill_request(struct device_search *search, size_t claim, size_t request)
{
    if (claim == search->claims.count)
        return FOUND;
    if (request == search->claims.items[claim]->requests.count) {
        enum outcome outcome = fill_request(search, claim + 1, 0);
        return outcome == TOO_MANY ? DEAD_END : outcome;
    }
    enum outcome worst = TOO_MANY;
    FOR_EACH (demand, search->claims.items[claim]->requests.items[request].demands) {
        enum outcome outcome = fill_place(search, first_place(search, claim, request, demand));
        if (outcome != DEAD_END && outcome != TOO_MANY)
            return outcome;
        worst = MIN(worst, outcome);
    }
    return worst;
}

/* A demand for all devices looks at every one before the search, even if the search never comes to that demand. */
static bool can_list_all(const struct device_search *search, struct place place)
{
    for (size_t i = 0; i < search->offers.count; i++) {
        const struct device *device = search->offers.items[i].device;
        if (device->is_pool_incomplete || device->is_pool_invalid) {
            g_string_append_printf(begin_error(search, place.claim),
                                   ", request %s: asks for all devices, but resource pool %s/%s is currently %s",
                                   place.demand->name, device->driver, device->pool,
                                   device->is_pool_incomplete ? "being updated" : "invalid");
            return false;
        }
        if (test_offer(search, place, i) == SELECTION_ERROR)
            return fail_in_selector(search, place, device) != FAILED;
    }
    return true;
}

static bool is_valid(const struct device_search *search, size_t claim)
{
    const struct resource_claim *spec = search->claims.items[claim];
    int64_t total = 0;
    for (size_t request = 0; request < spec->requests.count; request++) {
        int64_t fewest = INT32_MAX;
        FOR_EACH (demand, spec->requests.items[request].demands) {
            struct place place = first_place(search, claim, request, demand);
            if (!demand->count && !can_list_all(search, place))
                return false;
            fewest = MIN(fewest, place.missing);
        }
        total += fewest;
    }
    if (total > DEVICES_PER_CLAIM)
        g_string_append_printf(begin_error(search, claim),
                               ": number of requested devices %" G_GINT64_FORMAT " exceeds the claim limit of %d",
                               total, DEVICES_PER_CLAIM);
    return total <= DEVICES_PER_CLAIM;
}

enum search_result allocator_search(struct allocator *allocator, const struct device_inventory *inventory,
                                    struct allocator_rules rules, offer_list offers, resource_claim_list claims)
{
    static const enum search_result results[] = {[FOUND] = SEARCH_FOUND,
                                                 [DEAD_END] = SEARCH_NO_DEVICES,
                                                 [TOO_MANY] = SEARCH_ERROR,
                                                 [TIMED_OUT] = SEARCH_TIMED_OUT,
                                                 [FAILED] = SEARCH_ERROR};
    struct device_search search = {allocator, inventory, rules, offers, claims};
    allocator->picks.count = 0;
    for (size_t claim = 0; claim < claims.count; claim++)
        if (!is_valid(&search, claim))
            return SEARCH_ERROR;
    enum outcome outcome = fill_request(&search, 0, 0);
    if (outcome == TOO_MANY)
        g_string_assign(begin_error(&search, 0), "allocation max size exceeded");
    return results[outcome];
}

void allocator_free(struct allocator *allocator)
{
    vec_free(&allocator->picks);
    if (allocator->error)
        g_string_free(g_steal_pointer(&allocator->error), true);
}
