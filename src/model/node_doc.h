/* A node as a Kubernetes object again. */
#pragma once

#include "model/node_spec.h"

/* node_spec_read gives the same node back. */
struct doc *node_spec_doc(struct arena *arena, const struct catalog *catalog, const struct node_spec *node);

void node_doc_set_ready(struct arena *arena, struct doc *node, const char *status);

/* Whether Kubernetes or its autoscaler puts this taint on a node because of the state that the node is in. */
bool taint_follows_from_state(const char *key);
