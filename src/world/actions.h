/* What a scenario does to the cluster, besides its trace. */
#pragma once

#include "model/controller_spec.h"
#include "model/node_spec.h"

/* A node must meet every part that is given. All zero takes every node. */
struct node_choice {
    symbol_list names, pools, zones;
    struct selector labels;
};

static inline bool node_choice_takes(const struct node_choice *choice, const struct catalog *catalog,
                                     const struct node_spec *node)
{
    return (!choice->names.count || symbols_contain(choice->names, node->name)) &&
           (!choice->pools.count || symbols_contain(choice->pools, node_spec_pool(catalog, node))) &&
           (!choice->zones.count || symbols_contain(choice->zones, node_spec_zone(catalog, node))) &&
           (!choice->labels.present || selector_matches(&choice->labels, node->labels));
}

enum action_kind {
    ACTION_FAIL,
    ACTION_RECOVER,
    ACTION_CORDON,
    ACTION_DRAIN,
    ACTION_UNCORDON,
    ACTION_REMOVE,
    ACTION_UPGRADE,
    ACTION_SCALE,
    ACTION_ROLL,
    ACTION_KINDS
};

struct upgrade_plan {
    size_t parallel;
    int64_t downtime_us; /* Of a node, or until its replacement joins. */
    int64_t timeout_us;  /* After which a drain ignores the budgets. */
    bool surges;
};

struct action {
    enum action_kind kind;
    int64_t at_us, for_us;
    struct node_choice nodes;
    bool takes_largest;
    size_t skipped_nodes;      /* So many of the very largest are spared. */
    int64_t recover_within_us; /* Of an outage. */
    size_t most_nodes;         /* Chance chooses among more, unless it takes the largest. */
    struct upgrade_plan upgrade;
    symbol workload;
    int32_t replicas;
    struct revision revision;
};

struct random_failures {
    struct node_choice nodes;
    int64_t mean_between_us; /* From a node's repair to its next failure. */
    int64_t repair_us;
};

struct failure_model {
    bool is_instant;
    int64_t detection_us; /* The node controller's grace period. */
    LIST(struct random_failures) random;
};
