/* The way in which a scenario chooses nodes: by name, pool, zone and label. */
#pragma once

#include "modules/module.h"

/* A node must match every part that is given. A choice of all zeroes matches every node. */
struct node_choice {
    symbol_list names, pools, zones;
    struct selector labels;
};

/* The keys `node`, `pool`, `zone` and `label`, for other tables to include. */
extern const struct key node_choice_keys[];

/* The row of a key whose value node_choice_read reads with `table`. It takes the help, and then any other members. */
#define NODE_CHOICE_KEY(name, table, ...) \
    { \
        name, KEY_TEXT, NULL, __VA_ARGS__, .keys = table, .items = EACH_IS(KEY_TEXT) \
    }

bool node_choice_matches(const struct node_choice *choice, const struct catalog *catalog, const struct node_spec *node);

/* `doc` is a node's name, a list of names, or a map with the keys in `keys`, which must include node_choice_keys. A
 * choice that no node of the scenario could ever match is an error. */
struct node_choice node_choice_read(const struct module_loading *loading, const struct doc *doc,
                                    const struct key *keys);
