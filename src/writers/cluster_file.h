/* Writes the cluster file of `podsim convert`: a scenario's cluster as Kubernetes objects in YAML, with the pod and
 * node templates that the rows of its trace name. */
#pragma once

#include <stdio.h>

#include "world/scenario.h"
#include "writers/aliases.h"

/* To initialise this, zero it and set `scenario`, `aliases` and `out`. The scenario must have been loaded with a
 * catalog that keeps documents. */
struct cluster_file {
    const struct scenario *scenario;
    struct aliases *aliases;
    FILE *out;
    struct map templates; /* From a pod's or a node's spec to the name of its template. */
    struct map uses;      /* From a name to how many templates have wanted it. */
    struct map written;   /* The objects so far, by kind, namespace and name. */
    size_t objects;
    struct arena arena;
    struct arena scratch; /* Holds the object that is being written. */
};

/* Writes the nodes, pods and other objects that exist at time zero. `seed` is the one for which the trace will be
 * written. */
void cluster_file_write(struct cluster_file *file, uint64_t seed);

/* Writes a PodTemplate for the spec, unless it has already done so. Returns the template's name before any alias is
 * applied, or "" if the pod needs no template. */
const char *cluster_file_pod_template(struct cluster_file *file, const struct pod_spec *spec);

/* Writes a template Node for the spec, unless it has already done so. Returns its name before any alias is applied. */
const char *cluster_file_node_template(struct cluster_file *file, const struct node_spec *node);

void cluster_file_free(struct cluster_file *file);
