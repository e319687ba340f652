/* Narrows the options of a NodeClaim by labels and by price. */
#include "modules/karpenter/options.h"

struct options options_all(const struct option_space *space)
{
    struct options options = {0};
    for (size_t i = 0; i < space->choices.count; i++)
        options.choices[i] = bits_below(space->choices.items[i].count);
    for (size_t i = 0; i < space->table->words; i++)
        options.types[i] = bits_below(space->table->types.count - i * WORD_BITS);
    return options;
}

/* Returns the number of the choice that decides the label, or else the number of choices. */
static size_t choice_of(const struct option_space *space, symbol key)
{
    for (size_t i = 0; i < space->choices.count; i++)
        FOR_EACH (labels, space->choices.items[i])
            if (labels_get(*labels, key))
                return i;
    return space->choices.count;
}

bool option_space_varies(const struct option_space *space, symbol key)
{
    return choice_of(space, key) < space->choices.count || symbols_contain(space->table->keys, key);
}

bool options_require(const struct option_space *space, struct options *options, const struct requirement *requirement)
{
    symbol key = requirement->key;
    size_t chosen = choice_of(space, key);
    if (chosen < space->choices.count) {
        FOR_EACH_BIT (value, options->choices[chosen])
            if (!requirement_holds(requirement, labels_get(space->choices.items[chosen].items[value], key)))
                options->choices[chosen] &= ~bit(value);
        return options->choices[chosen];
    }
    if (!symbols_contain(space->table->keys, key))
        return requirement_holds(requirement, labels_get(space->labels, key));
    FOR_EACH_TYPE (i, space->table, options->types)
        bits_assign(options->types, i,
                    requirement_holds(requirement, labels_get(space->table->types.items[i].node->labels, key)));
    return options_count_types(space, options);
}

bool options_intersect(const struct option_space *space, struct options *options, const struct options *other)
{
    for (size_t i = 0; i < space->choices.count; i++)
        if (!(options->choices[i] &= other->choices[i]))
            return false;
    uint64_t any = 0;
    for (size_t i = 0; i < space->table->words; i++)
        any |= options->types[i] &= other->types[i];
    return any;
}

bool options_keep_cheaper(const struct option_space *space, struct options *options, double price)
{
    const struct type_table *table = space->table;
    uint64_t any = 0;
    bool has_spot = options_allow(options, CAPACITY_SPOT), has_on_demand = options_allow(options, CAPACITY_ON_DEMAND);
    const uint64_t *no_spot = types_costing_at_least(table, CAPACITY_SPOT, has_spot ? INFINITY : 0),
                   *dear_spot = types_costing_at_least(table, CAPACITY_SPOT, has_spot ? price : 0),
                   *dear = types_costing_at_least(table, CAPACITY_ON_DEMAND, has_on_demand ? price : 0);
    for (size_t i = 0; i < table->words; i++)
        any |= options->types[i] &= ~dear_spot[i] | (no_spot[i] & ~dear[i]);
    return any;
}

bool options_offer_below(const struct option_space *space, const struct options *options, double price)
{
    for (enum capacity_type kind = 0; kind < CAPACITY_TYPES; kind++) {
        const uint64_t *dear = options_allow(options, kind) ? types_costing_at_least(space->table, kind, price) : NULL;
        for (size_t i = 0; dear && i < space->table->words; i++)
            if (options->types[i] & ~dear[i])
                return true;
    }
    return false;
}

void options_list_values(const struct option_space *space, const struct options *options, symbol key, size_t enough,
                         symbol_array *values)
{
    size_t chosen = choice_of(space, key);
    if (chosen < space->choices.count) {
        FOR_EACH_BIT (value, options->choices[chosen])
            if (labels_get(space->choices.items[chosen].items[value], key))
                symbols_add(values, labels_get(space->choices.items[chosen].items[value], key));
    } else if (symbols_contain(space->table->keys, key)) {
        FOR_EACH_TYPE (i, space->table, options->types)
            if (values->count < enough && labels_get(space->table->types.items[i].node->labels, key))
                symbols_add(values, labels_get(space->table->types.items[i].node->labels, key));
    } else if (labels_get(space->labels, key)) {
        symbols_add(values, labels_get(space->labels, key));
    }
}

size_t options_count_types(const struct option_space *space, const struct options *options)
{
    size_t count = 0;
    for (size_t i = 0; i < space->table->words; i++)
        count += bits_count(options->types[i]);
    return count;
}

struct offering options_cheapest(const struct option_space *space, const struct options *options)
{
    struct offering best = {0};
    double lowest = INFINITY;
    for (enum capacity_type kind = 0; kind < CAPACITY_TYPES; kind++) {
        FOR_EACH_TYPE (i, space->table, options->types) {
            const struct offered_type *type = &space->table->types.items[i];
            if (options_allow(options, kind) && type->prices[kind] < lowest) {
                best = (struct offering){type, kind};
                lowest = type->prices[kind];
            }
        }
    }
    return best;
}
