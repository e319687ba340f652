/* Nodes that fail at random. When a node fails depends only on the seed and its name, so all variants meet the same
 * failures. */
#pragma once

#include "modules/node_choice.h"

struct random_failures {
    struct node_choice nodes;
    int64_t mean_between_us; /* From a node's repair to its next failure. */
    int64_t repair_us;
};
typedef LIST(struct random_failures) random_failure_rules;

/* The key `random`, under `failures`. */
extern const struct key random_failure_keys[];

/* Reads the scenario's `failures.random`. */
random_failure_rules random_failures_read(const struct module_loading *loading);

/* Makes the failures of one run. Set the first two members; the rest starts as zeroes. */
struct failure_source {
    struct world *world;
    random_failure_rules rules;
    VEC(struct failing_node *) by_node; /* For each node, an array with an item for each rule. */
};

/* Call this whenever a machine changes. It starts or stops the machine's random failures. */
void failure_source_note(struct failure_source *source, const struct machine *machine);
