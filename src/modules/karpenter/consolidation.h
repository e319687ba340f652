/* Which nodes may be disrupted, and the commands that would remove or replace them. */
#pragma once

#include "modules/karpenter/plan.h"

struct command {
    struct karpenter *karpenter;
    enum method method;
    tracked_nodes candidates;
    VEC(struct planned_claim) claims; /* The replacements, until they are launched. */
    tracked_nodes replacements;
    struct timer check;
};

static inline enum disruption_reason reason_of(enum method method)
{
    return method == METHOD_EMPTINESS ? REASON_EMPTY : method == METHOD_DRIFT ? REASON_DRIFTED : REASON_UNDERUTILIZED;
}

/* candidates.c */

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_NOT_READY,      /* It is not Karpenter's, is starting, or is leaving already. */
    OBSTACLE_NOT_CALLED_FOR, /* It is not empty, has not drifted or, for consolidation, is empty. */
    OBSTACLE_POLICY,
    OBSTACLE_UNKNOWN_TYPE,
    OBSTACLE_NODE_ANNOTATION,
    OBSTACLE_POD_ANNOTATION,
    OBSTACLE_TOO_RECENT,
    OBSTACLE_NOMINATED,
    OBSTACLE_POD_BUDGET,
};

bool node_is_empty(const struct tracked_node *node);
/* Returns what keeps the node from being a candidate. If time alone lifts that, `until_us` is lowered to when. */
enum obstacle node_obstacle(const struct tracked_node *node, enum disruption_reason reason, int64_t *until_us);
/* Lists the candidates in the order in which Karpenter tries them. */
void candidates_list(struct karpenter *karpenter, enum disruption_reason reason, tracked_nodes *candidates,
                     int64_t *until_us);
/* Sets each pool's `allowed`. `until_us` is lowered to the end of any scheduled budget that is active. */
void pools_apply_budgets(struct karpenter *karpenter, enum disruption_reason reason, int64_t *until_us);

/* consolidation.c */

/* Returns the first pod of a node that the plan leaves without a sure place, or NULL. */
const struct planned_pod *plan_stranded_pod(const struct plan *plan);
/* Makes the command one that deletes or replaces the nodes and returns NULL, or returns why that would not pay. */
const char *command_consolidate(struct command *command, struct tracked_node *const *nodes, size_t count,
                                enum plan_purpose purpose);
/* Fills in the command by its method, and returns whether there is one. Sets `is_held_back` if a budget ruled out some
 * candidate. */
bool command_compute(struct command *command, const tracked_nodes *candidates, bool *is_held_back);
/* Whether the command still holds after its wait. It drops the nodes that are no longer empty from one of emptiness. */
bool command_validate(struct command *command);
