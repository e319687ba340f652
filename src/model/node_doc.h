/* Turns a node_spec back into a Kubernetes Node object. */
#pragma once

#include "model/node_spec.h"

/* Returns a document from which node_spec_read gives the same node back. */
struct doc *node_spec_doc(struct arena *arena, const struct catalog *catalog, const struct node_spec *node);

/* Replaces the node's conditions with one Ready condition that has this status. */
void node_doc_set_ready(struct arena *arena, struct doc *node, const char *status);

/* Whether Kubernetes or its autoscaler puts this taint on a node because of the state that the node is in. */
bool taint_follows_from_state(const char *key);
