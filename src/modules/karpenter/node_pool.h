/* A NodePool of karpenter.sh/v1. */
#pragma once

#include "model/cron.h"
#include "modules/karpenter/options.h"

#define LABEL_NODE_POOL "karpenter.sh/nodepool"
#define ANNOTATION_POOL_HASH "karpenter.sh/nodepool-hash"

enum consolidation_policy { WHEN_EMPTY_OR_UNDERUTILIZED, WHEN_EMPTY, BALANCED };
#define CONSOLIDATION_POLICIES NAMES("WhenEmptyOrUnderutilized", "WhenEmpty", "Balanced")

enum disruption_reason { REASON_EMPTY, REASON_DRIFTED, REASON_UNDERUTILIZED, DISRUPTION_REASONS };
#define DISRUPTION_REASON_NAMES NAMES("Empty", "Drifted", "Underutilized")

struct node_budget {
    struct int_or_percent nodes;
    uint64_t reasons; /* A bit for each. */
    struct cron schedule;
    int64_t duration_us; /* 0 if it is always active. */
};

enum { MIN_VALUES_LIMIT = 8 };

struct min_values {
    symbol key;
    size_t count;
};

typedef LIST(struct requirement) requirement_set;

/* The part of a NodePool's template that each of its NodeClaims keeps. */
struct claim_terms {
    int64_t expire_after_us, grace_us; /* Either may be TIME_NEVER. */
    uint64_t hash;                     /* Of these, the taints and the node class. */
};

struct node_pool {
    symbol name;
    size_t number; /* Counts the NodePools that the scenario has read, with each later version of one. */
    int64_t weight;
    label_set labels;
    requirement_set requirements;
    LIST(struct min_values) min_values;
    taint_list taints;
    struct claim_terms terms;
    uint64_t template_hash; /* Its nodes drift when this changes. */
    struct footprint limits;
    int64_t max_nodes;
    enum consolidation_policy policy;
    int64_t consolidate_after_us;
    LIST(struct node_budget) budgets;
    bool launches_nodes;
    bool protects_nodes; /* Its template has the annotation do-not-disrupt. */
    bool spares_gpus;    /* Its provider launches a type with GPUs only if no other will do. */
    symbol original;     /* A node of the input whose static pods, DaemonSets and volume limits its new nodes get. */

    struct option_space space;
    struct options options; /* What its requirements allow. */
    const char *problem;    /* Why they allow no instance type, or NULL. */
};

/* `spec` is that of a NodeClaim or of a NodePool's template. */
struct claim_terms claim_terms_read(struct read_context *in, const struct doc *spec);
/* Reads a duration that may be `Never`. */
int64_t read_duration_or_never(const struct doc *value, int64_t fallback, struct error *err);

/* Reads all but the last three members. An `object` of NULL gives the defaults. */
struct node_pool *node_pool_read(struct read_context *in, const struct doc *object);
