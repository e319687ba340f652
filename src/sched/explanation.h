/* A decision with its reasons, as plain data. */
#pragma once

#include "sched/pipeline.h"

enum explained_result {
    EXPLAINED_SCHEDULED,
    EXPLAINED_PREEMPTS,
    EXPLAINED_UNSCHEDULABLE,
    EXPLAINED_GATED,
    EXPLAINED_ERROR
};

struct explained_node {
    const char *name;
    bool feasible, best;
    const int64_t *scores; /* Weighted; one for each of the explanation's scorers. */
    int64_t total;
    const char *plugin;
    LIST(const char *) reasons;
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
    size_t post_filter_length; /* Of the message's end, which says why preemption is no help. */
    size_t node_count;
    VEC(struct explained_scorer) scorers;
    VEC(struct explained_node) nodes; /* Those that were examined. */
    VEC(struct explained_victim) victims;
    struct arena arena;
};

/* For a pod that is never attempted. */
struct explanation *explanation_create(const struct pod *pod, enum explained_result result, const char *message);

/* Decides afresh, without shortcuts. */
struct explanation *pipeline_explain(struct pipeline *pipeline, struct question question);

/* Forgets all nodes but the best and the one of this name, and frees what they took. */
void explanation_keep_best(struct explanation *explanation, const char *name);

void explanation_destroy(struct explanation *explanation);
