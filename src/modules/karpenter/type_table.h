/* The instance types that Karpenter can launch, with their prices. Sets of types are bit sets, and the table is indexed
 * so that those which hold some pods, or cost less than some price, are found without trying each. */
#pragma once

#include "modules/module.h"

enum { TYPE_LIMIT = 2048, TYPE_WORDS = TYPE_LIMIT / WORD_BITS };

/* An amount of each resource that an instance type can have, by the resource's id. */
enum { FOOTPRINT_RESOURCES = RESOURCE_GPU + 1 };
struct footprint {
    int64_t of[FOOTPRINT_RESOURCES];
};

static inline void footprint_add(struct footprint *sum, const struct footprint *more, int sign)
{
    for (int i = 0; i < FOOTPRINT_RESOURCES; i++)
        sum->of[i] += sign * more->of[i];
}

struct footprint footprint_of_pod(const struct pod *pod);
/* The node's capacity, which a NodePool's limits count. */
struct footprint footprint_of_node(const struct node_spec *node);

/* In the order in which Karpenter prefers them. */
enum capacity_type { CAPACITY_SPOT, CAPACITY_ON_DEMAND, CAPACITY_TYPES };

struct offered_type {
    const struct node_spec *node; /* It has the type's name, size and labels. */
    struct footprint capacity;
    double prices[CAPACITY_TYPES]; /* NaN if there is no such offering. */
};

/* The types' values of one property in rising order, and for each of those the set of types that have at least it. */
struct type_index {
    const double *values;
    const uint64_t *sets;
};

struct type_table {
    LIST(struct offered_type) types;
    size_t words;     /* The length of a set of types. */
    symbol_list keys; /* Of the labels that types have. */
    const struct cloud *cloud;
    struct footprint largest; /* The greatest capacity of any type, for each resource. */
    bool has_list_prices;
    bool lacks_spot_prices; /* Spot offerings are then compared by the prices on demand, and their cost is unknown. */
    struct type_index allocatable[FOOTPRINT_RESOURCES], prices[CAPACITY_TYPES];
};

/* What a NodePool's node class says about its machines. An amount of 0 leaves each type its own. */
struct node_class {
    const struct cloud *cloud;
    int64_t max_pods, storage_bytes;
};

/* The table lasts as long as the catalog, and is shared by the scenarios that need the same. */
const struct type_table *type_table_load(const struct module_loading *loading, struct node_class class);

/* Returns NULL if the table has no type of this name. */
const struct offered_type *type_table_find(const struct type_table *table, symbol name);

/* Removes the types that do not hold the requests from the set, and returns whether any is left. */
bool types_keep_holding(const struct type_table *table, uint64_t *types, const struct footprint *requests);

/* Returns the set of the types that have no offering of this kind below the price. */
const uint64_t *types_costing_at_least(const struct type_table *table, enum capacity_type kind, double price);

/* Loops over the numbers of the types in a set. */
#define FOR_EACH_TYPE(number, table, set) \
    for (size_t number = 0; number < (table)->types.count; number++) \
        if (bits_has(set, number))
