/* The way in which a scenario chooses nodes: by name, pool, zone and label. */
#pragma once

#include "modules/module.h"

/* A node must match every part that is given. All zero matches every node. */
struct node_choice {
    symbol_list names, pools, zones;
    struct selector labels;
};

#define NODE_CHOICE_KEYS "node", "pool", "zone", "label"

bool node_choice_matches(const struct node_choice *choice, const struct catalog *catalog, const struct node_spec *node);

/* `doc` is a node's name, a list of names, or a map that may have only these NULL-terminated keys. A choice that no
 * node of the scenario could ever match is an error. */
struct node_choice node_choice_read(const struct module_loading *loading, const struct doc *doc,
                                    const char *const *keys);
