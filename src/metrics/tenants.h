/* Measures each namespace's dominant share of the cluster, and how equal those shares are. Node agents count for no
 * namespace. */
#pragma once

#include "metrics/timeline.h"

struct tenants {
    struct timeline *timeline; /* NULL if all pods are in one namespace. */
    VEC(struct tenant *) all, by_spec, changed;
    struct map by_namespace;
    bool have_nodes_changed;
    int64_t present, share_sum; /* Over the namespaces that have pods, running or not. */
    __int128_t share_squares;
};

void tenants_init(struct tenants *tenants, struct timeline *timeline);
void tenants_free(struct tenants *tenants);

void tenants_note_pod(struct tenants *tenants, const struct pod_instance *instance);
/* Call this at the end of an instant. It updates the shares and the gauges of fairness. */
void tenants_derive(struct tenants *tenants);
void tenants_report(struct tenants *tenants, struct results *results);
