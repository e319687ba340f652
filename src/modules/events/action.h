/* An action is one of the scenario's `events`, as it has been read. */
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
    ACTION_APPLY,
    ACTION_DELETE,
    ACTION_KINDS
};

struct upgrade_plan {
    size_t parallel;     /* How many nodes are upgraded at once. */
    int64_t downtime_us; /* How long a node is down, or how long its replacement takes to join. */
    int64_t timeout_us;  /* After this long, a drain ignores the budgets. */
    bool surges;         /* Each node is replaced by a new one, and not restarted. */
};

struct action {
    enum action_kind kind;
    int64_t at_us, for_us; /* The action is undone after `for_us`, which may be TIME_NEVER. */
    struct node_choice nodes;
    bool picks_largest;
    size_t skipped_nodes;                      /* This many of the very largest nodes are left alone. */
    const struct logged_event_type *logged_as; /* Each node is logged under this type. It is usually NULL. */
    size_t max_nodes;                          /* If more nodes match, the largest or random ones are picked. */
    struct upgrade_plan upgrade;
    symbol workload;
    int32_t replicas;
    struct revision revision;
    LIST(struct object) deleted, applied;
    const struct objects *supporting; /* For world_replace_supporting, or NULL. */
};

typedef LIST(struct action) action_list;
