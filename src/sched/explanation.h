/* A scheduling decision as plain data, with every node's scores or reasons. `podsim explain` prints it. */
#pragma once

#include "sched/pipeline.h"

enum explained_result {
    EXPLAINED_SCHEDULED,
    EXPLAINED_PREEMPTS,
    EXPLAINED_UNSCHEDULABLE,
    EXPLAINED_GATED,
    EXPLAINED_ERROR,
    EXPLAINED_REFUSED, /* The API server does not create the pod. */
};

/* The devices that a claim would get on a node, in the order of allocation. */
struct explained_claim {
    const char *name;
    LIST(const char *) devices;
};

struct explained_node {
    const char *name;
    bool feasible, best;
    const int64_t *scores; /* Weighted; one for each of the explanation's scorers. */
    int64_t total;
    const char *plugin; /* The plugin that rejected the node, if one did. */
    LIST(const char *) reasons;
    LIST(struct explained_claim) claims; /* Those that are not yet allocated. */
};

struct explained_scorer {
    const char *name;
    int32_t weight;
};

struct explained_victim {
    const char *name; /* namespace/name */
    int32_t priority;
};

struct explanation {
    const char *pod; /* namespace/name */
    struct pod_requests requests;
    int32_t priority;
    enum explained_result result;
    const char *node; /* Chosen or nominated. */
    const char *message;
    /* The length of the message's last part, which says why preemption does not help. */
    size_t post_filter_length;
    const char *autoscaler; /* What the node autoscaler does about a pod that fits nowhere, or NULL. */
    size_t node_count;
    VEC(struct explained_scorer) scorers;
    VEC(struct explained_node) nodes; /* The nodes that the cycle examined. */
    VEC(struct explained_victim) victims;
    struct arena arena;
};

/* An explanation with only a message, for a pod for which no node is examined. */
struct explanation *explanation_create(const struct pod *pod, enum explained_result result, const char *message);

/* Runs a cycle without shortcuts and explains it. The caller destroys the result. */
struct explanation *pipeline_explain(struct pipeline *pipeline, struct question question);

/* Saves memory by dropping all nodes except the best ones and the one with this name. */
void explanation_keep_best(struct explanation *explanation, const char *name);

void explanation_destroy(struct explanation *explanation);
