/* Karpenter's own simulation of scheduling. It places pods on the nodes that exist, and on the NodeClaims that it would
 * create. kube-scheduler may later place them otherwise. */
#pragma once

#include "modules/karpenter/topology.h"

enum pod_origin { FROM_QUEUE, FROM_LEAVING_NODE, FROM_CANDIDATE };

struct planned_pod {
    const struct pod *pod;
    struct pod_rules *rules;
    struct footprint requests;
    enum pod_origin origin;
    uint64_t serial;
    const struct tracked_node *from;
    bool is_terminating;

    bool is_placed;
    struct tracked_node *node; /* NULL if it is on a claim. */
    uint32_t previous;         /* The number of the pod before it on the same node or claim, from 1. */
    size_t queue_length;       /* When it was last put back. */
};

struct mover {
    const struct resident *resident;
    const struct tracked_node *node;
};

typedef VEC(struct mover) movers;

struct planned_claim {
    struct live_pool *pool;
    const struct node_pool *spec; /* The pool's, when the claim was planned. */
    struct options options;
    struct footprint requests; /* Without the DaemonSets'. */
    size_t min_values[MIN_VALUES_LIMIT];
    uint32_t pods, last_planned;
    struct size room; /* No machine that it could become has more left, if `pods` equals `room_pods`. */
    uint32_t room_pods;
};

/* A count that the plan has raised for a pod on a claim. */
struct planned_count {
    struct topology_group *group;
    symbol value; /* NULL if the group is by node. */
};

enum plan_purpose {
    PLAN_IN_FULL,
    PLAN_TO_CONSOLIDATE, /* It stops at a second claim, which rules the move out. */
    PLAN_AS_A_TRY,       /* It also stops as soon as the move is sure to fail, and so cannot tell why. */
};

/* One plan is made at a time, and its arrays are used again for the next. */
struct plan {
    struct karpenter *karpenter;
    VEC(struct planned_pod) pods; /* In the order in which they were first tried. A try leaves out the rest. */
    /* These two last for a whole series. */
    VEC(struct planned_pod) homeless; /* The pods that are pending or on leaving nodes, in order. */
    movers leaving;                   /* The latter, which are out of the view meanwhile. */
    bool is_in_series;
    movers movers; /* The candidates' pods, in order. */
    size_t movers_taken;
    VEC(struct planned_claim) claims;
    VEC(uint32_t) claim_order, retries;
    VEC(struct planned_count) counts;
    VEC(struct footprint) room; /* For each pool, what its limits have left. */
    tracked_nodes candidates;
    VEC(struct topology_group *) read_groups; /* See omit_candidate in plan.c. */
    enum plan_purpose purpose;
};

/* Makes a plan for the pending pods, the pods of the nodes that are leaving, and those of the candidates, which take
 * no pods. The plan can be read until the next is made. */
const struct plan *plan_make(struct karpenter *karpenter, struct tracked_node *const *candidates, size_t count,
                             enum plan_purpose purpose);
/* The plans that are made between these two calls share some of their work. Nothing else may change meanwhile. */
void plan_begin_series(struct karpenter *karpenter);
void plan_end_series(struct karpenter *karpenter);
/* As plan_make, for one pod alone. */
const struct plan *plan_for_pod(struct karpenter *karpenter, const struct pod *pod);
void plan_free(struct plan *plan);

/* Between plan_pods.c and plan.c. */
void plan_solve(struct plan *plan);
/* Appends the next of the homeless pods and the movers to the plan's pods. */
void plan_take_next_pod(struct plan *plan);
/* Counts the pods in their topology groups, or takes them out. */
void movers_count(const movers *list, int sign);

/* Keeps the nodes that the plan gives pods from being disrupted for a while. */
void plan_nominate(const struct plan *plan);

/* provisioner.c: whether the scheduler has found no node for the pod, and Karpenter takes it up. */
bool pod_is_provisionable(const struct karpenter *karpenter, const struct waiting_pod *waiting);

/* fitting.c. Each function that returns text gives the reason why the pod cannot go there, or else NULL. */
bool node_takes_pod(const struct plan *plan, const struct attempt *attempt, const struct planned_pod *pod,
                    const struct tracked_node *node);
/* Narrows the claim to the machines that hold the pod too. After a failure the claim means nothing. */
const char *claim_add_pod(const struct plan *plan, const struct attempt *attempt, const struct planned_pod *pod,
                          struct planned_claim *claim);
/* Makes `claim` a new one of the pool, for the pod alone. `room` is what the pool's limits have left. */
const char *claim_open(const struct plan *plan, const struct attempt *attempt, const struct planned_pod *pod,
                       struct live_pool *pool, const struct footprint *room, struct planned_claim *claim);
/* Removes the types that do not hold the requests beside the pool's DaemonSets, and returns whether any is left. */
bool pool_keep_holding(const struct live_pool *pool, struct options *options, const struct footprint *requests,
                       host_ports ports);
/* Returns the most CPU and the most memory that any of the claim's types has left. */
struct size claim_room(const struct planned_claim *claim);
struct footprint pool_room(const struct live_pool *pool);
