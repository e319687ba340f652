/* The rules of the scenario's `requests`, which say what some pods are to request. */
#pragma once

#include "modules/module.h"

enum { SIZED_RESOURCES = 2 }; /* CPU, and then memory. */

struct request_change {
    enum { REQUEST_KEPT, REQUEST_SCALED, REQUEST_SET } kind;
    double factor;
    int64_t amount;
};

/* A rule is for the pods that match all of its parts. A part that is NULL matches any pod. */
struct sizing_rule {
    symbol namespace, kind, workload;
    struct selector labels;
    symbol container; /* NULL for the pod as a whole. */
    struct request_change changes[SIZED_RESOURCES];
    bool scales_limits; /* A container's limit keeps its ratio to the request. */
    struct where where;
    size_t source; /* The index of the entry of `requests` that it comes from. */
};

typedef VEC(struct sizing_rule) sizing_rules;

extern const struct key right_sizing_keys[];

/* Appends the rules of one entry of `requests`: a map, `vpa`, or the path of a table. */
void sizing_rules_read(const struct module_loading *loading, const struct doc *entry, sizing_rules *rules);

/* recommendations.c: appends a rule for each container for which a VerticalPodAutoscaler has a recommendation. */
void sizing_rules_read_recommendations(const struct module_loading *loading, struct where where, sizing_rules *rules);
extern const struct object_kind right_sizing_kinds[];
