/* The cluster's objects at time zero. All zero is empty. Whatever the arrays point to lives in the catalog. */
#pragma once

#include "model/admission.h"
#include "model/pod_spec.h"

/* A Pod object. */
struct listed_pod {
    const char *name;
    const struct pod_spec *spec;
    const struct doc *reduced; /* Until the spec is made, which has to wait for the last file. */
    symbol node, nominated_node;
    int64_t start_time_s;  /* Since 1970; 0 if it has not started. */
    int64_t grace_left_us; /* -1 unless it is terminating. */
    bool preempted;
    struct where where;
};
typedef VEC(struct listed_pod) listed_pods;

/* A PodTemplate, or the template in a workload. */
struct pod_template {
    symbol kind, namespace, name;
    const struct doc *reduced;
};

/* A Service or a controller, as far as it says which pods belong together. */
struct pod_group {
    symbol kind, namespace, name;
    struct selector selector;
};

struct budget {
    symbol namespace, name;
    struct selector selector;
    int32_t disruptions_allowed;
    symbol_list disrupted_pods;
};

struct objects {
    VEC(const struct node_spec *) nodes;
    listed_pods pods;
    VEC(struct pod_template) templates;
    VEC(struct pod_group) groups;
    VEC(struct budget) budgets;
    struct map namespace_labels; /* From a symbol to a label_set. */
    struct admission admission;
    struct storage storage;
};

/* With the kubernetes.io/metadata.name label that every namespace has. */
label_set objects_namespace_labels(struct catalog *catalog, const struct objects *objects, symbol namespace);

void objects_free(struct objects *objects);
