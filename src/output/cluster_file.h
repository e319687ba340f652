/* Writes a scenario's cluster as Kubernetes objects, with the templates that its trace needs. */
#pragma once

#include <stdio.h>

#include "output/aliases.h"
#include "world/scenario.h"

/* All zero but the first three is ready. The catalog must keep documents. */
struct cluster_file {
    const struct scenario *scenario;
    struct aliases *aliases;
    FILE *out;
    struct map templates, uses; /* By spec, to its name; by name, to how often it was wanted. */
    size_t objects;
    struct arena arena;
};

/* The nodes, pods and other objects of time zero. */
void cluster_file_write(struct cluster_file *file);

/* These write a template unless they have already, and return its name before any alias. A pod that needs none gets "".
 */
const char *cluster_file_pod_template(struct cluster_file *file, const struct pod_spec *spec);
const char *cluster_file_node_template(struct cluster_file *file, const struct node_spec *node);

void cluster_file_free(struct cluster_file *file);
