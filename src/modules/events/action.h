/* One of a scenario's events. */
#pragma once

#include "model/controller_spec.h"
#include "modules/node_choice.h"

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
    size_t skipped_nodes;                      /* So many of the very largest are spared. */
    const struct logged_event_type *logged_as; /* Each node is logged under this type. It is usually NULL. */
    size_t max_nodes;                          /* Chance chooses among more, unless it takes the largest. */
    struct upgrade_plan upgrade;
    symbol workload;
    int32_t replicas;
    struct revision revision;
};

typedef LIST(struct action) action_list;
