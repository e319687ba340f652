/* The machines that a NodeClaim could still become. Upstream keeps requirements on labels and a list of types
 * (pkg/scheduling/requirements.go). Here each requirement is applied at once, to the set of types or of values. */
#pragma once

#include "modules/karpenter/type_table.h"

/* A choice is something that is decided at launch, besides the type. After these two come the labels for which the
 * NodePool allows several values. */
enum { CHOICE_ZONE, CHOICE_CAPACITY_TYPE, CHOICE_LIMIT = 16 };

/* For each of a choice's values, the labels that it gives the node. There are at most 64. */
typedef LIST(label_set) choice;

/* What a NodePool's machines can differ in, and the labels that they all have. */
struct option_space {
    const struct type_table *table;
    LIST(choice) choices;
    label_set labels;
};

struct options {
    uint64_t choices[CHOICE_LIMIT];
    uint64_t types[TYPE_WORDS];
};

struct options options_all(const struct option_space *space);

/* Whether machines differ in this label. */
bool option_space_varies(const struct option_space *space, symbol key);

/* These narrow the options, and return whether any is left. If none is, the options mean nothing. */
bool options_require(const struct option_space *space, struct options *options, const struct requirement *requirement);
bool options_intersect(const struct option_space *space, struct options *options, const struct options *other);
/* Keeps the types that would cost less than `price` in the first capacity type that they are offered in. Mirrors
 * WorstLaunchPrice in pkg/cloudprovider/types.go. With INFINITY it keeps those that are offered at all. */
bool options_keep_cheaper(const struct option_space *space, struct options *options, double price);

/* Whether any of the machines costs less than `price`, in any of its capacity types. */
bool options_offer_below(const struct option_space *space, const struct options *options, double price);

/* Adds the values that the label could still have, but stops once there are `enough`. */
void options_list_values(const struct option_space *space, const struct options *options, symbol key, size_t enough,
                         symbol_array *values);

static inline bool options_allow(const struct options *options, enum capacity_type kind)
{
    return options->choices[CHOICE_CAPACITY_TYPE] & bit(kind);
}

size_t options_count_types(const struct option_space *space, const struct options *options);

struct offering {
    const struct offered_type *type; /* NULL if there is none. */
    enum capacity_type kind;
};

struct offering options_cheapest(const struct option_space *space, const struct options *options);
