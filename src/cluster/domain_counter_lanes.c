/* Reads a domain counter for many nodes at once, with vector instructions. */
#include "base/lanes.h"
#include "cluster/topology_counts.h"

ALWAYS_INLINE uint64_t find_above(enum kernel kernel, const struct domain_counter *counter, size_t block, int32_t limit)
{
    uint64_t above = 0;
    for (size_t offset = 0; offset < WORD_BITS; offset += LANES) {
        int32_t counts[LANES];
        lanes_look_up(kernel, counter->counts.items, (int32_t)counter->counts.count,
                      counter->topology->by_position.items + block * WORD_BITS + offset, counts);
        above |= lanes_above(kernel, counts, limit) << offset;
    }
    return above;
}
PER_KERNEL(uint64_t, find_above, (const struct domain_counter *counter, size_t block, int32_t limit), counter, block,
           limit);

static uint64_t find_occupied(enum kernel kernel, const struct domain_counter *counter, size_t block)
{
    vec_cover(counter->occupied, block);
    struct occupied_block *known = &counter->occupied->items[block];
    if (known->ordering != counter->topology->ordering)
        *known = (struct occupied_block){find_above_by_kernel[kernel](counter, block, 0), counter->topology->ordering};
    return known->nodes;
}

uint64_t domain_counter_above(enum kernel kernel, const struct domain_counter *counter, size_t block, uint64_t asked,
                              int64_t limit)
{
    uint64_t above = 0;
    if (limit == 0 && !counter->topology->has_shared_domains)
        return asked & find_occupied(kernel, counter, block);
    if (bits_count(asked) > LANES / 2)
        return asked & find_above_by_kernel[kernel](counter, block, (int32_t)CLAMP(limit, INT32_MIN, INT32_MAX));
    FOR_EACH_BIT (offset, asked)
        above |= (uint64_t)(domain_counter_at_position(counter, block * WORD_BITS + offset) > limit) << offset;
    return above;
}

/* Looks up whole groups of LANES positions, and returns how many positions that was. */
ALWAYS_INLINE size_t look_up(enum kernel kernel, const struct domain_counter *counter, const uint32_t *positions,
                             size_t count, int32_t *counts)
{
    size_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        int32_t domains[LANES];
        lanes_look_up(kernel, counter->topology->by_position.items, INT32_MAX, (const int32_t *)positions + done,
                      domains);
        lanes_look_up(kernel, counter->counts.items, (int32_t)counter->counts.count, domains, counts + done);
    }
    return done;
}
PER_KERNEL(size_t, look_up,
           (const struct domain_counter *counter, const uint32_t *positions, size_t count, int32_t *counts), counter,
           positions, count, counts);

void domain_counter_at_positions(enum kernel kernel, const struct domain_counter *counter, const uint32_t *positions,
                                 size_t count, int32_t *counts)
{
    for (size_t i = look_up_by_kernel[kernel](counter, positions, count, counts); i < count; i++)
        counts[i] = domain_counter_at_position(counter, positions[i]);
}
