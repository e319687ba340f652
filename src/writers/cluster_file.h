/* Writes a scenario's cluster as Kubernetes objects, with the templates that its trace needs. */
#pragma once

#include <stdio.h>

#include "world/scenario.h"
#include "writers/aliases.h"

/* All zero but the first three is ready. The catalog must keep documents. */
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

/* The nodes, pods and other objects of time zero. `seed` is the one for which the trace will be written. */
void cluster_file_write(struct cluster_file *file, uint64_t seed);

/* These write a template unless they have already, and return its name before any alias. A pod that needs none gets "".
 */
const char *cluster_file_pod_template(struct cluster_file *file, const struct pod_spec *spec);
const char *cluster_file_node_template(struct cluster_file *file, const struct node_spec *node);

void cluster_file_free(struct cluster_file *file);
