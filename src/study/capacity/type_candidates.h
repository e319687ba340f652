/* The instance types that `--types` offers, and those of them that suit a pool. */
#pragma once

#include "instances/type_list.h"
#include "world/scenario.h"

struct offered_type {
    struct instance_type type;
    bool is_named; /* The user named it or its family, and so vouches that the pods can run on it. */
};

struct type_offer {
    VEC(struct offered_type) types;
    bool is_all; /* The whole catalogue is offered, so a pool may also keep its nodes. */
};

/* Reads the values of --types. Each is a list of types, families or `all`, with commas between them. */
void type_offer_read(struct catalog *catalog, const struct scenario *scenario, const struct doc *flag,
                     struct type_offer *offer, struct error *err);

typedef VEC(const struct instance_type *) instance_types;

/* Returns the offered types that make sense for the pool, which is NULL for one that is yet to be made. The caller
 * frees the array. */
instance_types type_offer_for_pool(const struct type_offer *offer, const struct scenario *scenario,
                                   const struct pool *pool);
